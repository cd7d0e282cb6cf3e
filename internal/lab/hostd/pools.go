package hostd

import (
	"path"

	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/printout"
)

// poolsXML is hostd's own list of pools, in /etc/vmware/hostd/pools.xml.
func poolsXML(l *kernel.Lab) string {
	defer l.Lock()()
	var pools []printout.Pool
	var visit func(pool *mo.ResourcePool, place string)
	visit = func(pool *mo.ResourcePool, place string) {
		entry := printout.Pool{Name: pool.Name, ID: pool.Self.Value, Path: place}
		for _, member := range pool.Vm {
			entry.VMs = append(entry.VMs, member.Value)
		}
		pools = append(pools, entry)
		for _, child := range pool.ResourcePool {
			visit(l.Pool(child), path.Join(place, child.Value))
		}
	}
	visit(l.Pool(*l.Compute.ResourcePool), "host/user")
	return printout.Pools(pools)
}
