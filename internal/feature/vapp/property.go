package vapp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

func (pl *planner) setProperties() {
	var edit core.Edit
	configure := step.ConfigureVApp{VApp: pl.app.Ref, Purpose: "set the properties"}
	for _, id := range slices.Sorted(maps.Keys(pl.Properties)) {
		held, isNew := pl.property(id)
		if held == nil {
			continue
		}
		value := spelt(held, pl.Properties[id])
		if !isNew && !pl.differs(id, held, value) {
			continue
		}
		if isNew {
			edit.Note("properties."+id, nil, core.Hidden)
		} else {
			edit.Note("properties."+id, core.Hidden, core.Hidden)
		}
		configure.Properties = append(configure.Properties, step.VAppProperty{Key: held.Key, ID: held.Id, Value: value, New: isNew})
		held.Value = core.Hidden
	}
	if len(edit.Changes) == 0 {
		return
	}
	pl.p.Do(configure, edit.Changes...)
	if pl.app.running() {
		pl.p.Warn("running guests see the new properties only once the vApp is stopped and started again")
	}
}

// property finds a property by its whole name or else by its id alone, and declares one that is missing.
func (pl *planner) property(id string) (held *types.VAppPropertyInfo, isNew bool) {
	var matches []string
	var lastKey int32
	for i := range pl.app.Properties {
		p := &pl.app.Properties[i]
		if lastKey = max(lastKey, p.Key); wholeName(*p) == id {
			return p, false
		}
		if p.Id == id {
			held, matches = p, append(matches, wholeName(*p))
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

// wholeName is the name that a guest sees: class.id.instance.
func wholeName(p types.VAppPropertyInfo) string {
	return strings.Join(slices.DeleteFunc([]string{p.ClassId, p.Id, p.InstanceId}, func(part string) bool { return part == "" }), ".")
}

// spelt gives a boolean the only spellings that the server takes.
func spelt(p *types.VAppPropertyInfo, value string) string {
	if p.Type != "boolean" {
		return value
	}
	return cmp.Or(map[string]string{"true": "True", "yes": "True", "false": "False", "no": "False"}[strings.ToLower(value)], value)
}

func (pl *planner) differs(id string, held *types.VAppPropertyInfo, value string) bool {
	switch {
	case held.Type == "expression":
		pl.p.Refuse("properties.%s: is computed by the server, and takes no value. Leave it out", id)
		return false
	case !strings.HasPrefix(held.Type, "password"):
		return held.Value != value && (held.Value != "" || held.DefaultValue != value)
	case pl.fresh || pl.UpdatePassword == "always":
		return !core.Did(pl.f.Done, func(s step.ConfigureVApp) bool {
			return slices.ContainsFunc(s.Properties, func(p step.VAppProperty) bool { return p.Key == held.Key })
		})
	case pl.UpdatePassword == "":
		pl.p.Warn("property %q is a password, which cannot be compared and is set only at creation. Give update_password: always to set it, or on_create to accept this", id)
	}
	return false
}
