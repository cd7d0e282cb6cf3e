package vmxfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

type bootable = types.BaseVirtualMachineBootOptionsBootableDevice

func (b *binder) boot(o *types.VirtualMachineBootOptions) {
	number(b, "bios.bootDelay", &o.BootDelay, 0)
	b.flag("bios.forceSetupOnce", &o.EnterBIOSSetup, false)
	b.flag("uefi.secureBoot.enabled", &o.EfiSecureBootEnabled, false)
	b.flag("bios.bootRetry.enabled", &o.BootRetryEnabled, false)
	b.scaled("bios.bootRetry.delay", &o.BootRetryDelay, 1000, 10000)
	choice(b, "networkBootProtocol", &o.NetworkBootProtocol, "ipv4", "ipv6")
}

// readBootOrder takes each "hdd" from bios.hddOrder in turn, or else the first disk.
func (b *binder) readBootOrder(c *types.VirtualMachineConfigInfo) {
	keys, firstDisk := map[string]int32{}, ""
	for _, device := range c.Hardware.Device {
		name := deviceName(device, c.Hardware.Device)
		keys[name] = device.GetVirtualDevice().Key
		if _, ok := device.(*types.VirtualDisk); ok {
			firstDisk = cmp.Or(firstDisk, name)
		}
	}
	disks := words(cmp.Or(b.Get("bios.hddOrder"), firstDisk))
	var order []bootable
	for _, word := range words(b.Get("bios.bootOrder")) {
		switch {
		case word == "cdrom":
			order = append(order, &types.VirtualMachineBootOptionsBootableCdromDevice{})
		case word == "floppy":
			order = append(order, &types.VirtualMachineBootOptionsBootableFloppyDevice{})
		case word == "hdd" && len(disks) > 0:
			if key, ok := keys[disks[0]]; ok {
				order = append(order, &types.VirtualMachineBootOptionsBootableDiskDevice{DeviceKey: key})
			}
			disks = disks[1:]
		case strings.HasPrefix(word, "ethernet") && keys[word] != 0:
			order = append(order, &types.VirtualMachineBootOptionsBootableEthernetDevice{DeviceKey: keys[word]})
		}
	}
	c.BootOptions.BootOrder = order
}

func (b *binder) writeBootOrder(c *types.VirtualMachineConfigInfo) {
	if c.BootOptions == nil {
		return
	}
	names := map[int32]string{}
	for _, device := range c.Hardware.Device {
		names[device.GetVirtualDevice().Key] = deviceName(device, c.Hardware.Device)
	}
	var order, disks []string
	for _, device := range c.BootOptions.BootOrder {
		switch device := device.(type) {
		case *types.VirtualMachineBootOptionsBootableCdromDevice:
			order = append(order, "cdrom")
		case *types.VirtualMachineBootOptionsBootableFloppyDevice:
			order = append(order, "floppy")
		case *types.VirtualMachineBootOptionsBootableDiskDevice:
			order, disks = append(order, "hdd"), append(disks, names[device.DeviceKey])
		case *types.VirtualMachineBootOptionsBootableEthernetDevice:
			order = append(order, names[device.DeviceKey])
		}
	}
	b.text("bios.bootOrder", new(strings.Join(order, ",")), "")
	b.text("bios.hddOrder", new(strings.Join(disks, ",")), "")
}

func words(list string) []string {
	return slices.Collect(strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool {
		return r == ',' || r == ' '
	}))
}
