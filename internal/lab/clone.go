package lab

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const linkedClone = string(types.VirtualMachineRelocateDiskMoveOptionsCreateNewChildDiskBacking)

func init() {
	onWrite(func(c *call, source *vm, req *types.CloneVM_Task) (any, fault) {
		if !c.isVCenter() {
			return nil, &types.NotSupported{}
		}
		folder := cmp.Or(req.Spec.Location.Folder, &req.Folder)
		if c.folder(folder) == nil {
			return nil, notFound(*folder)
		}
		return refOf(c.cloneVM(source, req.Name, c.folder(folder), &req.Spec))
	})
}

// cloneVM copies a VM into a folder, or into a vApp with none.
func (c *call) cloneVM(source *vm, sentName string, folder *mo.Folder, spec *types.VirtualMachineCloneSpec) (*vm, fault) {
	places, f := c.clonePlacements(source, folder, spec)
	if f != nil {
		return nil, f
	}
	name, f := c.freeName(sentName, places[0].siblings())
	if f != nil {
		return nil, f
	}
	original := source.Config
	if spec.Snapshot != nil {
		s, ok := lookup[*snapshot](c.Lab, *spec.Snapshot)
		if !ok || s.Vm != source.Self {
			return nil, invalidArgument("spec.snapshot")
		}
		original = &s.Config
	}
	v, f := firstFit(places, func(at placement) (*vm, fault) {
		e := &edit{Lab: c.Lab, host: at.host, config: clone(original)}
		_, e.explicit = c.explicitZeros()
		e.config.Name, e.config.Template = name, spec.Template
		if f := e.end(e.copyFrom(source, clone(spec))); f != nil {
			return nil, f
		}
		return c.addVM(name, e.vmx, e.config, at), nil
	})
	if f != nil {
		return nil, f
	}
	v.identity = source.identity
	if spec.Customization != nil {
		v.stageCustomization(spec.Customization)
	}
	c.saveVM(v)
	if spec.PowerOn && !spec.Template {
		return v, c.powerOn(v)
	}
	return v, nil
}

func (l *Lab) clonePlacements(source *vm, folder *mo.Folder, spec *types.VirtualMachineCloneSpec) ([]placement, fault) {
	pool, host := cmp.Or(spec.Location.Pool, source.ResourcePool), spec.Location.Host
	if spec.Template && spec.Location.Pool == nil {
		return l.placements(folder, nil, cmp.Or(host, source.Runtime.Host))
	}
	if pool == nil {
		return nil, invalidArgument("spec.location.pool")
	}
	places, f := l.placements(folder, pool, host)
	for i := range places {
		if spec.Template {
			places[i].pool, places[i].folder = nil, folder
		}
	}
	return places, f
}

func (e *edit) copyFrom(source *vm, spec *types.VirtualMachineCloneSpec) fault {
	home, f := e.datastoreOr(spec.Location.Datastore, source.vmx.ds)
	if f != nil {
		return f
	}
	if f := e.settle(file{ds: home}, configExtension(spec.Template)); f != nil {
		return f
	}
	e.renewIdentity(spec)
	originals := clone(e.devices())
	if f := e.copyDisks(spec); f != nil {
		return f
	}
	if f := e.moveNICs(spec.Location.DeviceChange); f != nil {
		return f
	}
	if spec.Config != nil {
		if f := e.retargetDiskEdits(spec.Config, originals, len(source.snapshots) > 0); f != nil {
			return f
		}
		if f := e.apply(spec.Config); f != nil {
			return f
		}
	}
	if spec.Customization != nil {
		if f := checkCustomization(e.config, spec.Customization); f != nil {
			return f
		}
	}
	if nvram, err := os.ReadFile(source.vmx.sibling(".nvram").local()); err == nil {
		e.commit = append(e.commit, func() { _ = os.WriteFile(e.vmx.sibling(".nvram").local(), nvram, 0o600) })
	}
	return e.checkSwitches()
}

func (l *Lab) datastoreOr(r *ref, fallback *datastore) (*datastore, fault) {
	if r == nil {
		return fallback, nil
	}
	if ds, ok := lookup[*datastore](l, *r); ok {
		return ds, nil
	}
	return nil, because(invalidArgument("spec.location.datastore"), "'%s' is not a datastore.", r.Value)
}

func (e *edit) renewIdentity(spec *types.VirtualMachineCloneSpec) {
	config := e.config
	config.Uuid, config.InstanceUuid, config.CreateDate = newUUID(), newUUID(), new(time.Now())
	config.Tools.PendingCustomization = ""
	unplug(config)
	if extraIndex(config, "nvram") >= 0 {
		setExtra(config, "nvram", e.vmx.sibling(".nvram").base())
	}
	for _, nic := range nicsOf(e.devices()) {
		if nic.AddressType != manualMAC {
			e.automaticMAC(nic, false)
		}
		if port, ok := nic.Backing.(*portBacking); ok {
			e.assignPort(port)
		}
	}
	for _, tpm := range devicesOf[*types.VirtualTPM](e.devices()) {
		if spec.TpmProvisionPolicy == "replace" {
			tpm.EndorsementKeyCertificate = newEndorsementKey()
		}
	}
}

