// Command vsphere_file is that module as a binary of its own.
package main

import (
	"plumb.vmware/internal/feature/file"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(file.Module(modules.Connect)) }
