package modutil

import (
	"reflect"
	"slices"
)

type (
	argUnmarshaler interface{ UnmarshalArg(raw any) error }
	argMarshaler   interface{ MarshalArg() any }
	reshaper       interface{ ReshapeArg(raw any) (any, error) }
	validator      interface {
		Validate(bad func(option, problem string))
	}
)

// validatorsOf returns the index paths of the structs embedded in t that have a Validate method, then the
// empty path if t has one. A method that Go promotes is listed for both types.
func validatorsOf(t reflect.Type) [][]int {
	var paths [][]int
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if !flattened(field) {
				continue
			}
			for _, path := range validatorsOf(field.Type) {
				paths = append(paths, slices.Concat(field.Index, path))
			}
		}
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[validator]()) {
		paths = append(paths, nil)
	}
	return paths
}

// validate calls the Validate methods at the index paths of v, and reports a problem once however many find it.
func (d *decoder) validate(at place, v reflect.Value, paths [][]int) {
	if at.partial || at.implied {
		return
	}
	seen := map[[2]string]bool{}
	for _, index := range paths {
		receiver(v, index).(validator).Validate(func(option, problem string) {
			if found := [2]string{option, problem}; !seen[found] {
				seen[found] = true
				d.problems.add(at.child(option).path, problem)
			}
		})
	}
}

// reshape runs the type's ReshapeArg method, if it has one. It reports whether there is a value to decode.
func (d *decoder) reshape(at place, s *Shape, raw any, dst reflect.Value) (any, bool) {
	hook, ok := receiver(dst, nil).(reshaper)
	if !ok {
		return raw, true
	}
	next, err := hook.ReshapeArg(raw)
	if err == nil {
		next, err = plain(next, 0)
	}
	if err != nil {
		// Decoding stops here, so the secrets below are not known to the masker.
		at.secret = at.secret || s.holdsSecret
		d.hookFailed(at, raw, err)
		return nil, false
	}
	return next, next != nil
}

func (d *decoder) hookFailed(at place, raw any, err error) {
	text := err.Error()
	if at.secret {
		text = withoutValue(text, raw)
	}
	d.problems.add(at.path, text)
}

// receiver returns a pointer to the part of v at index.
func receiver(v reflect.Value, index []int) any {
	if len(index) > 0 {
		v = v.FieldByIndex(index)
	}
	// Addr().Interface() refuses an embedded struct whose type is unexported.
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Interface()
}