// diskTarget is where and how a relocation spec puts one disk.
type diskTarget struct {
	ds       *datastore
	format   string
	moveType string
}

func (e *edit) diskTargets(location *types.VirtualMachineRelocateSpec) (map[int32]diskTarget, fault) {
	targets := map[int32]diskTarget{}
	for _, disk := range devicesOf[*types.VirtualDisk](e.devices()) {
		ds, f := e.datastoreOr(location.Datastore, e.diskFile(disk).ds)
		if f != nil {
			return nil, f
		}
		targets[disk.Key] = diskTarget{ds, formatOf(backingOf(disk)), location.DiskMoveType}
	}
	for _, locator := range location.Disk {
		target, known := targets[locator.DiskId]
		if target.ds = get[*datastore](e.Lab, locator.Datastore); !known || target.ds == nil {
			return nil, invalidArgument("spec.location.disk")
		}
		if backing, ok := locator.DiskBackingInfo.(*flatBacking); ok {
			target.format = formatOf(backing)
		} else if locator.DiskBackingInfo != nil {
			return nil, &types.InvalidDeviceBacking{}
		}
		target.moveType = cmp.Or(locator.DiskMoveType, target.moveType)
		targets[locator.DiskId] = target
	}
	return targets, nil
}

func (e *edit) copyDisks(spec *types.VirtualMachineCloneSpec) fault {
	targets, f := e.diskTargets(&spec.Location)
	if f != nil {
		return f
	}
	for _, disk := range devicesOf[*types.VirtualDisk](e.devices()) {
		target := targets[disk.Key]
		if target.moveType == linkedClone && spec.Snapshot == nil {
			return because(invalidArgument("spec.location.diskMoveType"), "A child disk needs a snapshot.")
		}
		if target.format == eagerFormat && state[quirks](e.Lab).thinClones {
			target.format = thinFormat
		}
		name, f := e.freeDiskFile(target.ds)
		if f != nil {
			return f
		}
		var made *vmdk
		if target.moveType == linkedClone {
			made, f = e.deltaOf(e.diskFile(disk), name)
		} else {
			made, f = e.copyDisk(e.diskFile(disk), name, target.format)
		}
		if f := e.adopt(disk, made, f); f != nil {
			return f
		}
	}
	return nil
}

// moveNICs takes new NIC backings from a relocation's device changes, and skips all else.
func (e *edit) moveNICs(changes []types.BaseVirtualDeviceConfigSpec) fault {
	for _, sent := range changes {
		change := sent.GetVirtualDeviceConfigSpec()
		wanted, ok := change.Device.(types.BaseVirtualEthernetCard)
		if !ok || change.Operation != types.VirtualDeviceConfigSpecOperationEdit {
			continue
		}
		for _, nic := range nicsOf(e.devices()) {
			if old := nic.Backing; nic.Key == wanted.GetVirtualEthernetCard().Key {
				nic.Backing = wanted.GetVirtualEthernetCard().Backing
				if f := e.plugIn(nic, old); f != nil {
					return f
				}
			}
		}
	}
	return nil
}

// retargetDiskEdits turns edits that name the source's files into edits of the copies. A NIC that
// is sent again keeps the source's address, and so duplicates it.
func (e *edit) retargetDiskEdits(spec *types.VirtualMachineConfigSpec, originals []device, hasSnapshots bool) fault {
	for _, sent := range spec.DeviceChange {
		change := sent.GetVirtualDeviceConfigSpec()
		if change.Device == nil || change.Operation != types.VirtualDeviceConfigSpecOperationEdit {
			continue
		}
		key := change.Device.GetVirtualDevice().Key
		switch copied := e.devices().FindByKey(key).(type) {
		case *types.VirtualDisk:
			disk, ok := change.Device.(*types.VirtualDisk)
			if !ok {
				continue
			}
			if hasSnapshots && max(disk.CapacityInKB, disk.CapacityInBytes>>10) > copied.CapacityInKB {
				return badOperation("A disk cannot grow in a clone of a VM with snapshots.")
			}
			if backing, ok := disk.Backing.(*flatBacking); ok && slices.Contains(backingFiles(originals), backing.FileName) {
				backing.FileName = backingOf(copied).FileName
			}
		case types.BaseVirtualEthernetCard:
			if nic, ok := change.Device.(types.BaseVirtualEthernetCard); ok && nic.GetVirtualEthernetCard().MacAddress != "" {
				copied.GetVirtualEthernetCard().MacAddress = ""
			}
		}
	}
	return nil
}

// checkSwitches refuses a host that is not on the distributed switch of one of the NICs.
func (e *edit) checkSwitches() fault {
	for _, nic := range nicsOf(e.devices()) {
		if port, ok := nic.Backing.(*portBacking); ok && e.networkOf(e.host, port) == nil {
			return because(&types.CannotAccessNetwork{}, "Host %s cannot reach port group %s.", e.host.Name, port.Port.PortgroupKey)
		}
	}
	return nil
}
