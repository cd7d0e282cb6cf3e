// Command vsphere_vapp is that module as a binary of its own.
package main

import (
	"plumb.vmware/internal/feature/vapp"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(vapp.Module(modules.Connect)) }
