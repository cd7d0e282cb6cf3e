package resourcepool

import (
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// poolResource is CPU in MHz, or memory in MB.
type poolResource struct {
	property     string
	normalShares int32
	of           func(*types.ResourceConfigSpec) *types.ResourceAllocationInfo
	capacity     func(*types.HostHardwareSummary) int64
	shortage     func(free, asked int64) vim.Fault
}

var poolResources = []poolResource{{
	"spec.cpuAllocation", 4000,
	func(s *types.ResourceConfigSpec) *types.ResourceAllocationInfo { return &s.CpuAllocation },
	func(h *types.HostHardwareSummary) int64 { return int64(h.CpuMhz) * int64(h.NumCpuCores) },
	func(free, asked int64) vim.Fault {
		return &types.InsufficientCpuResourcesFault{Unreserved: free, Requested: asked}
	},
}, {
	"spec.memoryAllocation", 163840,
	func(s *types.ResourceConfigSpec) *types.ResourceAllocationInfo { return &s.MemoryAllocation },
	func(h *types.HostHardwareSummary) int64 { return h.MemorySize >> 20 },
	func(free, asked int64) vim.Fault {
		return &types.InsufficientMemoryResourcesFault{Unreserved: free << 20, Requested: asked << 20}
	},
}}

// allocate returns a pool's configuration with spec laid over it. A new pool needs every field.
func allocate(
	l *kernel.Lab, pool, parent *mo.ResourcePool, spec types.ResourceConfigSpec,
) (types.ResourceConfigSpec, vim.Fault) {
	config := vim.Clone(pool.Config)
	if spec.ChangeVersion != "" && spec.ChangeVersion != config.ChangeVersion && config.Entity != nil {
		return config, &types.ConcurrentAccess{}
	}
	for _, resource := range poolResources {
		a := resource.of(&config)
		vim.Overlay(a, resource.of(&spec))
		if a.Reservation == nil || a.Limit == nil || a.ExpandableReservation == nil || a.Shares == nil ||
			a.OverheadLimit != nil {
			return config, vim.InvalidArgument(resource.property)
		}
		shares, known := map[types.SharesLevel]int32{
			"low": resource.normalShares / 2, "normal": resource.normalShares, "high": resource.normalShares * 2,
			"custom": a.Shares.Shares,
		}[a.Shares.Level]
		if !known || shares < 0 || *a.Reservation < 0 || *a.Limit != -1 && *a.Limit < *a.Reservation {
			return config, vim.InvalidArgument(resource.property)
		}
		a.Shares.Shares = shares
		if free := unreserved(l, resource, parent, pool.Self); *a.Reservation > free {
			return config, vim.Because(resource.shortage(free, *a.Reservation),
				"The parent resource pool has too little left to reserve.")
		}
		most := *a.Limit
		if !*a.ExpandableReservation {
			most = *a.Reservation
		}
		if held := reservedBy(l, resource, pool.ResourcePool); most >= 0 && held > most {
			return config, vim.Because(resource.shortage(most, held), "The pool's children reserve more than that.")
		}
	}
	config.ChangeVersion = vim.NewUUID()
	return config, nil
}

// unreserved is how much of a resource pool can give to one child, beside its other child pools.
func unreserved(l *kernel.Lab, resource poolResource, pool *mo.ResourcePool, child vim.Ref) (free int64) {
	own := resource.of(&pool.Config)
	switch parent := l.ParentPool(pool); {
	case parent == nil:
		free = capacityOf(l, resource, pool)
	case !*own.ExpandableReservation:
		free = *own.Reservation
	default:
		free = unreserved(l, resource, parent, pool.Self)
		if *own.Limit >= 0 {
			free = min(free, *own.Limit)
		}
	}
	return free - reservedBy(l, resource, vim.Without(pool.ResourcePool, child))
}

func reservedBy(l *kernel.Lab, resource poolResource, pools []vim.Ref) (total int64) {
	for _, pool := range pools {
		total += *resource.of(&l.Pool(pool).Config).Reservation
	}
	return total
}

// capacityOf is what a root pool has to give: its reservation if it was stored with one, or else all of its hosts.
func capacityOf(l *kernel.Lab, resource poolResource, root *mo.ResourcePool) (total int64) {
	if stored := vim.OrZero(resource.of(&root.Config).Reservation); stored > 0 {
		return stored
	}
	for _, host := range l.ComputeResource(root.Owner).Host {
		total += resource.capacity(kernel.Get[*mo.HostSystem](l, host).Summary.Hardware)
	}
	return total
}

// shownConfig gives a root pool its capacity as both reservation and limit, as recordings of vCenter and ESXi have it.
func shownConfig(c *kernel.Call, pool *mo.ResourcePool) any {
	config := vim.Clone(pool.Config)
	if c.ParentPool(pool) != nil {
		return config
	}
	for _, resource := range poolResources {
		a, capacity := resource.of(&config), capacityOf(c.Lab, resource, pool)
		a.Reservation, a.Limit = &capacity, &capacity
	}
	return config
}
