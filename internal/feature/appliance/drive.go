package appliance

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/step"
)

// Drive is a disk, or without a capacity a CD-ROM. It is empty if it has no Href.
type Drive struct {
	Slot      hardware.Slot
	Href      string
	Capacity  hardware.KB
	Connected bool
	// Format is the planner's to choose.
	Format step.Format
}

func (b *builder) addCDROM(it item) (err error) {
	drive := Drive{Connected: core.Or(it.AutomaticAllocation, false)}
	if strings.Contains(it.resource(), "/file/") {
		drive.Href, err = b.need(it.resource(), 0)
		if err != nil {
			return err
		}
	}
	return b.plug(drive, it, ovf.IdeController)
}

func (b *builder) addDisk(it item) error {
	disk := ovf.VirtualDiskDesc{
		Capacity: fmt.Sprint(core.Or(it.VirtualQuantity, 0)), CapacityAllocationUnits: it.AllocationUnits,
	}
	if it.resource() != "" {
		i := slices.IndexFunc(b.envelope.Disks, func(d ovf.VirtualDiskDesc) bool {
			return d.DiskID == referredID(it.resource())
		})
		if i < 0 {
			return fmt.Errorf("the descriptor refers to the disk %q, and does not list it. Export the image again",
				it.resource())
		}
		disk = b.envelope.Disks[i]
	}
	count, err := strconv.ParseInt(strings.TrimSpace(cmp.Or(b.values[disk.Capacity], disk.Capacity)), 10, 64)
	unit := bytesPer(text(disk.CapacityAllocationUnits), 1)
	switch {
	case err != nil || count <= 0 || count > math.MaxInt64/unit:
		return fmt.Errorf("the capacity of %s is %q, which gives no size. "+
			"If that names a property, set it in ovf_properties", it, disk.Capacity)
	case text(disk.ParentRef) != "":
		return fmt.Errorf("%s holds only its differences from another disk, which cannot be imported. "+
			"Export the image with whole disks", it)
	}
	drive := Drive{Capacity: hardware.KB(max((count*unit-1)>>10+1, 1<<10))}
	if text(disk.FileRef) != "" {
		drive.Href, err = b.need(*disk.FileRef, int64(drive.Capacity))
		if err != nil {
			return err
		}
	}
	return b.plug(drive, it, ovf.ParallelScsiHba)
}

// plug puts a drive with no parent on the first controller of the usual kind,
// and one with no address in the first free place.
func (b *builder) plug(drive Drive, it item, usualParent ovf.CIMResourceType) error {
	slot, found := b.controllers[text(it.Parent)]
	if text(it.Parent) == "" {
		slot = hardware.Slot{}
		if usualParent == ovf.IdeController {
			slot.Bus = hardware.IDE
		} else if !b.hasController(slot) {
			var controller item
			controller.ResourceType = &usualParent
			b.addController(controller)
		}
	} else if !found {
		return fmt.Errorf("%s is on no controller that vSphere has. Export the image for VMware", it)
	}
	taken := func() bool { return slices.ContainsFunc(b.Drives, func(d Drive) bool { return d.Slot == slot }) }
	for text(it.AddressOnParent) == "" && (taken() || slot.Bus == hardware.SCSI && slot.Unit == 7) {
		slot.Unit++
	}
	slot.Unit = numberOr(it.AddressOnParent, slot.Unit)
	if taken() || !slot.Exists() {
		return fmt.Errorf("%s is in slot %s, which is taken or does not exist. Correct the descriptor", it, slot)
	}
	drive.Slot = slot
	b.Drives = append(b.Drives, drive)
	b.leave(it, it.Config)
	return nil
}

func (b *builder) hasController(slot hardware.Slot) bool {
	for _, other := range b.controllers {
		if other == slot {
			return true
		}
	}
	return false
}

// Fitting returns the drive as a device whose content is in a file.
func (d Drive) Fitting(file string, datastore step.Ref) hardware.Fitting {
	stored := types.VirtualDeviceFileBackingInfo{FileName: file, Datastore: &datastore}
	if d.Capacity > 0 {
		backing := &types.VirtualDiskFlatVer2BackingInfo{
			VirtualDeviceFileBackingInfo: stored, DiskMode: string(types.VirtualDiskModePersistent),
		}
		hardware.SetFormat(backing, d.Format)
		disk := &types.VirtualDisk{
			VirtualDevice: types.VirtualDevice{Backing: backing},
			CapacityInKB:  int64(d.Capacity), CapacityInBytes: int64(d.Capacity) << 10,
		}
		return hardware.Fitting{Device: disk, Slot: d.Slot}
	}
	drive := &types.VirtualCdrom{}
	drive.Backing = &types.VirtualCdromRemotePassthroughBackingInfo{}
	drive.Connectable = &types.VirtualDeviceConnectInfo{StartConnected: d.Connected, AllowGuestControl: true}
	if d.Href != "" {
		drive.Backing = &types.VirtualCdromIsoBackingInfo{VirtualDeviceFileBackingInfo: stored}
	}
	return hardware.Fitting{Device: drive, Slot: d.Slot}
}
