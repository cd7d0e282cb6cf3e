package vim

import (
	"reflect"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vim25/mo"
)

// Shape is what the API can see of a Go struct.
type Shape struct {
	Fields   map[string][]int // by property name
	Names    []string
	ancestry map[string]bool // the struct's type and those that it embeds
}

var shapes sync.Map // reflect.Type to *Shape

// ShapeOf describes a struct type, and remembers the answer.
func ShapeOf(t reflect.Type) *Shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*Shape)
	}
	s := &Shape{Fields: map[string][]int{}, ancestry: map[string]bool{t.Name(): true}}
	for _, field := range fieldsOf(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if wire, _, _ := strings.Cut(field.Tag.Get("xml"), ","); wire != "" {
			name = wire
		}
		if !field.Anonymous && field.IsExported() && field.Name != "Self" && name != "" {
			s.Fields[name] = field.Index
			s.Names = append(s.Names, name)
		}
	}
	for base := t; base.NumField() > 0 && base.Field(0).Anonymous; {
		base = base.Field(0).Type
		s.ancestry[base.Name()] = true
	}
	shapes.Store(t, s)
	return s
}

// fieldsOf lists a struct's fields and those that it embeds. Go hides VirtualApp's resourcePool behind the type of that
// name.
func fieldsOf(t reflect.Type) []reflect.StructField {
	fields := reflect.VisibleFields(t)
	if t == reflect.TypeFor[mo.VirtualApp]() {
		hidden, _ := reflect.TypeFor[mo.ResourcePool]().FieldByName("ResourcePool")
		hidden.Index = append([]int{0}, hidden.Index...)
		fields = append(fields, hidden)
	}
	return fields
}

// IsA reports whether a managed object has the named type, or one derived from it.
func IsA(obj mo.Reference, kind string) bool {
	return obj.Reference().Type == kind || ShapeOf(reflect.TypeOf(obj).Elem()).ancestry[kind]
}

// Part returns the T that obj is or is derived from, or nil: part[mo.Network](portgroup).
func Part[T any](obj any) *T {
	if obj == nil {
		return nil
	}
	for v := reflect.ValueOf(obj).Elem(); ; v = v.Field(0) {
		if t, ok := v.Addr().Interface().(*T); ok {
			return t
		}
		if v.NumField() == 0 || !v.Type().Field(0).Anonymous {
			return nil
		}
	}
}

// Indirect follows pointers and interfaces. It returns the zero Value for nil.
func Indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}
