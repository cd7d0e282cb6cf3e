package vm

import (
	"cmp"
	"os"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

func installRelocate(l *kernel.Lab) { kernel.OnWrite(l, relocateVM) }

// placementsNear is placements for a VM that stays on its host if it can.
func placementsNear(l *kernel.Lab, v *machine.VM, folder *mo.Folder, pool, host *vim.Ref) ([]Placement, vim.Fault) {
	places, f := placements(l, folder, pool, host)
	if i := slices.IndexFunc(places, func(at Placement) bool { return at.Host.Self == *v.Runtime.Host }); i > 0 {
		places[0], places[i] = places[i], places[0]
	}
	return places, f
}

func relocateVM(c *kernel.Call, v *machine.VM, req *types.RelocateVM_Task) (any, vim.Fault) {
	if !c.IsVCenter() {
		return nil, &types.NotSupported{}
	}
	spec := &req.Spec
	folder := c.Folder(cmp.Or(spec.Folder, v.Parent, &c.DatacenterOf(v.Self).VmFolder))
	pool, host := cmp.Or(spec.Pool, v.ResourcePool), spec.Host
	if v.Config.Template {
		pool, host = nil, cmp.Or(host, v.Runtime.Host)
	}
	places, f := placementsNear(c.Lab, v, folder, pool, host)
	if f != nil {
		return nil, f
	}
	at := places[0]
	if _, f := c.FreeName(v.Name, vim.Without(at.siblings(), v.Self)); f != nil {
		return nil, f
	}
	e := NewEdit(c.Lab, v)
	e.host = at.Host
	if f := e.End(e.relocate(spec)); f != nil {
		return nil, f
	}
	v.Config, v.VMX = e.Config, e.VMX
	Move(c.Lab, v, at)
	Save(c.Lab, v)
	return nil, nil
}

func (e *Edit) relocate(spec *types.VirtualMachineRelocateSpec) vim.Fault {
	if f := cmp.Or(e.moveNICs(spec.DeviceChange), e.checkSwitches()); f != nil {
		return f
	}
	targets, f := e.diskTargets(spec)
	if f != nil {
		return f
	}
	old := e.VMX
	home, _ := datastoreOr(e.Lab, spec.Datastore, old.Datastore)
	if home == nil {
		return vim.InvalidArgument("spec.datastore")
	}
	if home == old.Datastore {
		f = storage.Reachable(e.host, home)
	} else {
		f = e.createHome(storage.File{Datastore: home}, configExtension(e.Config.Template))
	}
	if f == nil && home != old.Datastore {
		e.commit = append(e.commit, func() {
			_ = os.Rename(old.Local(), e.VMX.Local())
			_ = os.Rename(old.Sibling(".nvram").Local(), e.VMX.Sibling(".nvram").Local())
		})
	}
	for _, disk := range machine.DevicesOf[*types.VirtualDisk](e.Devices()) {
		if f == nil {
			f = e.relocateDisk(disk, targets[disk.Key])
		}
	}
	e.commit = append(e.commit, func() { storage.RemoveIfEmpty(old.Parent()) })
	return f
}

// relocateDisk converts a disk only if it moves to another datastore.
func (e *Edit) relocateDisk(disk *types.VirtualDisk, target diskTarget) vim.Fault {
	source, f := storage.OpenDisk(e.Lab, machine.DiskFile(e.Lab, disk))
	if f != nil || source.Datastore == target.ds {
		return cmp.Or(f, storage.Reachable(e.host, target.ds))
	}
	if len(e.VM.Snapshots) > 0 {
		return vim.Because(&types.NotSupported{}, "The lab does not move disks that have snapshots.")
	}
	name, f := e.freeDiskFile(target.ds)
	if f != nil {
		return f
	}
	made, f := storage.CopyDisk(e.Lab, source.File, name, target.format)
	if f == nil {
		made.UUID = source.UUID
		f = storage.SaveDisk(e.Lab, made)
	}
	e.commit = append(e.commit, func() {
		storage.DeleteDisk(e.Lab, source)
		storage.RemoveIfEmpty(source.Parent())
	})
	return e.Adopt(disk, made, f)
}
