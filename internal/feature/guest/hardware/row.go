package hardware

import (
	"reflect"
	"strings"
)

// plainOptions plans the options below a prefix whose rows have no code of their own.
func (e *editor) plainOptions(o *Options, prefix string) {
	for _, row := range Table {
		if row.code == "" && strings.HasPrefix(row.Path, prefix) {
			e.setRow(row, row.Path, row.given(o), row.need)
		}
	}
}

// option plans one option by its row, and reports whether that is a change. want is a pointer or a string,
// as in Options.
func (e *editor) option(path string, want any) bool {
	return e.optionNeeding(path, want, rowAt(path).need)
}

// optionNeeding is option where it depends on the VM whether the change can be made live.
func (e *editor) optionNeeding(path string, want any, n need) bool {
	return e.setRow(rowAt(path), path, valueOf(reflect.ValueOf(want)), n)
}

// setRow changes a property in the spec, in the prediction and in the diff at once. A nil value leaves it.
func (e *editor) setRow(row *Row, path string, value any, n need) bool {
	have := row.read(e.config)
	if value == nil || value == have {
		return false
	}
	row.write(e.config, &e.spec, value)
	if !e.Server.TooOld(e.Plan, path, row.since) && Property(&e.spec, row.Spec) == nil {
		// govmomi leaves a zero out of the request, unless the field is a pointer.
		e.Plan.Refuse("%s: cannot be set back to %v, which a request cannot say. Give the nearest other value",
			path, value)
	}
	e.note(path, have, value, n)
	return true
}
