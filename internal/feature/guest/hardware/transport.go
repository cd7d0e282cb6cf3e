package hardware

import (
	"slices"

	"plumb.vmware/internal/site"
)

// The ways in which vSphere hands a guest its OVF environment, which holds its vApp properties.
const (
	GuestInfoTransport = "com.vmware.guestInfo"
	ISOTransport       = "iso"
)

// HasTransport reports whether a list names a transport that vSphere has.
func HasTransport(transports []string) bool {
	return slices.Contains(transports, GuestInfoTransport) || slices.Contains(transports, ISOTransport)
}

// GetsEnvironment reports whether vCenter has a way to hand a VM's guest the OVF environment.
func GetsEnvironment(vm *site.VM) bool {
	if vm.Config.VAppConfig == nil {
		return false
	}
	transports := vm.Config.VAppConfig.GetVmConfigInfo().OvfEnvironmentTransport
	hasEmptyDrive := slices.ContainsFunc(DrivesOf(vm), func(d Drive) bool { return d.Type != "iso" })
	return slices.Contains(transports, GuestInfoTransport) || slices.Contains(transports, ISOTransport) && hasEmptyDrive
}
