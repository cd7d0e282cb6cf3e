// Package printout formats results as the host's vim-cmd and esxcli print them.
package printout

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

const indentStep = "   "

// hostNames lists the types whose name on the host does not follow from a prefix.
var hostNames = map[string]string{
	"MethodFault": "vmodl.MethodFault", "LocalizedMethodFault": "vmodl.MethodFault",
	"LocalizableMessage":    "vmodl.LocalizableMessage",
	"ManagedObjectNotFound": "vmodl.fault.ManagedObjectNotFound", "InvalidArgument": "vmodl.fault.InvalidArgument",
	"NotSupported": "vmodl.fault.NotSupported", "SystemError": "vmodl.fault.SystemError",
	"GuestInfo": "vim.vm.GuestInfo", "GuestNicInfo": "vim.vm.GuestInfo.NicInfo",
	"VirtualHardware":    "vim.vm.VirtualHardware",
	"AutoStartPowerInfo": "vim.host.AutoStartManager.AutoPowerInfo",
	"AutoStartDefaults":  "vim.host.AutoStartManager.SystemDefaults",
	"Permission":         "vim.AuthorizationManager.Permission", "AuthorizationRole": "vim.AuthorizationManager.Role",
	"ManagedObjectReference": "ManagedObjectReference",
}

func hostName(t reflect.Type) string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	name := strings.TrimPrefix(t.Name(), "Base")
	switch {
	case hostNames[name] != "":
		return hostNames[name]
	case t.PkgPath() == "":
		return name
	case reflect.PointerTo(t).Implements(reflect.TypeFor[types.BaseMethodFault]()):
		return "vim.fault." + name
	case strings.HasPrefix(name, "VirtualMachine"):
		return "vim.vm." + strings.TrimPrefix(name, "VirtualMachine")
	case strings.Contains(name, "Virtual"):
		return "vim.vm.device." + name
	}
	return "vim." + name
}

// Dump prints an object as vim-cmd does on 7.0. Quotes and newlines in strings are not escaped.
func Dump(object any) string { return dump(reflect.ValueOf(object), "") + "\n" }

// Fault prints a fault with its message.
func Fault(fault types.BaseMethodFault, message string) string {
	return dumpFault(fault, message, "") + "\n"
}

func dumpFault(fault types.BaseMethodFault, message, indent string) string {
	return strings.TrimSuffix(dump(reflect.ValueOf(fault), indent), "}") + indentStep + `msg = "` + message + "\"\n" +
		indent + "}"
}

func dump(v reflect.Value, indent string) string {
	switch value := v.Interface().(type) {
	case types.ManagedObjectReference:
		return "'vim." + value.String() + "'"
	case types.LocalizedMethodFault:
		return dumpFault(value.Fault, value.LocalizedMessage, indent)
	case time.Time:
		return `"` + value.UTC().Format("2006-01-02T15:04:05.999999Z") + `"`
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return dump(v.Elem(), indent)
		}
		if v.Kind() == reflect.Pointer && v.Type().Elem().Kind() == reflect.Struct {
			return "(" + hostName(v.Type()) + ") null"
		}
		return "<unset>"
	case reflect.Struct:
		return block(v, "{", fields(v, indent+indentStep), indent, "}")
	case reflect.Slice:
		var items []string
		for i := range v.Len() {
			items = append(items, dump(v.Index(i), indent+indentStep))
		}
		return block(v, "[", items, indent, "]")
	case reflect.String:
		return `"` + v.String() + `"`
	default:
		return fmt.Sprint(v.Interface())
	}
}

func block(v reflect.Value, open string, lines []string, indent, end string) string {
	start := "(" + hostName(v.Type()) + ") " + open
	if len(lines) == 0 && open == "[" {
		return start + end
	}
	inner := "\n" + indent + indentStep
	return start + inner + strings.Join(lines, ", "+inner) + "\n" + indent + end
}

func fields(v reflect.Value, indent string) (lines []string) {
	for field, value := range v.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("xml"), ",")
		switch {
		case field.Anonymous:
			lines = append(lines, fields(value, indent)...)
		case !field.IsExported():
		case value.Kind() != reflect.Pointer && value.IsZero() && strings.Contains(options, "omitempty"):
			lines = append(lines, cmp.Or(name, field.Name)+" = <unset>")
		default:
			lines = append(lines, cmp.Or(name, field.Name)+" = "+dump(value, indent))
		}
	}
	return lines
}
