package hardware

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// A server lets a VM that is off ask for more than its host has, and only finds out at power-on.

// LargestVM asks a cluster's environment browser for the largest VM that a host can run, or without Host, any
// of the cluster's. The server lists all devices for it, so it is asked only for a VM that looks too large.
type LargestVM struct {
	core.Gives[Limits]
	core.Lasting
	Browser, Host site.Ref
}

// Limits are 0 where the server does not say.
type Limits struct{ CPUs, MemoryMB int32 }

// capacity is what a VM asks for, or what a host has.
type capacity struct{ cpus, memoryMB, reservedMHz, reservedMB int64 }

func demandOf(config *types.VirtualMachineConfigInfo) capacity {
	c := capacity{
		cpus: int64(config.Hardware.NumCPU), memoryMB: int64(config.Hardware.MemoryMB),
		reservedMHz: core.Or(core.Copy(config.CpuAllocation).Reservation, 0),
		reservedMB:  core.Or(core.Copy(config.MemoryAllocation).Reservation, 0),
	}
	if core.Or(config.MemoryReservationLockedToMax, false) {
		c.reservedMB = c.memoryMB
	}
	return c
}

// growth returns the VM's demand with only what this edit raises, so that a VM may keep what it has.
func (e *editor) growth(want Compute) capacity {
	before, after := demandOf(e.before.Config), demandOf(e.config)
	// A blank VM is created with the task's CPUs and memory.
	if e.Fresh && site.IsPlanned(e.vm.Ref) {
		if want.CPUs != nil {
			before.cpus = 1
		}
		if want.MemoryMB != nil {
			before.memoryMB = 0
		}
	}
	raised := func(before, after int64) int64 {
		if after > before {
			return after
		}
		return 0
	}
	return capacity{
		raised(before.cpus, after.cpus), raised(before.memoryMB, after.memoryMB),
		raised(before.reservedMHz, after.reservedMHz), raised(before.reservedMB, after.reservedMB),
	}
}

// capacityOf reports false while the host is unread, and for one that the account may not see.
func (e *editor) capacityOf(host site.Ref) (capacity, bool) {
	system, _ := core.Ask(e.Facts, site.Object[mo.HostSystem]{Ref: host, Properties: "summary.hardware", Partial: true})
	h := core.Copy(system).Summary.Hardware
	if h == nil {
		return capacity{}, false
	}
	memoryMB := h.MemorySize >> 20
	return capacity{int64(h.NumCpuThreads), memoryMB, int64(h.CpuMhz) * int64(h.NumCpuCores), memoryMB}, true
}

// checkCapacity refuses more than any host that may run the VM has.
func (e *editor) checkCapacity(want Compute) {
	asked := e.growth(want)
	if asked == (capacity{}) {
		return
	}
	has, known := e.capacityOf(e.vm.Host())
	cluster := e.vm.Near.Above(e.vm.Host(), site.Cluster)
	if !known || cluster == nil {
		return
	}
	where, host := e.vm.Near.Get(e.vm.Host()), e.vm.Host()
	if cluster.Automatic {
		where, host = cluster, site.Ref{}
	}
	if asked.cpus > has.cpus || asked.memoryMB > has.memoryMB {
		limits, _ := core.Ask(e.Facts, LargestVM{Browser: cluster.Browser, Host: host})
		e.refuseAbove("num_cpus", asked.cpus, int64(limits.CPUs), "CPUs", where)
		e.refuseAbove("memory_mb", asked.memoryMB, int64(limits.MemoryMB), "MB", where)
	}
	if cluster.Automatic && (asked.reservedMHz > has.reservedMHz || asked.reservedMB > has.reservedMB) {
		has = e.largestHost(cluster)
	}
	e.refuseAbove("cpu_reservation", asked.reservedMHz, has.reservedMHz, "MHz", where)
	if core.Or(e.config.MemoryReservationLockedToMax, false) {
		e.refuseAbove("memory_reservation_lock", asked.reservedMB, has.reservedMB, "MB", where)
	} else {
		e.refuseAbove("mem_reservation", asked.reservedMB, has.reservedMB, "MB", where)
	}
}

// largestHost returns the most that any one host of a cluster has of each, or nothing if one is unknown.
func (e *editor) largestHost(cluster *site.Entity) capacity {
	s, known := e.site()
	if !known {
		return capacity{}
	}
	var mhz, mb []int64
	for _, host := range s.All(cluster, site.Host) {
		has, _ := e.capacityOf(host.Ref)
		mhz, mb = append(mhz, has.reservedMHz), append(mb, has.reservedMB)
	}
	if len(mb) == 0 || slices.Contains(mb, 0) {
		return capacity{}
	}
	return capacity{reservedMHz: slices.Max(mhz), reservedMB: slices.Max(mb)}
}

func (e *editor) refuseAbove(option string, asked, limit int64, unit string, where *site.Entity) {
	if limit > 0 && asked > limit {
		e.Plan.Refuse("hardware.%s: %s can give one VM %d %s at most, and this asks for %d. Ask for less",
			option, where, limit, unit, asked)
	}
}
