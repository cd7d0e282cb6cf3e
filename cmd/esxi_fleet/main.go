// Command esxi_fleet is the module of that name, as a stand-alone binary.
package main

import (
	"plumb.vmware/internal/feature/fleet"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(fleet.Module(modules.Connect)) }
