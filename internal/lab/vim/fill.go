package vim

import "reflect"

// FillStructs gives the struct that v points to, at any depth, the structs that it lacks and stock has.
func FillStructs[T any](v, stock T) { fillStructs(reflect.ValueOf(v), reflect.ValueOf(stock)) }

func fillStructs(v, stock reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fillStructs(v.Field(i), stock.Field(i))
			}
		}
	case v.Kind() != reflect.Pointer || stock.Elem().Kind() != reflect.Struct:
	case v.IsNil():
		v.Set(stock)
	default:
		fillStructs(v.Elem(), stock.Elem())
	}
}
