package hardware

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// Encryption is the encryption option.
type Encryption struct {
	VMotion        string `arg:"encrypted_vmotion" choices:"disabled,opportunistic,required" doc:"During vMotion."`
	FaultTolerance string `arg:"encrypted_ft" choices:"disabled,opportunistic,required" doc:"For Fault Tolerance. Needs the VM off."`
}

var ftModes = map[string]string{"disabled": "ftEncryptionDisabled", "opportunistic": "ftEncryptionOpportunistic", "required": "ftEncryptionRequired"}

// EncryptionOf returns a VM's modes, by their names in a task.
func EncryptionOf(config *types.VirtualMachineConfigInfo) Encryption {
	return Encryption{config.MigrateEncryption, nameOf(ftModes, config.FtEncryptionMode)}
}

// nameOf returns the key that maps to value, or "".
func nameOf[V comparable](table map[string]V, value V) string {
	for name, candidate := range table {
		if candidate == value {
			return name
		}
	}
	return ""
}

func (e *editor) encryption(want Encryption) {
	before := len(e.Changes)
	set(e, "encryption.encrypted_vmotion", &e.config.MigrateEncryption, &e.spec.MigrateEncryption, core.Given(want.VMotion), live)
	if mode := EncryptionOf(e.config).FaultTolerance; set(e, "encryption.encrypted_ft", &mode, &mode, core.Given(want.FaultTolerance), off) {
		e.config.FtEncryptionMode, e.spec.FtEncryptionMode = ftModes[mode], ftModes[mode]
	}
	if e.Server.Shell && len(e.Changes) > before {
		e.Plan.Refuse("%s: cannot be changed over SSH. Leave it out: a host without vCenter has neither vMotion nor Fault Tolerance", e.Changes[before].Path)
	}
}

func (e *editor) firmware(want Compute) {
	before := len(e.Changes)
	e.config.Firmware = cmp.Or(e.config.Firmware, "bios")
	set(e, "hardware.boot_firmware", &e.config.Firmware, &e.spec.Firmware, core.Given(want.Firmware), off)
	boot, sent := core.Copy(e.config.BootOptions), new(types.VirtualMachineBootOptions)
	if setOptional(e, "hardware.secure_boot", &boot.EfiSecureBootEnabled, &sent.EfiSecureBootEnabled, false, want.SecureBoot, off) {
		e.config.BootOptions, e.spec.BootOptions = boot, sent
	}
	flags, sentFlags := &e.config.Flags, new(types.VirtualMachineFlagInfo)
	iommu := setOptional(e, "hardware.iommu", &flags.VvtdEnabled, &sentFlags.VvtdEnabled, false, want.IOMMU, off)
	if setOptional(e, "hardware.virt_based_security", &flags.VbsEnabled, &sentFlags.VbsEnabled, false, want.VBS, off) || iommu {
		e.spec.Flags = sentFlags
	}
	secure := core.Or(boot.EfiSecureBootEnabled, false)
	switch {
	case len(e.Changes) == before && e.spec.NestedHVEnabled == nil:
	case secure && e.config.Firmware != "efi":
		e.Plan.Refuse("hardware.secure_boot: needs EFI. Set boot_firmware: efi, or secure_boot: false")
	case core.Or(flags.VbsEnabled, false) && (!secure || !core.Or(flags.VvtdEnabled, false) || !core.Or(e.config.NestedHVEnabled, false)):
		e.Plan.Refuse("hardware.virt_based_security: needs boot_firmware: efi, secure_boot, nested_virt and iommu. Set them too, or turn it off")
	}
}

const firstVersionWithTPM = 14

func (e *editor) tpm(want *bool) {
	present := Devices[*types.VirtualTPM](e.vm)
	if want == nil || *want == (len(present) > 0) || e.needsVCenter("tpm", "Leave it out") {
		return
	}
	e.note("tpm", !*want, *want, off)
	switch version := VersionOf(e.config.Version); {
	case !*want:
		e.remove(present[0], "")
	case e.config.Firmware != "efi":
		e.Plan.Refuse("tpm: needs EFI. Set hardware.boot_firmware: efi")
	case version != 0 && version < firstVersionWithTPM:
		e.Plan.Refuse("tpm: needs hardware version %d or later. Raise hardware.version", firstVersionWithTPM)
	default:
		e.add(&types.VirtualTPM{}, "")
	}
}

// BootOrder returns the kinds of device that a VM boots from, by their names in a task.
func BootOrder(config *types.VirtualMachineConfigInfo) []string {
	kinds := []string{}
	for _, device := range core.Copy(config.BootOptions).BootOrder {
		switch device.(type) {
		case *types.VirtualMachineBootOptionsBootableDiskDevice:
			kinds = append(kinds, "disk")
		case *types.VirtualMachineBootOptionsBootableCdromDevice:
			kinds = append(kinds, "cdrom")
		case *types.VirtualMachineBootOptionsBootableEthernetDevice:
			kinds = append(kinds, "network")
		case *types.VirtualMachineBootOptionsBootableFloppyDevice:
			kinds = append(kinds, "floppy")
		}
	}
	return slices.Compact(kinds)
}

func (e *editor) bootOrder(want []string) {
	have := BootOrder(e.config)
	// While devices come and go their keys are not final, so this waits for the next pass.
	if want == nil || slices.Equal(want, have) || len(e.spec.DeviceChange) > 0 {
		return
	}
	var order []types.BaseVirtualMachineBootOptionsBootableDevice
	disks, cards := DisksOf(e.vm), CardsOf(e.vm)
	for _, kind := range want {
		switch {
		case kind == "disk" && len(disks) > 0:
			order = append(order, &types.VirtualMachineBootOptionsBootableDiskDevice{DeviceKey: disks[0].Key})
		case kind == "network" && len(cards) > 0:
			order = append(order, &types.VirtualMachineBootOptionsBootableEthernetDevice{DeviceKey: cards[0].Key})
		case kind == "cdrom" && len(Devices[*types.VirtualCdrom](e.vm)) > 0:
			order = append(order, &types.VirtualMachineBootOptionsBootableCdromDevice{})
		default:
			e.Plan.Refuse("boot_order: the VM has no %s to boot from. Add one, or take it off the list", kind)
		}
	}
	if len(order) == 0 {
		// An empty list would not be sent; one entry of the bare base type clears the order.
		order = append(order, &types.VirtualMachineBootOptionsBootableDevice{})
	}
	e.note("boot_order", have, want, live)
	e.config.BootOptions, e.spec.BootOptions = core.Copy(e.config.BootOptions), core.Copy(e.spec.BootOptions)
	e.config.BootOptions.BootOrder, e.spec.BootOptions.BootOrder = order, order
}
