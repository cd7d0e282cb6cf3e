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

// Card is a network card, and the network that the package puts it on.
type Card struct {
	hardware.Card
	Network string
}

const maxCards = 10

var (
	scsiModels = map[string]string{"virtualscsi": "paravirtual", "lsilogicsas": "lsilogicsas", "buslogic": "buslogic", "lsilogic": "lsilogic", "": "lsilogic"}
	cardModels = map[string]string{"": "e1000", "e1000": "e1000", "e1000e": "e1000e", "pcnet32": "pcnet32", "vmxnet": "pcnet32", "vmxnet2": "vmxnet2", "vmxnet3": "vmxnet3"}
)

func (b *builder) addController(it item) (added bool) {
	var slot hardware.Slot
	var model string
	switch subtype := it.subtype(); {
	case it.kind() == ovf.IdeController:
		slot.Bus, model = hardware.IDE, "ide"
	case it.kind() == ovf.OtherStorage && strings.Contains(subtype, "nvme"):
		slot.Bus, model = hardware.NVMe, "nvme"
	case it.kind() == ovf.OtherStorage && (subtype == "" || strings.Contains(subtype, "ahci")):
		slot.Bus, model = hardware.SATA, "sata"
	case it.kind() == ovf.ParallelScsiHba && scsiModels[subtype] != "":
		model = scsiModels[subtype]
	case it.kind() == ovf.ParallelScsiHba:
		model = "lsilogic"
		b.foreign(it, true)
	default:
		return false
	}
	taken := map[hardware.Slot]bool{}
	for _, other := range b.controllers {
		taken[other] = true
	}
	slot.Controller = numberOr(it.Address, 0) % slot.Bus.Controllers()
	for range slot.Bus.Controllers() {
		if taken[slot] {
			slot.Controller = (slot.Controller + 1) % slot.Bus.Controllers()
		}
	}
	if taken[slot] {
		return false
	}
	if b.controllers[it.id()] = slot; slot.Bus != hardware.IDE {
		controller := hardware.NewController(model, slot)
		placeOnPCI(controller.GetVirtualDevice(), it)
		b.Config.Hardware.Device = append(b.Config.Hardware.Device, controller)
	}
	b.leave(it, it.Config)
	return true
}

// placeOnPCI keeps the slot, by which a guest names the device.
func placeOnPCI(device *types.VirtualDevice, it item) {
	for _, setting := range it.Config {
		if n := numberOr(&setting.Value, 0); setting.Key == "slotInfo.pciSlotNumber" && n > 0 {
			device.SlotInfo = &types.VirtualDevicePciBusSlotInfo{PciSlotNumber: n}
		}
	}
}

func (b *builder) addCard(it item) {
	model := cardModels[it.subtype()]
	if model == "" || len(b.Cards) == maxCards {
		if b.foreign(it, true); len(b.Cards) == maxCards {
			return
		}
	}
	card := hardware.NewCard(cmp.Or(model, "vmxnet3"), int32(len(b.Cards)))
	card.Connectable.StartConnected = core.Or(it.AutomaticAllocation, true)
	placeOnPCI(&card.VirtualDevice, it)
	b.leave(it, slices.DeleteFunc(slices.Clone(it.Config), func(setting ovf.Config) bool {
		field := map[string]**bool{"wakeOnLanEnabled": &card.WakeOnLanEnabled, "uptCompatibilityEnabled": &card.UptCompatibilityEnabled}[setting.Key]
		if field != nil {
			*field = new(strings.EqualFold(setting.Value, "true"))
		}
		return field != nil
	}))
	if text(it.Address) != "" {
		b.Foreign = append(b.Foreign, "the MAC address of "+it.String())
	}
	b.Cards = append(b.Cards, Card{card, text(&append(slices.Clip(it.Connection), "")[0])})
}

const maxSerialPorts = 4

// addSerialPort builds a port that leads nowhere. Cloud images have one, since their kernel's console is on it.
func (b *builder) addSerialPort(it item) (added bool) {
	if it.subtype() != ovf.ResourceSubTypeSerialPortDevice || core.Or(it.AutomaticAllocation, true) || b.serialPorts == maxSerialPorts {
		return false
	}
	for _, key := range [][2]string{{"present", "TRUE"}, {"startConnected", "FALSE"}, {"autodetect", "FALSE"}, {"fileName", "unconnected"}} {
		b.Config.ExtraConfig = append(b.Config.ExtraConfig, &types.OptionValue{Key: fmt.Sprintf("serial%d.%s", b.serialPorts, key[0]), Value: key[1]})
	}
	b.serialPorts++
	b.leave(it, it.Config)
	return true
}

