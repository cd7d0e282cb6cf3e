// Command esxi_vswitch is that module as a binary of its own.
package main

import (
	"plumb.vmware/internal/feature/network"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(network.SwitchModule(modules.Connect)) }
