package lab

import (
	"reflect"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// shape is what the API can see of a Go struct.
type shape struct {
	fields   map[string][]int // by property name
	names    []string
	ancestry map[string]bool // the struct's type and those that it embeds
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{fields: map[string][]int{}, ancestry: map[string]bool{t.Name(): true}}
	for _, field := range fieldsOf(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if wire, _, _ := strings.Cut(field.Tag.Get("xml"), ","); wire != "" {
			name = wire
		}
		if !field.Anonymous && field.IsExported() && field.Name != "Self" && name != "" {
			s.fields[name] = field.Index
			s.names = append(s.names, name)
		}
	}
	for base := t; base.NumField() > 0 && base.Field(0).Anonymous; {
		base = base.Field(0).Type
		s.ancestry[base.Name()] = true
	}
	shapes.Store(t, s)
	return s
}

// fieldsOf lists a struct's fields and those that it embeds. Go hides VirtualApp's resourcePool behind the type of that name.
func fieldsOf(t reflect.Type) []reflect.StructField {
	fields := reflect.VisibleFields(t)
	if t == reflect.TypeFor[mo.VirtualApp]() {
		hidden, _ := reflect.TypeFor[mo.ResourcePool]().FieldByName("ResourcePool")
		hidden.Index = append([]int{0}, hidden.Index...)
		fields = append(fields, hidden)
	}
	return fields
}

// isA reports whether a managed object has the named type, or one derived from it.
func isA(obj mo.Reference, kind string) bool {
	return obj.Reference().Type == kind || shapeOf(reflect.TypeOf(obj).Elem()).ancestry[kind]
}

// part returns the T that obj is or is derived from, or nil: part[mo.Network](portgroup).
func part[T any](obj any) *T {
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

// property reads a dotted path. The value is nil if it is unset, and known false if there is no such path.
func (c *call) property(obj mo.Reference, path string) (value any, known bool) {
	v := reflect.ValueOf(obj)
	first, rest, _ := strings.Cut(path, ".")
	for _, compute := range computedProperties[first] {
		if result, applies := compute(c, obj); applies {
			v, path = reflect.ValueOf(result), rest
			break
		}
	}
	for path != "" {
		if v = indirect(v); !v.IsValid() {
			return nil, true
		}
		if v.Kind() != reflect.Struct {
			return nil, false
		}
		first, path, _ = strings.Cut(path, ".")
		index, ok := shapeOf(v.Type()).fields[first]
		if !ok {
			return nil, false
		}
		v = v.FieldByIndex(index)
	}
	return wireValue(indirect(v)), true
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

var arrayNames = map[string]string{"string": "String", "uint8": "Byte", "int16": "Short", "int32": "Int", "int64": "Long"}

// wireValue wraps a slice in its ArrayOf type, and takes an empty string for unset.
func wireValue(v reflect.Value) any {
	if !v.IsValid() || v.Kind() == reflect.String && v.Len() == 0 {
		return nil
	}
	if v.Kind() != reflect.Slice {
		return v.Interface()
	}
	item := strings.TrimPrefix(v.Type().Elem().Name(), "Base")
	if name, ok := arrayNames[item]; ok {
		item = name
	}
	arrayType, ok := types.TypeFunc()("ArrayOf" + item)
	if !ok {
		return nil
	}
	array := reflect.New(arrayType).Elem()
	array.Field(0).Set(v.Convert(array.Field(0).Type()))
	return array.Interface()
}