func (b *builder) addCDROM(it item) (err error) {
	drive := Drive{Connected: core.Or(it.AutomaticAllocation, false)}
	if strings.Contains(it.resource(), "/file/") {
		if drive.Href, err = b.need(it.resource(), 0); err != nil {
			return err
		}
	}
	return b.plug(drive, it, ovf.IdeController)
}

func (b *builder) addDisk(it item) error {
	disk := ovf.VirtualDiskDesc{Capacity: fmt.Sprint(core.Or(it.VirtualQuantity, 0)), CapacityAllocationUnits: it.AllocationUnits}
	if it.resource() != "" {
		i := slices.IndexFunc(b.envelope.Disks, func(d ovf.VirtualDiskDesc) bool { return d.DiskID == referredID(it.resource()) })
		if i < 0 {
			return fmt.Errorf("the descriptor refers to the disk %q, and does not list it. Export the image again", it.resource())
		}
		disk = b.envelope.Disks[i]
	}
	count, err := strconv.ParseInt(strings.TrimSpace(cmp.Or(b.values[disk.Capacity], disk.Capacity)), 10, 64)
	unit := bytesPer(text(disk.CapacityAllocationUnits), 1)
	switch {
	case err != nil || count <= 0 || count > math.MaxInt64/unit:
		return fmt.Errorf("the capacity of %s is %q, which gives no size. If that names a property, set it in ovf_properties", it, disk.Capacity)
	case text(disk.ParentRef) != "":
		return fmt.Errorf("%s holds only its differences from another disk, which cannot be imported. Export the image with whole disks", it)
	}
	drive := Drive{Capacity: hardware.KB(max((count*unit-1)>>10+1, 1<<10))}
	if text(disk.FileRef) != "" {
		if drive.Href, err = b.need(*disk.FileRef, int64(drive.Capacity)); err != nil {
			return err
		}
	}
	return b.plug(drive, it, ovf.ParallelScsiHba)
}

// plug puts a drive with no parent on the first controller of the usual kind, and one with no address in the first free place.
func (b *builder) plug(drive Drive, it item, usualParent ovf.CIMResourceType) error {
	slot, found := b.controllers[text(it.Parent)]
	if text(it.Parent) == "" {
		if slot = (hardware.Slot{}); usualParent == ovf.IdeController {
			slot.Bus = hardware.IDE
		} else if !b.hasController(slot) {
			b.addController(item{ResourceAllocationSettingData: ovf.ResourceAllocationSettingData{CIMResourceAllocationSettingData: ovf.CIMResourceAllocationSettingData{ResourceType: &usualParent}}})
		}
	} else if !found {
		return fmt.Errorf("%s is on no controller that vSphere has. Export the image for VMware", it)
	}
	taken := func() bool { return slices.ContainsFunc(b.Drives, func(d Drive) bool { return d.Slot == slot }) }
	for text(it.AddressOnParent) == "" && (taken() || slot.Bus == hardware.SCSI && slot.Unit == 7) {
		slot.Unit++
	}
	if slot.Unit = numberOr(it.AddressOnParent, slot.Unit); taken() || !slot.Exists() {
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
		backing := &types.VirtualDiskFlatVer2BackingInfo{VirtualDeviceFileBackingInfo: stored, DiskMode: string(types.VirtualDiskModePersistent)}
		hardware.SetFormat(backing, d.Format)
		disk := &types.VirtualDisk{VirtualDevice: types.VirtualDevice{Backing: backing}, CapacityInKB: int64(d.Capacity), CapacityInBytes: int64(d.Capacity) << 10}
		return hardware.Fitting{Device: disk, Slot: d.Slot}
	}
	drive := &types.VirtualCdrom{}
	drive.Backing, drive.Connectable = &types.VirtualCdromRemotePassthroughBackingInfo{}, &types.VirtualDeviceConnectInfo{StartConnected: d.Connected, AllowGuestControl: true}
	if d.Href != "" {
		drive.Backing = &types.VirtualCdromIsoBackingInfo{VirtualDeviceFileBackingInfo: stored}
	}
	return hardware.Fitting{Device: drive, Slot: d.Slot}
}
