package vapp

import (
	"maps"
	"slices"
	"strings"

	"plumb.vmware/internal/feature/guest/hardware"

	"plumb.vmware/internal/feature/appliance"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

func (pl *planner) setProperties() {
	var edit core.Edit
	request := UpdateVAppConfig{This: pl.app.Ref}
	for _, id := range slices.Sorted(maps.Keys(pl.Properties)) {
		held, isNew := pl.property(id)
		if held == nil {
			continue
		}
		pl.app.propertyEntry(held.Key).RelyOn(pl.f)
		value := spelt(held, pl.Properties[id])
		if !isNew && !pl.differs(id, held, value) {
			continue
		}
		pl.p.Refused("properties."+id, appliance.CheckValue(held.Type, value))
		change := propertyEdit{Operation: types.ArrayUpdateOperationEdit, Key: held.Key, ID: held.Id, Value: value}
		if isNew {
			change.Operation, change.Type, change.UserConfigurable = types.ArrayUpdateOperationAdd, held.Type, true
			edit.Note("properties."+id, nil, core.Hidden)
		} else {
			edit.Note("properties."+id, core.Hidden, core.Hidden)
		}
		request.Properties = append(request.Properties, change)
		held.Value = core.Hidden
	}
	if len(edit.Changes) == 0 {
		return
	}
	pl.p.Do(configureCall("set the properties", request), edit.Changes...)
	if pl.app.running() {
		pl.p.Warn("running guests see the new properties only once the vApp is stopped and started again")
	}
	pl.warnOfTransports()
}

// property finds a property by its whole name or else by its id alone, and declares one that is missing.
func (pl *planner) property(id string) (held *types.VAppPropertyInfo, isNew bool) {
	var matches []string
	var lastKey int32
	for i := range pl.app.Properties {
		p := &pl.app.Properties[i]
		lastKey = max(lastKey, p.Key)
		if appliance.KeyOf(*p) == id {
			return p, false
		}
		if p.Id == id {
			held, matches = p, append(matches, appliance.KeyOf(*p))
		}
	}
	switch len(matches) {
	case 0:
		pl.app.Properties = append(pl.app.Properties, types.VAppPropertyInfo{Key: lastKey + 1, Id: id, Type: "string"})
		return &pl.app.Properties[len(pl.app.Properties)-1], true
	case 1:
		return held, false
	}
	pl.p.Refuse("properties: %q is the id of %s. Give the whole name of one", id, core.List(matches))
	return nil, false
}

// spelt gives a boolean the only spellings that the server takes.
func spelt(p *types.VAppPropertyInfo, value string) string {
	if p.Type != "boolean" {
		return value
	}
	return appliance.Truth(value)
}

func (pl *planner) differs(id string, held *types.VAppPropertyInfo, value string) bool {
	switch {
	case held.Type == "expression":
		pl.p.Refuse("properties.%s: is computed by the server, and takes no value. Leave it out", id)
		return false
	case !strings.HasPrefix(held.Type, "password"):
		return held.Value != value && (held.Value != "" || held.DefaultValue != value)
	case pl.fresh || pl.UpdatePassword == "always":
		return !step.Called(pl.f.Done, func(r UpdateVAppConfig) bool {
			return slices.ContainsFunc(r.Properties, func(p propertyEdit) bool { return p.Key == held.Key })
		})
	case pl.UpdatePassword == "":
		pl.p.Warn("property %q is a password, which cannot be compared and is set only at creation. "+
			"Give update_password: always to set it, or on_create to accept this", id)
	}
	return false
}

// warnOfTransports is for properties that vCenter has no way to hand to any guest.
func (pl *planner) warnOfTransports() {
	vms := pl.app.readableVMs()
	if len(vms) > 0 && !slices.ContainsFunc(vms, hardware.GetsEnvironment) {
		pl.p.Warn("properties: no guest gets them, since no member has an OVF environment transport that works. " +
			"Setting vapp_properties with esxi_guest gives a VM one")
	}
}
