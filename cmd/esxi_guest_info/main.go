// Command esxi_guest_info is the module of that name, as a stand-alone binary.
package main

import (
	"plumb.vmware/internal/feature/guestinfo"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(guestinfo.Module(modules.Connect)) }
