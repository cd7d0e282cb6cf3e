package lab

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

// checkConfig refuses a configuration that no host would store.
func checkConfig(config *types.VirtualMachineConfigInfo) fault {
	hardware, isEFI := config.Hardware, config.Firmware == "efi"
	for _, rule := range []struct {
		property string
		holds    bool
	}{
		{"numCPUs", hardware.NumCPU > 0 && hardware.NumCPU <= maxCPUs},
		{"numCoresPerSocket", coresPerSocket(config) > 0 && hardware.NumCPU%coresPerSocket(config) == 0},
		{"memoryMB", hardware.MemoryMB%4 == 0},
		{"guestId", guestIDs[config.GuestId]},
		{"firmware", isEFI || config.Firmware == "bios"},
		{"bootOptions.efiSecureBootEnabled", isEFI || !isTrue(config.BootOptions.EfiSecureBootEnabled)},
		{"bootOptions.bootDelay", config.BootOptions.BootDelay >= 0},
		{"cpuAllocation", isValidAllocation(config.CpuAllocation)},
		{"memoryAllocation", isValidAllocation(config.MemoryAllocation)},
		{"memoryAllocation.reservation", isTrue(config.MemoryReservationLockedToMax) || *config.MemoryAllocation.Reservation <= int64(hardware.MemoryMB)},
		{"swapPlacement", isOneOf[types.VirtualMachineConfigInfoSwapPlacementType](config.SwapPlacement)},
		{"migrateEncryption", isOneOf[types.VirtualMachineConfigSpecEncryptedVMotionModes](config.MigrateEncryption)},
		{"ftEncryptionMode", isOneOf[types.VirtualMachineConfigSpecEncryptedFtModes](config.FtEncryptionMode)},
		{"tools.toolsUpgradePolicy", isOneOf[types.UpgradePolicy](config.Tools.ToolsUpgradePolicy)},
	} {
		if !rule.holds {
			return invalidArgument("configSpec." + rule.property)
		}
	}
	if len(devicesOf[*types.VirtualTPM](hardware.Device)) > 0 && (!isEFI || hardwareNumber(config.Version) < 14) {
		return because(&types.InvalidVmConfig{Property: "firmware"}, "A virtual TPM needs EFI firmware and hardware version 14 or later.")
	}
	return nil
}

func isOneOf[Enum interface{ Strings() []string }](value string) bool {
	var enum Enum
	return slices.Contains(enum.Strings(), value)
}

func coresPerSocket(config *types.VirtualMachineConfigInfo) int32 {
	cores := int32(1)
	assign(&cores, config.Hardware.NumCoresPerSocket)
	return cores
}

func isValidAllocation(a *types.ResourceAllocationInfo) bool {
	return *a.Reservation >= 0 && (*a.Limit == -1 || *a.Limit >= *a.Reservation) && isOneOf[types.SharesLevel](string(a.Shares.Level))
}

// coldSettings are the settings that change only while a VM is off.
func coldSettings(config *types.VirtualMachineConfigInfo) [13]any {
	return [...]any{
		isTrue(config.CpuHotAddEnabled), isTrue(config.CpuHotRemoveEnabled), isTrue(config.MemoryHotAddEnabled),
		coresPerSocket(config), isTrue(config.Hardware.AutoCoresPerSocket), config.Firmware, config.GuestId, config.Uuid,
		isTrue(config.BootOptions.EfiSecureBootEnabled), isTrue(config.NestedHVEnabled), isTrue(config.VPMCEnabled),
		isTrue(config.Flags.VbsEnabled), isTrue(config.Flags.VvtdEnabled),
	}
}

// checkLiveChange refuses what a running or suspended VM cannot take.
func checkLiveChange(v *vm, next *types.VirtualMachineConfigInfo) fault {
	now := v.Config
	cpus, memory := next.Hardware.NumCPU-now.Hardware.NumCPU, int64(next.Hardware.MemoryMB-now.Hardware.MemoryMB)
	switch {
	case coldSettings(now) != coldSettings(next), !v.isRunning() && (cpus != 0 || memory != 0):
		return v.need(poweredOff)
	case cpus > 0 && !isTrue(now.CpuHotAddEnabled), cpus < 0 && !isTrue(now.CpuHotRemoveEnabled):
		return because(&types.CpuHotPlugNotSupported{}, "CPU hot plug is not supported for this virtual machine.")
	case memory < 0, memory > 0 && !isTrue(now.MemoryHotAddEnabled):
		return because(&types.MemoryHotPlugNotSupported{}, "Memory hot plug is not supported for this virtual machine.")
	case memory > 0 && int64(next.Hardware.MemoryMB) > now.HotPlugMemoryLimit:
		return because(&types.MemoryHotPlugNotSupported{}, "The memory cannot grow beyond %d MB while the VM runs.", now.HotPlugMemoryLimit)
	case now.HotPlugMemoryIncrementSize > 0 && memory%now.HotPlugMemoryIncrementSize != 0:
		return because(&types.MemoryHotPlugNotSupported{}, "The memory grows in steps of %d MB while the VM runs.", now.HotPlugMemoryIncrementSize)
	}
	return nil
}

// setHotPlugLimits fixes, at power-on, how far memory can grow.
func setHotPlugLimits(config *types.VirtualMachineConfigInfo) {
	const lowMemoryMB = 3 << 10
	memory := int64(config.Hardware.MemoryMB)
	config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = memory, 0
	if isTrue(config.MemoryHotAddEnabled) {
		config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = 16*memory, 128
		if guestFamily(config.GuestId) == linuxFamily && memory < lowMemoryMB {
			config.HotPlugMemoryLimit = min(16*memory, lowMemoryMB)
		}
	}
}
