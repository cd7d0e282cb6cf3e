// Command esxi_snapshot is that module as a binary of its own.
package main

import (
	"plumb.vmware/internal/feature/snapshot"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(snapshot.Module(modules.Connect)) }
