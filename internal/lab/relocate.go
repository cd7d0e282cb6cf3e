package lab

import (
	"cmp"
	"os"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() { onWrite(relocateVM) }

// placementsNear is placements for a VM that stays on its host if it can.
func (l *Lab) placementsNear(v *vm, folder *mo.Folder, pool, host *ref) ([]placement, fault) {
	places, f := l.placements(folder, pool, host)
	if i := slices.IndexFunc(places, func(at placement) bool { return at.host.Self == *v.Runtime.Host }); i > 0 {
		places[0], places[i] = places[i], places[0]
	}
	return places, f
}

func relocateVM(c *call, v *vm, req *types.RelocateVM_Task) (any, fault) {
	if !c.isVCenter() {
		return nil, &types.NotSupported{}
	}
	spec := &req.Spec
	folder := c.folder(cmp.Or(spec.Folder, v.Parent, &c.datacenterOf(v.Self).VmFolder))
	pool, host := cmp.Or(spec.Pool, v.ResourcePool), spec.Host
	if v.Config.Template {
		pool, host = nil, cmp.Or(host, v.Runtime.Host)
	}
	places, f := c.placementsNear(v, folder, pool, host)
	if f != nil {
		return nil, f
	}
	at := places[0]
	if _, f := c.freeName(v.Name, without(at.siblings(), v.Self)); f != nil {
		return nil, f
	}
	e := c.editVM(v)
	e.host = at.host
	if f := e.end(e.relocate(spec)); f != nil {
		return nil, f
	}
	v.Config, v.vmx = e.config, e.vmx
	c.moveVM(v, at)
	c.saveVM(v)
	return nil, nil
}

func (e *edit) relocate(spec *types.VirtualMachineRelocateSpec) fault {
	if f := cmp.Or(e.moveNICs(spec.DeviceChange), e.checkSwitches()); f != nil {
		return f
	}
	targets, f := e.diskTargets(spec)
	if f != nil {
		return f
	}
	old := e.vmx
	home, _ := e.datastoreOr(spec.Datastore, old.ds)
	if home == nil {
		return invalidArgument("spec.datastore")
	}
	if home == old.ds {
		f = reachable(e.host, home)
	} else if f = e.settle(file{ds: home}, configExtension(e.config.Template)); f == nil {
		e.commit = append(e.commit, func() {
			_ = os.Rename(old.local(), e.vmx.local())
			_ = os.Rename(old.sibling(".nvram").local(), e.vmx.sibling(".nvram").local())
		})
	}
	for _, disk := range devicesOf[*types.VirtualDisk](e.devices()) {
		if f == nil {
			f = e.relocateDisk(disk, targets[disk.Key])
		}
	}
	e.commit = append(e.commit, func() { removeIfEmpty(old.parent()) })
	return f
}

// relocateDisk converts a disk only if it moves to another datastore.
func (e *edit) relocateDisk(disk *types.VirtualDisk, target diskTarget) fault {
	source, f := e.openDisk(e.diskFile(disk))
	if f != nil || source.ds == target.ds {
		return cmp.Or(f, reachable(e.host, target.ds))
	}
	if len(e.vm.snapshots) > 0 {
		return because(&types.NotSupported{}, "The lab does not move disks that have snapshots.")
	}
	name, f := e.freeDiskFile(target.ds)
	if f != nil {
		return f
	}
	made, f := e.copyDisk(source.file, name, target.format)
	if f == nil {
		made.uuid = source.uuid
		f = e.saveDisk(made)
	}
	e.commit = append(e.commit, func() { e.deleteDisk(source); removeIfEmpty(source.file.parent()) })
	return e.adopt(disk, made, f)
}
