package hardware

import (
	"reflect"
	"strings"
)

// Property returns the value at a dotted path in a configuration or a spec, or nil if it is unset.
func Property(root any, path string) any {
	field := reflect.ValueOf(root)
	for name := range strings.SplitSeq(path, ".") {
		if field.IsZero() {
			return nil
		}
		field = reflect.Indirect(field).FieldByName(name)
	}
	return valueOf(field)
}

// setProperty copies each struct on the way to the path, since the observed VM shares them.
func setProperty(root any, path string, value any) {
	field := reflect.ValueOf(root).Elem()
	for name := range strings.SplitSeq(path, ".") {
		if field.Kind() == reflect.Pointer {
			own := reflect.New(field.Type().Elem())
			if !field.IsNil() {
				own.Elem().Set(field.Elem())
			}
			field.Set(own)
			field = own.Elem()
		}
		field = field.FieldByName(name)
	}
	assign(field, value)
}

// valueOf is nil for a nil pointer, and for the zero value of a field that is no pointer.
func valueOf(field reflect.Value) any {
	if !field.IsValid() || field.IsZero() {
		return nil
	}
	return reflect.Indirect(field).Interface()
}

// assign sets a field, or points it at a new value.
func assign(field reflect.Value, value any) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(reflect.ValueOf(value).Convert(field.Type()))
}

func withoutPointer(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
