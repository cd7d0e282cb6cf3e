package vm

import (
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

// checkConfig refuses a configuration that no host would store.
func checkConfig(config *types.VirtualMachineConfigInfo) vim.Fault {
	hardware, isEFI := config.Hardware, config.Firmware == "efi"
	for _, rule := range []struct {
		property string
		holds    bool
	}{
		{"numCPUs", hardware.NumCPU > 0 && hardware.NumCPU <= maxCPUs},
		{"numCoresPerSocket", coresPerSocket(config) > 0 && hardware.NumCPU%coresPerSocket(config) == 0},
		{"memoryMB", hardware.MemoryMB%4 == 0},
		{"guestId", isGuestID(config.GuestId)},
		{"firmware", isEFI || config.Firmware == "bios"},
		{"bootOptions.efiSecureBootEnabled", isEFI || !vim.IsTrue(config.BootOptions.EfiSecureBootEnabled)},
		{"bootOptions.bootDelay", config.BootOptions.BootDelay >= 0},
		{"cpuAllocation", isValidAllocation(config.CpuAllocation)},
		{"memoryAllocation", isValidAllocation(config.MemoryAllocation)},
		{
			"memoryAllocation.reservation", vim.IsTrue(config.MemoryReservationLockedToMax) ||
				*config.MemoryAllocation.Reservation <= int64(hardware.MemoryMB),
		},
		{"swapPlacement", vim.IsOneOf[types.VirtualMachineConfigInfoSwapPlacementType](config.SwapPlacement)},
		{
			"migrateEncryption", config.MigrateEncryption == "" || // older servers lack both settings
				vim.IsOneOf[types.VirtualMachineConfigSpecEncryptedVMotionModes](config.MigrateEncryption),
		},
		{
			"ftEncryptionMode", config.FtEncryptionMode == "" ||
				vim.IsOneOf[types.VirtualMachineConfigSpecEncryptedFtModes](config.FtEncryptionMode),
		},
		{"tools.toolsUpgradePolicy", vim.IsOneOf[types.UpgradePolicy](config.Tools.ToolsUpgradePolicy)},
	} {
		if !rule.holds {
			return vim.InvalidArgument("configSpec." + rule.property)
		}
	}
	if len(machine.DevicesOf[*types.VirtualTPM](hardware.Device)) > 0 && (!isEFI ||
		HardwareNumber(config.Version) < 14) {
		return vim.Because(&types.InvalidVmConfig{Property: "firmware"},
			"A virtual TPM needs EFI firmware and hardware version 14 or later.")
	}
	return nil
}

func coresPerSocket(config *types.VirtualMachineConfigInfo) int32 {
	cores := int32(1)
	vim.Assign(&cores, config.Hardware.NumCoresPerSocket)
	return cores
}

func isValidAllocation(a *types.ResourceAllocationInfo) bool {
	return *a.Reservation >= 0 && (*a.Limit == -1 ||
		*a.Limit >= *a.Reservation) && vim.IsOneOf[types.SharesLevel](string(a.Shares.Level))
}

// coldSettings are the settings that change only while a VM is off.
func coldSettings(config *types.VirtualMachineConfigInfo) [13]any {
	return [...]any{
		vim.IsTrue(config.CpuHotAddEnabled), vim.IsTrue(config.CpuHotRemoveEnabled),
		vim.IsTrue(config.MemoryHotAddEnabled),
		coresPerSocket(config), vim.IsTrue(config.Hardware.AutoCoresPerSocket), config.Firmware, config.GuestId,
		config.Uuid,
		vim.IsTrue(config.BootOptions.EfiSecureBootEnabled), vim.IsTrue(config.NestedHVEnabled),
		vim.IsTrue(config.VPMCEnabled),
		vim.IsTrue(config.Flags.VbsEnabled), vim.IsTrue(config.Flags.VvtdEnabled),
	}
}

// checkLiveChange refuses what a running or suspended VM cannot take.
func checkLiveChange(v *machine.VM, next *types.VirtualMachineConfigInfo) vim.Fault {
	now := v.Config
	cpus, memory := next.Hardware.NumCPU-now.Hardware.NumCPU, int64(next.Hardware.MemoryMB-now.Hardware.MemoryMB)
	switch {
	case coldSettings(now) != coldSettings(next), !v.IsRunning() && (cpus != 0 || memory != 0):
		return v.Need(machine.PoweredOff)
	case cpus > 0 && !vim.IsTrue(now.CpuHotAddEnabled), cpus < 0 && !vim.IsTrue(now.CpuHotRemoveEnabled):
		return vim.Because(&types.CpuHotPlugNotSupported{}, "CPU hot plug is not supported for this virtual machine.")
	case memory < 0, memory > 0 && !vim.IsTrue(now.MemoryHotAddEnabled):
		return vim.Because(&types.MemoryHotPlugNotSupported{},
			"Memory hot plug is not supported for this virtual machine.")
	case memory > 0 && int64(next.Hardware.MemoryMB) > now.HotPlugMemoryLimit:
		return vim.Because(&types.MemoryHotPlugNotSupported{}, "The memory cannot grow beyond %d MB while the VM runs.",
			now.HotPlugMemoryLimit)
	case now.HotPlugMemoryIncrementSize > 0 && memory%now.HotPlugMemoryIncrementSize != 0:
		return vim.Because(&types.MemoryHotPlugNotSupported{}, "The memory grows in steps of %d MB while the VM runs.",
			now.HotPlugMemoryIncrementSize)
	}
	return nil
}

// setHotPlugLimits fixes, at power-on, how far memory can grow.
func setHotPlugLimits(config *types.VirtualMachineConfigInfo) {
	const lowMemoryMB = 3 << 10
	memory := int64(config.Hardware.MemoryMB)
	config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = memory, 0
	if vim.IsTrue(config.MemoryHotAddEnabled) {
		config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = 16*memory, 128
		if guestFamily(config.GuestId) == linuxFamily && memory < lowMemoryMB {
			config.HotPlugMemoryLimit = min(16*memory, lowMemoryMB)
		}
	}
}
