package hardware

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// Bus is a kind of storage controller. Their order is that of the keys that the server gives their disks.
type Bus int

// The kinds of storage controller.
const (
	SCSI Bus = iota
	IDE
	SATA
	NVMe
)

var buses = [...]struct {
	name               string
	controllers, units int32
	since              Version
}{SCSI: {"scsi", 4, 16, 0}, IDE: {"ide", 2, 2, 0}, SATA: {"sata", 4, 30, 10}, NVMe: {"nvme", 4, 15, 13}}

// scsiOwnUnit is the controller's own place on its bus.
const scsiOwnUnit = 7

// A paravirtual controller has this many units, from this hardware version on.
const paravirtualUnits, firstVersionWithHighUnits = 65, 14

func (b Bus) String() string { return buses[b].name }

// busNamed takes a controller type; every other name is a model of SCSI.
func busNamed(name string) Bus {
	return map[string]Bus{"ide": IDE, "sata": SATA, "nvme": NVMe}[name]
}

// Slot is a place for a disk or a drive.
type Slot struct {
	Bus              Bus
	Controller, Unit int32
}

func (s Slot) String() string { return fmt.Sprintf("%s%d:%d", s.Bus, s.Controller, s.Unit) }

func (s Slot) compare(other Slot) int {
	return cmp.Or(
		cmp.Compare(s.Bus, other.Bus), cmp.Compare(s.Controller, other.Controller), cmp.Compare(s.Unit, other.Unit))
}

// check reports a slot that no controller has.
func (s Slot) check(prefix string, bad func(option, problem string)) {
	controllers, units := buses[s.Bus].controllers, buses[s.Bus].units
	if s.Bus == SCSI {
		units = paravirtualUnits
	}
	switch {
	case s.Controller >= controllers:
		bad(prefix+"controller_number", fmt.Sprintf("must be from 0 to %d for %s", controllers-1, s.Bus))
	case s.Unit >= units:
		bad(prefix+"unit_number", fmt.Sprintf("must be from 0 to %d for %s", units-1, s.Bus))
	case s.Bus == SCSI && s.Unit == scsiOwnUnit:
		bad(prefix+"unit_number", "cannot be 7, which is the SCSI controller's own: choose another")
	}
}

// slotsFrom yields every slot in order, starting at first.
func slotsFrom(first Slot) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		for bus, limits := range buses {
			for controller := range limits.controllers {
				for unit := range limits.units {
					s := Slot{Bus(bus), controller, unit}
					if s.compare(first) >= 0 && (s.Bus != SCSI || unit != scsiOwnUnit) && !yield(s) {
						return
					}
				}
			}
		}
	}
}

func busOf(device types.BaseVirtualDevice) (Bus, bool) {
	switch device.(type) {
	case types.BaseVirtualSCSIController:
		return SCSI, true
	case *types.VirtualIDEController:
		return IDE, true
	case types.BaseVirtualSATAController:
		return SATA, true
	case *types.VirtualNVMEController:
		return NVMe, true
	}
	return 0, false
}

// SlotOf returns where a device is attached, and to what. The controller is nil for a device on no storage bus.
func SlotOf(vm *site.VM, device types.BaseVirtualDevice) (Slot, types.BaseVirtualDevice) {
	d := device.GetVirtualDevice()
	for _, controller := range vm.Config.Hardware.Device {
		if bus, ok := busOf(controller); ok && keyOf(controller) == d.ControllerKey {
			return Slot{bus, numberOf(controller), core.Or(d.UnitNumber, 0)}, controller
		}
	}
	return Slot{}, nil
}

func numberOf(controller types.BaseVirtualDevice) int32 {
	return controller.(types.BaseVirtualController).GetVirtualController().BusNumber
}

// occupant returns the device in a slot, or nil.
func (e *editor) occupant(slot Slot) types.BaseVirtualDevice {
	controller := e.controllerAt(slot)
	if controller == nil {
		return nil
	}
	for _, device := range e.config.Hardware.Device {
		d := device.GetVirtualDevice()
		if d.ControllerKey == keyOf(controller) && core.Or(d.UnitNumber, -1) == slot.Unit {
			return device
		}
	}
	return nil
}
