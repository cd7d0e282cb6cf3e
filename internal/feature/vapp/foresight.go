package vapp

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
)

type foreseenSettings struct {
	core.Gives[settings]
	Ref site.Ref
}

// touch notes that the plan makes or changes VMs.
func (pl *planner) touch(vms ...*site.VM) {
	for _, vm := range vms {
		if !slices.Contains(pl.touched, vm) {
			pl.touched = append(pl.touched, vm)
		}
	}
}

// foresee tells the later tasks of a dry run how the plan leaves the vApp and the VMs.
func (pl *planner) foresee() {
	for _, vm := range pl.touched {
		vm.Near = vm.Near.Merge(pl.site.Around(slices.Concat(vm.Networks, vm.Datastores, []site.Ref{vm.Folder, vm.Pool, vm.Host()})...))
		if vm.Config != nil {
			vm = hardware.WithoutSecrets(vm)
		}
		before := vm
		if site.IsPlanned(vm.Ref) {
			before = nil
		}
		site.PredictVM(pl.p, before, vm)
	}
	if pl.app == nil || len(pl.p.Actions) == 0 {
		return
	}
	for _, n := range pl.app.allNodes() {
		if n != pl.app && !site.IsPlanned(n.Ref) {
			continue
		}
		public := n.settings
		public.Properties = slices.Clone(n.Properties)
		for i, property := range public.Properties {
			// What the server still holds is read from it again.
			if !site.IsPlanned(n.Ref) && property.Value != core.Hidden {
				public.Properties[i].Value = ""
			} else if property.Value != "" {
				public.Properties[i].Value = core.Hidden
			}
			public.Properties[i].DefaultValue = ""
		}
		core.Foresee(pl.p, foreseenSettings{Ref: n.Ref}, public, n.String())
	}
}

// recall lays what an earlier task of the dry run foresaw over the settings that were read.
func (pl *planner) recall(n *node) {
	foreseen, ok := core.Foreseen(pl.f, foreseenSettings{Ref: n.Ref})
	if !ok {
		return
	}
	read := n.Properties
	n.settings = foreseen
	n.Properties = slices.Clone(foreseen.Properties)
	for i, property := range n.Properties {
		at := slices.IndexFunc(read, func(p types.VAppPropertyInfo) bool { return p.Key == property.Key })
		if at >= 0 && property.Value != core.Hidden {
			n.Properties[i] = read[at]
		}
	}
}
