package hardware

import (
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
)

// Controllers is how many of the kind a VM can have.
func (b Bus) Controllers() int32 { return buses[b].controllers }

// Exists reports whether a controller can have the slot.
func (s Slot) Exists() bool {
	exists := true
	s.check("", func(string, string) { exists = false })
	return exists
}

// NewController returns the controller of a slot for a predicted VM.
func NewController(model string, slot Slot) types.BaseVirtualDevice {
	controller := newController(model, slot.Controller, "")
	controller.GetVirtualDevice().Key = map[Bus]int32{SCSI: 1000, SATA: 15000, NVMe: 31000}[slot.Bus] + slot.Controller
	return controller
}

// NewCard returns a card for a predicted VM, still on no network.
func NewCard(model string, slot int32) Card {
	card := newCard(model, slot)
	card.Key, card.ControllerKey, card.UnitNumber = firstNICKey+slot, keyOf(BuiltIn()[0]), new(firstNICUnit+slot)
	card.AddressType = string(types.VirtualEthernetCardMacTypeGenerated)
	card.Connectable = &types.VirtualDeviceConnectInfo{StartConnected: true, AllowGuestControl: true}
	return card
}

// Fitting is a disk or a drive whose file exists, with the slot that it goes into.
type Fitting struct {
	Device types.BaseVirtualDevice
	Slot   Slot
}

// Fit plans the step that plugs fittings in, and returns the VM as it will be.
func Fit(c Context, vm *site.VM, purpose string, fittings []Fitting) *site.VM {
	e := newEditor(c, vm)
	for _, fitting := range fittings {
		if e.occupant(fitting.Slot) == nil {
			e.plug(fitting.Device, fitting.Slot, "")
			e.add(fitting.Device, "")
		}
	}
	e.commit(purpose)
	return e.vm
}
