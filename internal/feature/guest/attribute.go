package guest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/secret"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (g *planner) setCustomValues() {
	const alternative = "Keep such values in advanced_settings or annotation"
	if len(g.CustomValues) == 0 || g.needsVCenter("customvalues", alternative) {
		return
	}
	managerRef := *g.server.Content.CustomFieldsManager
	manager, known := site.Read[mo.CustomFieldsManager](g.facts, managerRef, "field")
	if !known {
		return
	}
	fields := slices.DeleteFunc(slices.Clone(core.Copy(manager).Field), func(f types.CustomFieldDef) bool {
		return f.ManagedObjectType != "" && f.ManagedObjectType != "VirtualMachine"
	})
	g.vm = core.Copy(g.vm)
	g.vm.CustomValues = maps.Clone(g.vm.CustomValues)
	for _, pair := range g.CustomValues {
		have, want := g.vm.CustomValues[pair.Key], string(*pair.Value)
		switch i := slices.IndexFunc(fields, func(f types.CustomFieldDef) bool { return f.Name == pair.Key }); {
		case i < 0:
			var names []string
			for _, field := range fields {
				names = append(names, field.Name)
			}
			g.plan.Refuse("customvalues: vCenter has no custom attribute %q for VMs; it has %s. Define it first",
				pair.Key, core.List(names))
		case !secret.Same(have, want):
			change := core.Change{
				Path: "customvalues[" + pair.Key + "]", Before: core.OrNull(have), After: core.OrNull(want),
			}
			g.plan.Do(step.Call{
				Text: fmt.Sprintf("set custom attribute %q", pair.Key), Detail: g.vm.Ref.Value + " " + pair.Key,
				Request: types.SetField{This: managerRef, Entity: g.vm.Ref, Key: fields[i].Key, Value: want},
			}, change)
			g.vm.CustomValues[pair.Key] = want
		}
	}
}
