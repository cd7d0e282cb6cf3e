package appliance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
)

// Card is a network card, and the network that the package puts it on.
type Card struct {
	hardware.Card
	Network string
}

const maxCards = 10

var (
	scsiModels = map[string]string{
		"virtualscsi": "paravirtual", "lsilogicsas": "lsilogicsas", "buslogic": "buslogic",
		"lsilogic": "lsilogic", "": "lsilogic",
	}
	cardModels = map[string]string{
		"": "e1000", "e1000": "e1000", "e1000e": "e1000e", "pcnet32": "pcnet32",
		"vmxnet": "pcnet32", "vmxnet2": "vmxnet2", "vmxnet3": "vmxnet3",
	}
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
	b.controllers[it.id()] = slot
	if slot.Bus != hardware.IDE {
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
		b.foreign(it, true)
		if len(b.Cards) == maxCards {
			return
		}
	}
	card := hardware.NewCard(cmp.Or(model, "vmxnet3"), int32(len(b.Cards)))
	card.Connectable.StartConnected = core.Or(it.AutomaticAllocation, true)
	placeOnPCI(&card.VirtualDevice, it)
	b.leave(it, slices.DeleteFunc(slices.Clone(it.Config), func(setting ovf.Config) bool {
		field := map[string]**bool{
			"wakeOnLanEnabled": &card.WakeOnLanEnabled, "uptCompatibilityEnabled": &card.UptCompatibilityEnabled,
		}[setting.Key]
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

// addUSBController builds one for USB 3, or else for USB 1 and 2. A VM has room for one of each.
func (b *builder) addUSBController(it item) {
	const pciKey, usbKey, xhciKey = 100, 7000, 14000
	var controller types.BaseVirtualDevice = new(types.VirtualUSBXHCIController)
	key := int32(xhciKey)
	if !strings.Contains(it.subtype(), "xhci") {
		withoutEHCI := slices.ContainsFunc(it.Config, func(setting ovf.Config) bool {
			return setting.Key == "ehciEnabled" && strings.EqualFold(setting.Value, "false")
		})
		controller, key = &types.VirtualUSBController{EhciEnabled: new(!withoutEHCI)}, usbKey
	}
	devices := &b.Config.Hardware.Device
	if slices.ContainsFunc(*devices, func(d types.BaseVirtualDevice) bool { return d.GetVirtualDevice().Key == key }) {
		b.foreign(it, false)
		return
	}
	device := controller.GetVirtualDevice()
	device.Key, device.ControllerKey = key, pciKey
	placeOnPCI(device, it)
	*devices = append(*devices, controller)
	b.leave(it, it.Config)
}

const maxSerialPorts = 4

// addSerialPort builds a port that leads nowhere. Cloud images have one, since their kernel's console is on it.
func (b *builder) addSerialPort(it item) (added bool) {
	connected := core.Or(it.AutomaticAllocation, true)
	if it.subtype() != ovf.ResourceSubTypeSerialPortDevice || connected || b.serialPorts == maxSerialPorts {
		return false
	}
	for _, key := range [][2]string{
		{"present", "TRUE"}, {"startConnected", "FALSE"}, {"autodetect", "FALSE"}, {"fileName", "unconnected"},
	} {
		b.Config.ExtraConfig = append(b.Config.ExtraConfig,
			&types.OptionValue{Key: fmt.Sprintf("serial%d.%s", b.serialPorts, key[0]), Value: key[1]})
	}
	b.serialPorts++
	b.leave(it, it.Config)
	return true
}
