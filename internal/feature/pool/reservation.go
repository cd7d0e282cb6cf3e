package pool

import (
	"math"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// Tree is the pools and vApps of a cluster, with what each reserves. It goes by their settings and not by the
// server's figures of use, which are cached. So it leaves out what running VMs reserve, and never refuses what fits.
type Tree struct {
	Facts *core.Facts
	// Site has each pool where the plan has put it so far.
	Site *site.Site
	// Planned holds the allocations that the plan has changed so far.
	Planned map[site.Ref]types.ResourceConfigSpec
}

// reservable is CPU or memory.
type reservable struct {
	prefix, unit string
	of           func(types.ResourceConfigSpec) types.ResourceAllocationInfo
}

var reservables = []reservable{
	{"cpu_", "MHz", func(s types.ResourceConfigSpec) types.ResourceAllocationInfo { return s.CpuAllocation }},
	{"mem_", "MB", func(s types.ResourceConfigSpec) types.ResourceAllocationInfo { return s.MemoryAllocation }},
}

const unlimited = math.MaxInt64

// CheckReservations refuses to take a pool or vApp from one allocation to another if its parent cannot give that
// much, or if it would have less than the pools in it reserve. One that is new in its parent had the Default.
func (t Tree) CheckReservations(p *core.Plan, pool site.Ref, before, after types.ResourceConfigSpec) {
	parent := t.Site.Get(t.Site.Get(pool).Parent)
	for _, r := range reservables {
		wanted := core.Or(r.of(after).Reservation, 0)
		if parent != nil && wanted > core.Or(r.of(before).Reservation, 0) {
			if left := t.unreserved(r, parent, pool); wanted > left {
				p.Refuse("%sreservation: %s would reserve %d %s, and %s has only %d left to give. "+
					"Lower it, or make room there",
					r.prefix, t.Site.Get(pool), wanted, r.unit, t.Site.Path(parent.Ref), max(left, 0))
			}
		}
		if most := ceiling(r.of(after)); most < ceiling(r.of(before)) {
			if reserved := t.reservedIn(r, pool, site.Ref{}); reserved > most {
				p.Refuse("%[1]sreservation, %[1]slimit and %[1]sexpandable_reservations would leave it %d %s, "+
					"and the pools in it reserve %d. Lower theirs first", r.prefix, most, r.unit, reserved)
			}
		}
	}
}

// ceiling is the most that a pool's own settings let it give.
func ceiling(a types.ResourceAllocationInfo) int64 {
	switch {
	case !core.Or(a.ExpandableReservation, true):
		return core.Or(a.Reservation, 0)
	case core.Or(a.Limit, -1) >= 0:
		return *a.Limit
	}
	return unlimited
}

// unreserved is how much a pool can give to one child. A root pool's limit is all that its hosts have.
func (t Tree) unreserved(r reservable, pool *site.Entity, child site.Ref) int64 {
	own := r.of(t.allocation(pool.Ref))
	most := ceiling(own)
	parent := t.Site.Get(pool.Parent)
	if core.Or(own.ExpandableReservation, true) && parent != nil && isPool(parent) {
		most = min(most, max(t.unreserved(r, parent, pool.Ref), core.Or(own.Reservation, 0)))
	}
	return most - t.reservedIn(r, pool.Ref, child)
}

func (t Tree) reservedIn(r reservable, pool, except site.Ref) (total int64) {
	for _, child := range t.Site.Children(pool) {
		if child.Ref != except {
			total += core.Or(r.of(t.allocation(child.Ref)).Reservation, 0)
		}
	}
	return total
}

// allocation is empty, and so sets no bounds, where the account may not read it.
func (t Tree) allocation(pool site.Ref) types.ResourceConfigSpec {
	if planned, ok := t.Planned[pool]; ok {
		return planned
	}
	read, _ := core.Ask(t.Facts, site.Object[mo.ResourcePool]{Ref: pool, Properties: "config", Partial: true})
	return core.Copy(read).Config
}

func isPool(e *site.Entity) bool { return e.Kind() == site.Pool || e.Kind() == site.VApp }
