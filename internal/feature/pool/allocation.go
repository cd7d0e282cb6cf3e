package pool

import (
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// Allocation is the CPU and memory of a resource pool or vApp, as a task gives it and as a result shows it.
type Allocation struct {
	CPUReservation *int64  `arg:"cpu_reservation" json:"cpu_reservation" min:"0" doc:"The CPU that it is guaranteed, in MHz. It starts as 0."`
	CPULimit       *int64  `arg:"cpu_limit" json:"cpu_limit" min:"-1" doc:"The most CPU that it may use, in MHz. It starts as -1, which is no limit."`
	CPUExpandable  *bool   `arg:"cpu_expandable_reservations" json:"cpu_expandable_reservations" doc:"Whether what it holds may reserve CPU from its parent too. It starts as true."`
	CPULevel       *string `arg:"cpu_shares" json:"cpu_shares" choices:"low,normal,high,custom" doc:"Its weight against its siblings when CPU is short. It starts as C(normal)."`
	CPUShares      *int32  `arg:"cpu_allocation_shares" json:"cpu_allocation_shares" min:"0" doc:"That weight as a number. Giving it makes I(cpu_shares) C(custom)."`
	MemReservation *int64  `arg:"mem_reservation" json:"mem_reservation" min:"0" doc:"The memory that it is guaranteed, in MB. It starts as 0."`
	MemLimit       *int64  `arg:"mem_limit" json:"mem_limit" min:"-1" doc:"The most memory that it may use, in MB. It starts as -1, which is no limit."`
	MemExpandable  *bool   `arg:"mem_expandable_reservations" json:"mem_expandable_reservations" doc:"Whether what it holds may reserve memory from its parent too. It starts as true."`
	MemLevel       *string `arg:"mem_shares" json:"mem_shares" choices:"low,normal,high,custom" doc:"Its weight against its siblings when memory is short. It starts as C(normal)."`
	MemShares      *int32  `arg:"mem_allocation_shares" json:"mem_allocation_shares" min:"0" doc:"That weight as a number. Giving it makes I(mem_shares) C(custom)."`
}

const custom = string(types.SharesLevelCustom)

// resource is the half of an Allocation that is about CPU, or about memory.
type resource struct {
	prefix             string
	reservation, limit *int64
	expandable         *bool
	level              *string
	shares             *int32
}

func (a *Allocation) cpu() resource {
	return resource{"cpu_", a.CPUReservation, a.CPULimit, a.CPUExpandable, a.CPULevel, a.CPUShares}
}

func (a *Allocation) memory() resource {
	return resource{"mem_", a.MemReservation, a.MemLimit, a.MemExpandable, a.MemLevel, a.MemShares}
}

// Validate implements modutil's hook.
func (a *Allocation) Validate(bad func(option, problem string)) {
	for _, r := range []resource{a.cpu(), a.memory()} {
		if r.shares != nil && core.Or(r.level, custom) != custom {
			bad(r.prefix+"allocation_shares", "counts only if "+r.prefix+"shares is custom: leave one of the two out")
		}
	}
}

// Default is the allocation of a new pool or vApp.
func Default() types.ResourceConfigSpec {
	with := func(normalShares int32) types.ResourceAllocationInfo {
		return types.ResourceAllocationInfo{
			Reservation: new(int64(0)), Limit: new(int64(-1)), ExpandableReservation: new(true),
			Shares: &types.SharesInfo{Level: types.SharesLevelNormal, Shares: normalShares},
		}
	}
	return types.ResourceConfigSpec{CpuAllocation: with(4000), MemoryAllocation: with(163840)}
}

// Initial returns the allocation to create something with, and how it differs from base.
func (a *Allocation) Initial(p *core.Plan, base types.ResourceConfigSpec) (types.ResourceConfigSpec, []core.Change) {
	spec, changes := a.over(p, base)
	for i := range changes {
		changes[i].Before = nil
	}
	return spec, changes
}

// Update plans the allocation of a pool or vApp that has held, and returns what it has afterwards.
func (a *Allocation) Update(p *core.Plan, pool site.Ref, held types.ResourceConfigSpec) types.ResourceConfigSpec {
	spec, changes := a.over(p, held)
	if len(changes) == 0 {
		return held
	}
	// The step repeats the settings that the task leaves alone, so it must not pass over someone else's edit.
	spec.ChangeVersion = held.ChangeVersion
	p.Do(allocateCall(pool, spec), changes...)
	return spec
}

func (a *Allocation) over(p *core.Plan, held types.ResourceConfigSpec) (types.ResourceConfigSpec, []core.Change) {
	var edit core.Edit
	spec := types.ResourceConfigSpec{
		CpuAllocation:    a.cpu().over(p, &edit, held.CpuAllocation),
		MemoryAllocation: a.memory().over(p, &edit, held.MemoryAllocation),
	}
	return spec, edit.Changes
}

func (r resource) over(p *core.Plan, edit *core.Edit, held types.ResourceAllocationInfo) types.ResourceAllocationInfo {
	reservation, limit := core.Or(held.Reservation, 0), core.Or(held.Limit, -1)
	expandable := core.Or(held.ExpandableReservation, true)
	core.Set(edit, r.prefix+"reservation", &reservation, r.reservation)
	core.Set(edit, r.prefix+"limit", &limit, r.limit)
	core.Set(edit, r.prefix+"expandable_reservations", &expandable, r.expandable)
	if limit >= 0 && limit < reservation {
		p.Refuse("%[1]slimit (%[2]d) would be below %[1]sreservation (%[3]d). "+
			"Raise the limit, or lower the reservation", r.prefix, limit, reservation)
	}
	shares := core.Or(held.Shares, types.SharesInfo{Level: types.SharesLevelNormal})
	if r.shares != nil {
		r.level = new(custom)
	}
	core.Set(edit, r.prefix+"shares", (*string)(&shares.Level), r.level)
	core.Set(edit, r.prefix+"allocation_shares", &shares.Shares, r.shares)
	return types.ResourceAllocationInfo{
		Reservation: &reservation, Limit: &limit, ExpandableReservation: &expandable, Shares: &shares,
	}
}

// Show is the allocation in a task's terms. It has a number of shares only where that is a setting.
func Show(held types.ResourceConfigSpec) Allocation {
	var a Allocation
	cpu, mem := held.CpuAllocation, held.MemoryAllocation
	a.CPUReservation, a.CPULimit, a.CPUExpandable = cpu.Reservation, cpu.Limit, cpu.ExpandableReservation
	a.MemReservation, a.MemLimit, a.MemExpandable = mem.Reservation, mem.Limit, mem.ExpandableReservation
	a.CPULevel, a.CPUShares = showShares(cpu.Shares)
	a.MemLevel, a.MemShares = showShares(mem.Shares)
	return a
}

func showShares(shares *types.SharesInfo) (level *string, number *int32) {
	if shares == nil {
		return nil, nil
	}
	if shares.Level == types.SharesLevelCustom {
		number = new(shares.Shares)
	}
	return new(string(shares.Level)), number
}
