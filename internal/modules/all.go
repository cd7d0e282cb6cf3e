// Package modules declares the collection's modules.
package modules

import "plumb.vmware/internal/modutil"

// All returns every module of the collection.
func All() []modutil.Module {
	return []modutil.Module{
		Guest(),
		GuestInfo(),
		Fleet(),
		Disk(),
		ResourcePool(),
		Folder(),
		VApp(),
		PortGroup(),
		VSwitch(),
		Snapshot(),
		File(),
	}
}
