package vm

import (
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
)

// DefaultConfig is the configuration of a VM for which nothing has been specified.
func DefaultConfig(name string) *types.VirtualMachineConfigInfo { return newConfig(name) }

// AddRecorded puts a VM into the inventory, unchecked, powered off and with no files. With no config, it is invalid.
func AddRecorded(
	l *kernel.Lab, name string, vmx storage.File, config *types.VirtualMachineConfigInfo, at Placement,
) *machine.VM {
	return addVM(l, name, vmx, config, at)
}
