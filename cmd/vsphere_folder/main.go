// Command vsphere_folder is that module as a binary of its own.
package main

import (
	"plumb.vmware/internal/feature/folder"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(folder.Module(modules.Connect)) }
