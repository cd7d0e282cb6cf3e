// Command esxi_guest is the module of that name, as a stand-alone binary.
package main

import (
	"plumb.vmware/internal/feature/guest"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(guest.Module(modules.Connect)) }
