package vmxspec

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/vmx"
)

// maxGuestInfo is the most that a guest can read from one key.
const maxGuestInfo = 64 << 10

// plainFields are the fields of a spec that are one key each, with the same value.
var plainFields = []struct{ field, key string }{
	{"Name", "displayName"},
	{"Annotation", "annotation"},
	{"NumCPUs", "numvcpus"},
	{"NumCoresPerSocket", "cpuid.coresPerSocket"},
	{"MemoryMB", "memSize"},
	{"CpuHotAddEnabled", "vcpu.hotadd"},
	{"CpuHotRemoveEnabled", "vcpu.hotremove"},
	{"MemoryHotAddEnabled", "mem.hotadd"},
	{"MemoryReservationLockedToMax", "sched.mem.pin"},
	{"NestedHVEnabled", "vhv.enable"},
	{"VPMCEnabled", "vpmc.enable"},
	{"MaxMksConnections", "RemoteDisplay.maxConnections"},
	{"Firmware", "firmware"},
	{"BootOptions.EfiSecureBootEnabled", "uefi.secureBoot.enabled"},
	{"Flags.VbsEnabled", "windows.vbs.enabled"},
	{"Flags.VvtdEnabled", "vvtd.enable"},
	{"CpuAllocation.Reservation", "sched.cpu.min"},
	{"MemoryAllocation.Reservation", "sched.mem.min"},
	{"MemoryAllocation.Reservation", "sched.mem.minSize"},
	{"MigrateEncryption", "migrate.encryptionMode"},
}

// hardwareKey matches keys that the API neither takes nor shows as advanced settings. Written to the
// file they would change the hardware behind the plan's back.
var hardwareKey = regexp.MustCompile(`^(?i)(\.encoding|config\.version|virtualHW\.version|displayName|annotation|guestOS|numvcpus|memSize|firmware|` +
	`uuid\.(bios|location)|vc\.uuid|(vcpu|mem)\.hot(add|remove)|vhv\.enable|vpmc\.enable|uefi\.secureBoot\.enabled|sched\.(cpu|mem)\.(min|max|shares)|` +
	`(ethernet|scsi|sata|nvme|ide)[\d:]+\.(present|fileName|deviceType|virtualDev|networkName|addressType|address|mode|sharedBus|startConnected))$`)

func (e *Edit) settings(spec types.VirtualMachineConfigSpec) {
	handled := []string{
		"ChangeVersion", "DeviceChange", "ExtraConfig", "GuestId", "BootOptions.BootOrder",
		"CpuAllocation.Limit", "CpuAllocation.Shares", "MemoryAllocation.Limit", "MemoryAllocation.Shares",
	}
	for _, plain := range plainFields {
		handled = append(handled, plain.field)
		if value, set := lookup(spec, plain.field); set {
			e.set(plain.key, format(value))
		}
	}
	e.review("the VM", review{handled: handled, partial: true}, e.config, spec)

	if spec.GuestId != "" {
		e.guest(spec.GuestId)
	}
	if spec.CpuAllocation != nil {
		e.set("sched.cpu.units", "mhz")
		e.allocation("sched.cpu.", spec.CpuAllocation)
	}
	if spec.MemoryAllocation != nil {
		e.allocation("sched.mem.", spec.MemoryAllocation)
	}
	if spec.MemoryMB != 0 || spec.MemoryReservationLockedToMax != nil {
		e.changes = append(e.changes, reserveLockedMemory)
	}
	if order := core.Copy(spec.BootOptions).BootOrder; len(order) > 0 {
		e.bootOrder(order)
	}
	for _, option := range spec.ExtraConfig {
		e.advanced(option.GetOptionValue())
	}
}

func format(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case bool:
		return boolean(value)
	}
	return fmt.Sprint(value)
}

func (e *Edit) allocation(prefix string, info *types.ResourceAllocationInfo) {
	switch {
	case info.Limit == nil:
	case *info.Limit < 0:
		e.set(prefix+"max", "")
	default:
		e.set(prefix+"max", strconv.FormatInt(*info.Limit, 10))
	}
	if info.Shares != nil {
		e.set(prefix+"shares", shares(info.Shares))
	}
}

// reserveLockedMemory does what the API does by itself.
func reserveLockedMemory(doc *vmx.Document) error {
	if !doc.True("sched.mem.pin") {
		return nil
	}
	if err := doc.Set("sched.mem.min", doc.Get("memSize")); err != nil {
		return err
	}
	return doc.Set("sched.mem.minSize", doc.Get("memSize"))
}

func (e *Edit) bootOrder(order []types.BaseVirtualMachineBootOptionsBootableDevice) {
	var kinds, disks []string
	for _, device := range order {
		switch device := device.(type) {
		case *types.VirtualMachineBootOptionsBootableCdromDevice:
			kinds = append(kinds, "cdrom")
		case *types.VirtualMachineBootOptionsBootableFloppyDevice:
			kinds = append(kinds, "floppy")
		case *types.VirtualMachineBootOptionsBootableEthernetDevice:
			kinds = append(kinds, e.slotOf(e.byKey(device.DeviceKey)))
		case *types.VirtualMachineBootOptionsBootableDiskDevice:
			disks = append(disks, e.slotOf(e.byKey(device.DeviceKey)))
			if !slices.Contains(kinds, "hdd") {
				kinds = append(kinds, "hdd")
			}
		}
	}
	// A list of only the base type is how the API says "no order".
	e.set("bios.bootOrder", strings.Join(kinds, ","))
	e.set("bios.hddOrder", strings.Join(disks, ","))
}

func (e *Edit) advanced(option *types.OptionValue) {
	value := format(option.Value)
	switch err := vmx.CheckKey(option.Key); {
	case err != nil:
		e.refuse("advanced setting %v", err)
	case hardwareKey.MatchString(option.Key):
		e.refuse("%s is no advanced setting, but part of the VM's hardware or identity: use the option for it", option.Key)
	case len(value) > maxGuestInfo && strings.HasPrefix(strings.ToLower(option.Key), "guestinfo."):
		e.refuse("%s has %d bytes, and a guest can read at most %d: shorten it", option.Key, len(value), maxGuestInfo)
	default:
		e.set(option.Key, value)
	}
}
