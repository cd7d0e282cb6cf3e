package site

import (
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

// bootLimit is how long after power-on a guest whose Tools does not run counts as still booting.
const bootLimit = 10 * time.Minute

// HasTools reports whether the server knows that VMware Tools is installed, running or not.
func (vm *VM) HasTools() bool {
	status := types.VirtualMachineToolsVersionStatus(vm.Guest.ToolsVersionStatus2)
	seen := status != "" && status != types.VirtualMachineToolsVersionStatusGuestToolsNotInstalled
	return seen || core.Copy(vm.Config.Tools).ToolsVersion != 0
}

// Booting reports whether a running guest has Tools, and is on its way up or down.
// It goes by uptime, since the controller's clock may differ from the server's.
func (vm *VM) Booting(f *core.Facts) bool {
	switch state := types.VirtualMachineGuestState(vm.Guest.GuestState); {
	case !vm.Running() || !vm.HasTools():
		return false
	case state == types.VirtualMachineGuestStateShuttingDown || state == types.VirtualMachineGuestStateResetting:
		return true
	}
	now, _ := Read[mo.VirtualMachine](f, vm.Ref, "summary.quickStats.uptimeSeconds")
	return time.Duration(core.Copy(now).Summary.QuickStats.UptimeSeconds)*time.Second < bootLimit
}

// AwaitTools returns the job's next wait for Tools, and false if the last one in this boot was in vain.
func (vm *VM) AwaitTools(f *core.Facts, timeout time.Duration) (wait step.AwaitTools, worthIt bool) {
	wait, worthIt = step.AwaitTools{VM: vm.Target(), Boot: vm.Boot(), Timeout: timeout}, true
	for _, done := range f.Done {
		if earlier, ok := done.Step.(step.AwaitTools); ok {
			wait.Earlier++
			worthIt = !done.TimedOut || earlier.Boot != wait.Boot
		}
	}
	return wait, worthIt
}
