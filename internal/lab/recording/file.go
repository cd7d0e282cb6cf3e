package recording

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/vim"
)

// newObject has the types of object that a lab takes from a recording. It has managers and tasks of its own.
var newObject = map[string]func() mo.Reference{
	"AuthorizationManager":           func() mo.Reference { return &mo.AuthorizationManager{} },
	"ClusterComputeResource":         func() mo.Reference { return &mo.ClusterComputeResource{} },
	"ComputeResource":                func() mo.Reference { return &mo.ComputeResource{} },
	"CustomFieldsManager":            func() mo.Reference { return &mo.CustomFieldsManager{} },
	"CustomizationSpecManager":       func() mo.Reference { return &mo.CustomizationSpecManager{} },
	"Datacenter":                     func() mo.Reference { return &mo.Datacenter{} },
	"Datastore":                      func() mo.Reference { return &mo.Datastore{} },
	"DistributedVirtualPortgroup":    func() mo.Reference { return &networking.DVPortgroup{} },
	"DistributedVirtualSwitch":       func() mo.Reference { return &networking.DVSwitch{} },
	"Folder":                         func() mo.Reference { return &mo.Folder{} },
	"HostSystem":                     func() mo.Reference { return &mo.HostSystem{} },
	"LicenseManager":                 func() mo.Reference { return &mo.LicenseManager{} },
	"Network":                        func() mo.Reference { return &mo.Network{} },
	"OpaqueNetwork":                  func() mo.Reference { return &mo.OpaqueNetwork{} },
	"ResourcePool":                   func() mo.Reference { return &mo.ResourcePool{} },
	"ServiceInstance":                func() mo.Reference { return &mo.ServiceInstance{} },
	"StoragePod":                     func() mo.Reference { return &mo.StoragePod{} },
	"VirtualApp":                     func() mo.Reference { return &mo.VirtualApp{} },
	"VirtualMachine":                 func() mo.Reference { return &mo.VirtualMachine{} },
	"VirtualMachineSnapshot":         func() mo.Reference { return &mo.VirtualMachineSnapshot{} },
	"VmwareDistributedVirtualSwitch": func() mo.Reference { return &networking.DVSwitch{} },
}

// emptyObject returns nil for a type that the lab does not take.
func emptyObject(ref vim.Ref) mo.Reference {
	create, ok := newObject[ref.Type]
	if !ok {
		return nil
	}
	obj := create()
	reflect.ValueOf(obj).Elem().FieldByName("Self").Set(reflect.ValueOf(ref))
	return obj
}

var (
	// unused matches the start of a property that the lab has no use for. They are half of a VM's file.
	unused = regexp.MustCompile(`^<propSet>\s*<name>(declaredAlarmState|triggeredAlarmState|recentTask|configIssue` +
		`|availableField|layout|storage|description)</name>`)
	firstObject = regexp.MustCompile(`<obj\s[^>]*?\btype="(\w+)"`)
)

// file is one object's file.
type file struct {
	path   string
	object mo.Reference // nil if it is skipped
	notes  notes
}

func (f *file) decode() error {
	text, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	name, head := filepath.Base(f.path), text[:min(len(text), 1024)]
	kind := firstObject.FindSubmatch(head)
	switch isObject := bytes.Contains(head, []byte("<ObjectContent")); {
	case !isObject && !objectFile.MatchString(name):
		f.notes.add("skipped files that hold no object", name)
		return nil
	case !isObject || kind == nil:
		return fmt.Errorf("%s holds no object", name)
	case !bytes.HasSuffix(bytes.TrimSpace(text), []byte("</ObjectContent>")):
		return fmt.Errorf("%s is cut off", name)
	case newObject[string(kind[1])] == nil:
		f.notes.add("skipped managers, tasks and other objects that are not inventory", string(kind[1]))
		return nil
	}
	text = without(text, "propSet", unused.Match)
	// Each release of govc has its own way to write the bytes of a certificate, and reads no other.
	text = without(text, "certificate", func([]byte) bool { return true })
	if err := f.decodeObject(text); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// without cuts out the elements that have the tag and match. It works in place.
func without(text []byte, tag string, matches func(element []byte) bool) []byte {
	opening, closing := []byte("<"+tag+">"), []byte("</"+tag+">")
	kept := text[:0]
	for {
		start := bytes.Index(text, opening)
		length := bytes.Index(text[max(start, 0):], closing)
		if start < 0 || length < 0 {
			return append(kept, text...)
		}
		end := start + length + len(closing)
		if matches(text[start:end]) {
			kept = append(kept, text[:start]...)
		} else {
			kept = append(kept, text[:end]...)
		}
		text = text[end:]
	}
}

func (f *file) decodeObject(text []byte) (err error) {
	defer func() {
		// govmomi's decoder panics at a value whose type does not belong in its place.
		if p := recover(); p != nil {
			err = fmt.Errorf("a value has the wrong type (%v)", p)
		}
	}()
	decoder, hasUnknown := xml.NewDecoder(bytes.NewReader(text)), false
	decoder.TypeFunc = func(name string) (reflect.Type, bool) {
		kind, ok := types.TypeFunc()(name)
		if !ok {
			hasUnknown = true
			f.notes.add("skipped values of types that this release does not know", name)
		}
		return kind, ok
	}
	var content types.ObjectContent
	if err := decoder.Decode(&content); err != nil {
		return err
	}
	f.object = emptyObject(content.Obj)
	if f.object == nil || content.Obj.Value == "" {
		return errors.New("it names no object")
	}
	for _, property := range content.PropSet {
		if property.Val != nil && !setProperty(f.object, property) {
			f.notes.add("skipped properties that this release does not know", content.Obj.Type+"."+property.Name)
		}
	}
	if hasUnknown {
		dropUnknown(reflect.ValueOf(f.object))
	}
	if network := vim.Part[mo.Network](f.object); network != nil {
		network.ManagedEntity.Name = network.Name
	}
	return nil
}

// setProperty reports whether the object has such a property, of that type.
func setProperty(obj mo.Reference, property types.DynamicProperty) bool {
	field := reflect.ValueOf(obj)
	for name := range strings.SplitSeq(property.Name, ".") {
		if field.Kind() == reflect.Pointer && field.IsNil() {
			field.Set(reflect.New(field.Type().Elem()))
		}
		field = reflect.Indirect(field)
		if field.Kind() != reflect.Struct {
			return false
		}
		index, ok := vim.ShapeOf(field.Type()).Fields[name]
		if !ok {
			return false
		}
		field = field.FieldByIndex(index)
	}
	value := reflect.ValueOf(property.Val)
	if strings.HasPrefix(value.Type().Name(), "ArrayOf") {
		value = value.Field(0)
	}
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	switch {
	case value.Type().AssignableTo(field.Type()):
		field.Set(value)
	case pointer.Type().AssignableTo(field.Type()):
		field.Set(pointer)
	case value.Kind() == field.Kind() && value.CanConvert(field.Type()):
		field.Set(value.Convert(field.Type()))
	default:
		return false
	}
	return true
}

// dropUnknown closes the gaps that the decoder leaves in a list for elements of an unknown type.
func dropUnknown(v reflect.Value) {
	v = vim.Indirect(v)
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				dropUnknown(v.Field(i))
			}
		}
	case reflect.Slice:
		kept := v.Slice(0, 0)
		for i := range v.Len() {
			if element := v.Index(i); element.Kind() != reflect.Interface || !element.IsNil() {
				dropUnknown(element)
				kept = reflect.Append(kept, element)
			}
		}
		if v.CanSet() {
			v.Set(kept)
		}
	default:
	}
}
