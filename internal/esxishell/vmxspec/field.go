package vmxspec

import (
	"reflect"
	"slices"
	"strings"
)

// review walks govmomi's types by reflection, so that a field that it gains is refused, and not dropped in silence.
type review struct {
	// handled lists dotted paths, each with all that lies below it.
	handled []string
	// partial says that a field which is unset stays as it is, as in a spec. A device is complete.
	partial bool
}

// unhandled lists the fields in which after departs from before, and that nothing translates.
func (r review) unhandled(path string, before, after reflect.Value) []string {
	if slices.Contains(r.handled, path) || r.partial && (!after.IsValid() || after.IsZero()) {
		return nil
	}
	before, after = follow(before), follow(after)
	switch {
	case !before.IsValid() && !after.IsValid():
		return nil
	case !after.IsValid():
		after = reflect.Zero(before.Type())
	case !before.IsValid() && r.partial && after.Kind() != reflect.Struct:
		return []string{path}
	case !before.IsValid() || before.Type() != after.Type() && after.Kind() != reflect.Struct:
		before = reflect.Zero(after.Type())
	}
	if after.Kind() != reflect.Struct || after.Type().PkgPath() == "time" {
		if reflect.DeepEqual(before.Interface(), after.Interface()) {
			return nil
		}
		return []string{path}
	}
	var found []string
	for _, field := range reflect.VisibleFields(after.Type()) {
		if !field.Anonymous {
			below := strings.TrimPrefix(path+"."+field.Name, ".")
			was, is := before.FieldByName(field.Name), after.FieldByIndex(field.Index)
			found = append(found, r.unhandled(below, was, is)...)
		}
	}
	return found
}

// follow returns what a pointer or an interface leads to, which is invalid for nil.
func follow(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	return value
}

func (e *Edit) review(subject string, r review, before, after any) {
	if fields := r.unhandled("", reflect.ValueOf(before), reflect.ValueOf(after)); len(fields) > 0 {
		e.refuse("no .vmx key is known for %s of %s: leave that setting out", strings.Join(fields, ", "), subject)
	}
}
