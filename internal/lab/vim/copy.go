package vim

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

// Clone copies v and everything that it points to. Unexported fields are copied shallowly.
func Clone[T any](v T) T {
	detach(reflect.ValueOf(&v).Elem())
	return v
}

// detach replaces what v shares with its original by copies.
func detach(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			fresh := reflect.New(v.Type().Elem())
			fresh.Elem().Set(v.Elem())
			detach(fresh.Elem())
			v.Set(fresh)
		}
	case reflect.Interface:
		if !v.IsNil() {
			fresh := reflect.New(v.Elem().Type()).Elem()
			fresh.Set(v.Elem())
			detach(fresh)
			v.Set(fresh)
		}
	case reflect.Slice:
		if !v.IsNil() {
			fresh := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
			reflect.Copy(fresh, v)
			for i := range fresh.Len() {
				detach(fresh.Index(i))
			}
			v.Set(fresh)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				detach(field)
			}
		}
	default:
	}
}

// Overlay sets every field of *dst that is set in *src, which is how the API merges most specs.
func Overlay[T any](dst, src *T) {
	if src == nil {
		return
	}
	to, from := reflect.ValueOf(dst).Elem(), reflect.ValueOf(src).Elem()
	for i := range from.NumField() {
		if !from.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
}

// IsTrue takes an unset flag for false.
func IsTrue(flag *bool) bool { return flag != nil && *flag }

// Made returns what a field points to, after filling the field if it was nil.
func Made[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

// IsOneOf reports whether an enumeration of the API has the value.
func IsOneOf[Enum interface{ Strings() []string }](value string) bool {
	var enum Enum
	return slices.Contains(enum.Strings(), value)
}

// OrZero reads an optional value.
func OrZero[T any](p *T) T { return *cmp.Or(p, new(T)) }

// Assign sets *dst if src is not nil.
func Assign[T any](dst, src *T) {
	if src != nil {
		*dst = *src
	}
}

// PresetShares fills in the number that a named level stands for.
func PresetShares(shares *types.SharesInfo, normal int32) {
	if halves, ok := map[types.SharesLevel]int32{"low": 1, "normal": 2, "high": 4}[shares.Level]; ok {
		shares.Shares = normal / 2 * halves
	}
}
