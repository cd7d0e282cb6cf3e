// Command esxi_disk is the module of that name, as a stand-alone binary.
package main

import (
	"plumb.vmware/internal/feature/disk"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(disk.Module(modules.Connect)) }
