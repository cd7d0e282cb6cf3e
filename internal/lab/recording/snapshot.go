package recording

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

func (r *Recording) addSnapshots(v *machine.VM, recorded *mo.VirtualMachine) error {
	if recorded.Snapshot == nil || recorded.Config == nil {
		return nil
	}
	var add func(trees []types.VirtualMachineSnapshotTree, parent *machine.Snapshot)
	add = func(trees []types.VirtualMachineSnapshotTree, parent *machine.Snapshot) {
		for _, tree := range trees {
			s := &machine.Snapshot{Info: tree, Parent: parent}
			s.Self, s.Vm, s.Info.Vm = tree.Snapshot, v.Self, v.Self
			r.lab.Objects[s.Self] = s
			v.Snapshots, v.LastSnapshot = append(v.Snapshots, s), max(v.LastSnapshot, tree.Id)
			if s.Self == vim.OrZero(recorded.Snapshot.CurrentSnapshot) {
				v.CurrentSnapshot = s
			}
			add(tree.ChildSnapshotList, s)
		}
	}
	add(recorded.Snapshot.RootSnapshotList, nil)
	for _, s := range v.Snapshots {
		if own := find[mo.VirtualMachineSnapshot](r, &s.Self); own != nil && len(own.Config.Hardware.Device) > 0 {
			s.Config = own.Config
			r.completeConfig(recorded, &s.Config)
		} else {
			r.notes.add("gave snapshots the present configuration, as theirs is not recorded, of VMs", v.Name)
			s.Config = configAt(s, v.CurrentSnapshot, recorded)
		}
		if err := r.addDeviceFiles(recorded, s.Config.Hardware.Device); err != nil {
			return err
		}
	}
	return nil
}

// configAt is a VM's present configuration, with the disks that it had at a snapshot.
func configAt(s, current *machine.Snapshot, v *mo.VirtualMachine) types.VirtualMachineConfigInfo {
	config := vim.Clone(*v.Config)
	layout := vim.OrZero(v.LayoutEx)
	at := slices.IndexFunc(layout.Snapshot, func(each types.VirtualMachineFileLayoutExSnapshotLayout) bool {
		return each.Key == s.Self
	})
	config.Hardware.Device = slices.DeleteFunc(config.Hardware.Device, func(d machine.Device) bool {
		disk, isDisk := d.(*types.VirtualDisk)
		present, isFlat := d.GetVirtualDevice().Backing.(*machine.FlatBacking)
		if !isDisk || !isFlat {
			return false
		}
		if at < 0 {
			disk.Backing = ancestorAt(present, s, current)
			return false
		}
		then := chainIn(layout.File, layout.Snapshot[at].Disk, disk)
		disk.Backing = then
		return then == nil
	})
	return config
}

// chainIn returns a disk's backing as a layout has it, or nil if the disk is not in that layout.
func chainIn(
	files []types.VirtualMachineFileLayoutExFileInfo, disks []types.VirtualMachineFileLayoutExDiskLayout,
	disk *types.VirtualDisk,
) (top *machine.FlatBacking) {
	for _, layout := range disks {
		if layout.Key != disk.Key {
			continue
		}
		for _, unit := range layout.Chain {
			i := slices.IndexFunc(files, func(f types.VirtualMachineFileLayoutExFileInfo) bool {
				return f.Type == "diskDescriptor" && slices.Contains(unit.FileKey, f.Key)
			})
			if i < 0 {
				continue
			}
			link := *machine.BackingOf(disk)
			link.FileName, link.Datastore, link.Parent = files[i].Name, nil, top
			if top == nil {
				link.DeltaDiskFormat = ""
			}
			top = &link
		}
	}
	return top
}

// ancestorAt goes down a disk's chain by one link for each snapshot from the current one up to s.
func ancestorAt(backing *machine.FlatBacking, s, current *machine.Snapshot) *machine.FlatBacking {
	for ; current != nil && backing.Parent != nil; current = current.Parent {
		backing = backing.Parent
		if current == s {
			break
		}
	}
	return backing
}
