// Command esxi_resource_pool is that module as a binary of its own.
package main

import (
	"plumb.vmware/internal/feature/pool"
	"plumb.vmware/internal/modules"
	"plumb.vmware/internal/modutil"
)

func main() { modutil.Main(pool.Module(modules.Connect)) }
