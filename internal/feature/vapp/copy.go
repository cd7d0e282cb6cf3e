package vapp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
)

// copyContents predicts what cloning puts into a new vApp, or into a pool inside one.
func (pl *planner) copyContents(into, source *node, to destination) {
	into.Allocation, into.Description = source.Allocation, source.Description
	into.Properties = slices.Clone(source.Properties)
	for _, m := range source.members() {
		var made site.Ref
		if m.vm == nil {
			_, e := pl.site.PlanChild(into.Ref, m.ref.Type, m.name)
			child := &node{Entity: *e}
			pl.put(child)
			pl.copyContents(child, m.node, to)
			into.children, made = append(into.children, child), child.Ref
		} else if err := m.vm.Readable(); err != nil {
			pl.p.Refused("template", fmt.Errorf("%s cannot be cloned: %w", source, err))
		} else {
			vm := pl.copyVM(m.vm, into, to)
			pl.touch(vm)
			into.vms, made = append(into.vms, vm), vm.Ref
		}
		into.setStartup(made, m.Startup)
	}
}

// copyVM predicts a member's clone. The names of its files are the server's to choose, and only stand in here.
func (pl *planner) copyVM(source *site.VM, into *node, to destination) *site.VM {
	config := hardware.Fork(source).Config
	vm := &site.VM{
		Ref:  site.PlannedRef("VirtualMachine", into.Ref.Value+"/"+site.Escape(source.Name)),
		Name: source.Name, Config: config, Pool: into.Ref,
		Datastores: []site.Ref{to.datastore.Ref}, Networks: slices.Clone(source.Networks), Near: source.Near,
		Runtime: types.VirtualMachineRuntimeInfo{
			Host: &to.host, PowerState: types.VirtualMachinePowerStatePoweredOff,
			ConnectionState: types.VirtualMachineConnectionStateConnected,
		},
	}
	if into.Kind() == site.VApp {
		vm.VApp = into.Ref
	}
	stem := site.Escape(vm.Name)
	home := site.Path{Datastore: to.datastore.Name, File: site.Escape(pl.Name) + "_" + stem}
	config.Uuid, config.InstanceUuid = "", ""
	config.Files = types.VirtualMachineFileInfo{VmPathName: home.Join(stem + ".vmx").String()}
	replace := func(device types.BaseVirtualDevice) {
		key := device.GetVirtualDevice().Key
		i := slices.IndexFunc(config.Hardware.Device, func(d types.BaseVirtualDevice) bool {
			return d.GetVirtualDevice().Key == key
		})
		config.Hardware.Device[i] = device
	}
	for i, disk := range hardware.DisksOf(source) {
		device, flat := hardware.CopyDevice(disk.VirtualDisk), core.Copy(disk.Flat)
		flat.FileName = home.Join(fmt.Sprintf("%s_%d.vmdk", stem, i)).String()
		flat.Datastore, flat.Parent, flat.Uuid = &to.datastore.Ref, nil, ""
		hardware.SetFormat(flat, cmp.Or(pl.format(), disk.Format))
		device.Backing = flat
		replace(device)
	}
	for _, card := range hardware.CardsOf(source) {
		replace(pl.copyCard(source, card, to))
	}
	for _, pair := range to.networks {
		if i := slices.Index(source.Networks, pair.Source); i >= 0 {
			vm.Networks[i] = pair.Destination
		}
	}
	return vm
}

func (pl *planner) copyCard(source *site.VM, card hardware.Card, to destination) types.BaseVirtualDevice {
	device := hardware.CopyDevice(card.Device)
	copied := device.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
	if !card.ManualMAC() {
		copied.MacAddress = ""
	}
	for _, pair := range to.networks {
		if network := hardware.NetworkOf(source, card); network != nil && network.Ref == pair.Source {
			backing, err := hardware.Backing(pl.site, pl.site.Get(pair.Destination))
			pl.p.Refused("network_mapping", err)
			copied.Backing = backing
		}
	}
	return device
}
