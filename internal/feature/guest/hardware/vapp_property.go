package hardware

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/secret"
	"plumb.vmware/internal/step"
)

// VAppProperty is one entry of the vapp_properties option.
type VAppProperty struct {
	ID               string  `arg:"id" required:"true" doc:"The property's id."`
	Value            *string `arg:"value" secret:"content" doc:"Its value, which no result or diff shows."`
	Type             string  `arg:"type" doc:"Its OVF type; a new one is a C(string)."`
	Operation        string  `arg:"operation" choices:"add,edit,remove" doc:"C(remove) removes it. Otherwise it is added or edited as need be."`
	ClassID          string  `arg:"classId" doc:"The class of its product section."`
	InstanceID       string  `arg:"instanceId" doc:"The instance of its product section."`
	Category         string  `arg:"category" doc:"Its heading in the vSphere client."`
	Label            string  `arg:"label" doc:"Its label there."`
	Description      string  `arg:"description" doc:"Its help text there."`
	DefaultValue     string  `arg:"defaultValue" secret:"content" doc:"What applies while it has no value."`
	UserConfigurable *bool   `arg:"userConfigurable" doc:"Whether it may be set at deployment; a new one may."`
}

func (p VAppProperty) sameAs(other VAppProperty) bool {
	return p.ID == other.ID && p.ClassID == other.ClassID && p.InstanceID == other.InstanceID
}

func (p VAppProperty) means(info types.VAppPropertyInfo) bool {
	return p.ID == info.Id && cmp.Or(p.ClassID, info.ClassId) == info.ClassId &&
		cmp.Or(p.InstanceID, info.InstanceId) == info.InstanceId
}

func (e *editor) vAppProperties(list []VAppProperty) {
	const alternative = "Pass values to the guest in advanced_settings, cloud_init or ovf_properties"
	if len(list) == 0 || e.needsVCenter("vapp_properties", alternative) {
		return
	}
	info, spec := new(types.VmConfigInfo), new(types.VmConfigSpec)
	if e.config.VAppConfig != nil {
		info = core.Copy(e.config.VAppConfig.GetVmConfigInfo())
	}
	info.Property = slices.Clone(info.Property)
	for _, want := range list {
		spec.Property = append(spec.Property, e.vAppProperty(info, want)...)
	}
	if len(spec.Property) > 0 {
		e.config.VAppConfig, e.spec.VAppConfig = info, spec
	}
	switch {
	case !slices.ContainsFunc(list, func(p VAppProperty) bool { return p.Operation != "remove" }):
	case GetsEnvironment(e.vm):
	case HasTransport(info.OvfEnvironmentTransport):
		e.Plan.Warn("vapp_properties: the guest gets them only from a CD, and the VM has no empty drive. " +
			"Add one with cdrom")
	case len(spec.Property) > 0:
		spec.OvfEnvironmentTransport = []string{GuestInfoTransport}
		info.OvfEnvironmentTransport = spec.OvfEnvironmentTransport
	default:
		// Adding one needs the VM off, which a task that changes nothing must not.
		e.Plan.Warn("vapp_properties: the VM has no OVF environment transport, so its guest does not get them. " +
			"It is given one with the next change to a property")
	}
}

func (e *editor) vAppProperty(info *types.VmConfigInfo, want VAppProperty) []types.VAppPropertySpec {
	path, before := "vapp_properties["+want.ID+"]", len(e.Changes)
	nextKey := int32(0)
	for _, known := range [][]types.VAppPropertyInfo{info.Property, PropertiesOf(e.before.Config)} {
		for _, p := range known {
			nextKey = max(nextKey, p.Key+1)
		}
	}
	i := slices.IndexFunc(info.Property, want.means)
	if i >= 0 && slices.ContainsFunc(info.Property[i+1:], want.means) {
		e.Plan.Refuse("%s: several product sections have this id. Say which with classId and instanceId", path)
	}
	operation := types.ArrayUpdateOperationEdit
	switch {
	case i < 0 && want.Operation == "remove":
		return nil
	case want.Operation == "remove":
		e.note(path, core.Hidden, nil, off)
		removal := removeProperty(info.Property[i].Key)
		info.Property = slices.Delete(info.Property, i, i+1)
		return []types.VAppPropertySpec{removal}
	case i < 0:
		e.note(path, nil, core.Hidden, off)
		operation, i = types.ArrayUpdateOperationAdd, len(info.Property)
		info.Property = append(info.Property, types.VAppPropertyInfo{
			Key: nextKey, Id: want.ID, ClassId: want.ClassID, InstanceId: want.InstanceID,
			Type: "string", UserConfigurable: new(true), Value: core.Or(want.Value, ""),
		})
	}
	p := &info.Property[i]
	var specs []types.VAppPropertySpec
	if value := core.Or(want.Value, p.Value); !secret.Same(p.Value, value) && e.canCompare(path, *p) {
		e.note(path, core.Hidden, core.Hidden, off)
		p.Value = value
		if value == "" {
			// An edit cannot carry an empty value, so the property is declared anew.
			specs = append(specs, removeProperty(p.Key))
			operation, p.Key = types.ArrayUpdateOperationAdd, nextKey
		}
	}
	if value := cmp.Or(want.DefaultValue, p.DefaultValue); value != p.DefaultValue {
		e.note(path+".defaultValue", core.Hidden, core.Hidden, off)
		p.DefaultValue = value
	}
	set(e, path+".type", &p.Type, core.Given(want.Type), off)
	set(e, path+".category", &p.Category, core.Given(want.Category), off)
	set(e, path+".label", &p.Label, core.Given(want.Label), off)
	set(e, path+".description", &p.Description, core.Given(want.Description), off)
	setOptional(e, path+".userConfigurable", &p.UserConfigurable, false, want.UserConfigurable, off)
	if len(e.Changes) == before {
		return nil
	}
	update := types.ArrayUpdateSpec{Operation: operation}
	return append(specs, types.VAppPropertySpec{ArrayUpdateSpec: update, Info: new(*p)})
}

// canCompare is false for a password, which the server never shows. A new VM is sent it once.
func (e *editor) canCompare(path string, p types.VAppPropertyInfo) bool {
	if p.Value != "" || !strings.HasPrefix(p.Type, "password") {
		return true
	}
	sent := core.Did(e.Facts.Done, func(s step.Reconfigure) bool { return s.Spec.VAppConfig != nil })
	if !sent && !e.Fresh {
		e.Plan.Warn("%s is a password, which the server does not show, so it was left as it is. "+
			"To change it, remove the property and add it again", path)
	}
	return e.Fresh && !sent
}

func removeProperty(key int32) types.VAppPropertySpec {
	removal := types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationRemove, RemoveKey: key}
	return types.VAppPropertySpec{ArrayUpdateSpec: removal}
}

// PropertiesOf returns a VM's vApp properties.
func PropertiesOf(config *types.VirtualMachineConfigInfo) []types.VAppPropertyInfo {
	if config.VAppConfig == nil {
		return nil
	}
	return config.VAppConfig.GetVmConfigInfo().Property
}
