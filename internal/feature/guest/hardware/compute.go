package hardware

import (
	"cmp"
	"fmt"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// freeCPULimit is the free licence's. The host only finds out at power-on.
const freeCPULimit = 8

// Compute is the hardware option.
type Compute struct {
	CPUs           *int32  `arg:"num_cpus" min:"1" max:"1024" doc:"Virtual CPUs; 1 for a blank VM. With CPU hot add on, more arrive live."`
	CoresPerSocket *int32  `arg:"num_cpu_cores_per_socket" min:"1" max:"1024" doc:"Must divide I(num_cpus)."`
	MemoryMB       *int32  `arg:"memory_mb" min:"4" max:"33554432" doc:"Memory, a multiple of 4; 1024 for a blank VM. With memory hot add on, more arrives live."`
	HotAddCPU      *bool   `arg:"hotadd_cpu" doc:"Allow adding CPUs live."`
	HotRemoveCPU   *bool   `arg:"hotremove_cpu" doc:"Allow removing CPUs live."`
	HotAddMemory   *bool   `arg:"hotadd_memory" doc:"Allow adding memory live."`
	CPULimit       *int64  `arg:"cpu_limit" min:"-1" doc:"In MHz; -1 for none."`
	CPUReservation *int64  `arg:"cpu_reservation" min:"0" doc:"In MHz."`
	CPULevel       string  `arg:"cpu_shares_level" choices:"low,normal,high,custom" doc:"The VM's weight when CPU is short."`
	CPUShares      *int32  `arg:"cpu_shares" min:"0" doc:"A custom weight."`
	MemLimit       *int64  `arg:"mem_limit" min:"-1" doc:"In MB; -1 for none."`
	MemReservation *int64  `arg:"mem_reservation" aliases:"memory_reservation" min:"0" doc:"In MB."`
	MemLevel       string  `arg:"mem_shares_level" choices:"low,normal,high,custom" doc:"The VM's weight when memory is short."`
	MemShares      *int32  `arg:"mem_shares" min:"0" doc:"A custom weight."`
	MemoryLock     *bool   `arg:"memory_reservation_lock" doc:"Always reserve all of the memory."`
	Firmware       string  `arg:"boot_firmware" choices:"bios,efi" doc:"A guest that was installed under one may not boot under the other."`
	SecureBoot     *bool   `arg:"secure_boot" doc:"Needs EFI."`
	NestedVirt     *bool   `arg:"nested_virt" doc:"Show hardware virtualization to the guest."`
	Counters       *bool   `arg:"vpmc_enabled" doc:"Show CPU performance counters to the guest."`
	IOMMU          *bool   `arg:"iommu" doc:"Show an IOMMU to the guest."`
	VBS            *bool   `arg:"virt_based_security" doc:"Needs EFI, I(secure_boot), I(nested_virt) and I(iommu), which a new VM gets with it."`
	MaxConnections *int32  `arg:"max_connections" min:"1" max:"40" doc:"Consoles that may be open at once."`
	SCSI           string  `arg:"scsi" choices:"buslogic,lsilogic,lsilogicsas,paravirtual" doc:"The type of SCSI controller 0, and of new ones, which are otherwise C(paravirtual). The guest must have the driver."`
	Version        Version `arg:"version" doc:"The hardware version, such as C(19), or C(latest). It never goes down."`
}

// Validate implements modutil's hook.
func (c *Compute) Validate(bad func(option, problem string)) {
	if core.Or(c.MemoryMB, 0)%4 != 0 {
		bad("memory_mb", "must be a multiple of 4")
	}
	if c.CPUShares != nil && cmp.Or(c.CPULevel, "custom") != "custom" {
		bad("cpu_shares", "needs cpu_shares_level to be custom")
	}
	if c.MemShares != nil && cmp.Or(c.MemLevel, "custom") != "custom" {
		bad("mem_shares", "needs mem_shares_level to be custom")
	}
}

func (e *editor) compute(want Compute) {
	if e.Fresh && core.Or(want.VBS, false) {
		want.Firmware = cmp.Or(want.Firmware, "efi")
		want.SecureBoot, want.NestedVirt, want.IOMMU = cmp.Or(want.SecureBoot, want.VBS), cmp.Or(want.NestedVirt, want.VBS), cmp.Or(want.IOMMU, want.VBS)
	}
	e.cpus(want)
	e.memory(want)
	config, spec := e.config, &e.spec
	setOptional(e, "hardware.hotadd_cpu", &config.CpuHotAddEnabled, &spec.CpuHotAddEnabled, false, want.HotAddCPU, off)
	setOptional(e, "hardware.hotremove_cpu", &config.CpuHotRemoveEnabled, &spec.CpuHotRemoveEnabled, false, want.HotRemoveCPU, off)
	setOptional(e, "hardware.hotadd_memory", &config.MemoryHotAddEnabled, &spec.MemoryHotAddEnabled, false, want.HotAddMemory, off)
	setOptional(e, "hardware.nested_virt", &config.NestedHVEnabled, &spec.NestedHVEnabled, false, want.NestedVirt, off)
	setOptional(e, "hardware.vpmc_enabled", &config.VPMCEnabled, &spec.VPMCEnabled, false, want.Counters, off)
	set(e, "hardware.max_connections", &config.MaxMksConnections, &spec.MaxMksConnections, want.MaxConnections, off)
	e.firmware(want)
}

func (e *editor) cpus(want Compute) {
	have := &e.config.Hardware
	count, cores := core.Or(want.CPUs, have.NumCPU), max(core.Or(have.NumCoresPerSocket, 1), 1)
	automatic := core.Or(have.AutoCoresPerSocket, false)
	if automatic {
		cores, have.NumCoresPerSocket = 1, new(int32(0)) // what the server reports then is no setting
	}
	if e.Fresh && want.CoresPerSocket == nil && count%cores != 0 {
		want.CoresPerSocket = new(int32(1))
	}
	cores = core.Or(want.CoresPerSocket, cores)
	if (want.CPUs != nil || want.CoresPerSocket != nil) && count%cores != 0 {
		e.Plan.Refuse("hardware.num_cpus: %d CPUs do not fill sockets of %d cores. Give a num_cpu_cores_per_socket that divides it", count, cores)
	}
	if e.Server.Free && count > freeCPULimit && (count != have.NumCPU || e.Fresh) {
		e.Plan.Refuse("hardware.num_cpus: the free licence cannot start a VM with more than %d CPUs. Ask for fewer", freeCPULimit)
	}
	hot := liveUnless(!core.Or(e.config.CpuHotAddEnabled, false), "CPU hot add is off")
	if count < have.NumCPU {
		hot = liveUnless(!core.Or(e.config.CpuHotRemoveEnabled, false), "CPU hot remove is off")
	}
	set(e, "hardware.num_cpus", &have.NumCPU, &e.spec.NumCPUs, want.CPUs, hot)
	if setOptional(e, "hardware.num_cpu_cores_per_socket", &have.NumCoresPerSocket, &e.spec.NumCoresPerSocket, 1, want.CoresPerSocket, off) {
		have.AutoCoresPerSocket = new(false)
	} else if automatic {
		have.NumCoresPerSocket = e.before.Config.Hardware.NumCoresPerSocket
	}
	e.allocation("hardware.cpu_", &e.config.CpuAllocation, &e.spec.CpuAllocation, want.CPULimit, want.CPUReservation, want.CPULevel, want.CPUShares)
}

func (e *editor) memory(want Compute) {
	have := &e.config.Hardware.MemoryMB
	size := int64(core.Or(want.MemoryMB, *have))
	var sent int32
	if set(e, "hardware.memory_mb", have, &sent, want.MemoryMB, e.memoryNeed(size)) {
		e.spec.MemoryMB = size
	}
	setOptional(e, "hardware.memory_reservation_lock", &e.config.MemoryReservationLockedToMax, &e.spec.MemoryReservationLockedToMax, false, want.MemoryLock, live)

	locked := core.Or(e.config.MemoryReservationLockedToMax, false)
	reserved := core.Or(want.MemReservation, core.Or(core.Copy(e.config.MemoryAllocation).Reservation, 0))
	switch {
	case locked && want.MemReservation != nil && reserved != size:
		e.Plan.Refuse("hardware.mem_reservation: all %d MB are reserved while memory_reservation_lock is on. Turn that off, or leave this out", size)
	case locked:
		want.MemReservation = nil
	case reserved > size && e.Fresh && want.MemReservation == nil:
		want.MemReservation = &size
	case reserved > size && (sent != 0 || want.MemReservation != nil):
		e.Plan.Refuse("hardware.mem_reservation: %d MB cannot be reserved of %d MB. Lower it", reserved, size)
	}
	e.allocation("hardware.mem_", &e.config.MemoryAllocation, &e.spec.MemoryAllocation, want.MemLimit, want.MemReservation, want.MemLevel, want.MemShares)
}

func (e *editor) memoryNeed(size int64) need {
	more, limit, increment := size-int64(e.config.Hardware.MemoryMB), e.config.HotPlugMemoryLimit, e.config.HotPlugMemoryIncrementSize
	switch {
	case more < 0:
		return "memory never shrinks live"
	case !core.Or(e.config.MemoryHotAddEnabled, false):
		return "memory hot add is off"
	case limit > 0 && size > limit:
		return need(fmt.Sprintf("hot add ends at %d MB", limit))
	case increment > 0 && more%increment != 0:
		return need(fmt.Sprintf("hot add goes in steps of %d MB", increment))
	}
	return live
}

func (e *editor) allocation(prefix string, field, inSpec **types.ResourceAllocationInfo, limit, reservation *int64, level string, weight *int32) {
	next, sent, before := core.Copy(*field), new(types.ResourceAllocationInfo), len(e.Changes)
	setOptional(e, prefix+"limit", &next.Limit, &sent.Limit, -1, limit, live)
	setOptional(e, prefix+"reservation", &next.Reservation, &sent.Reservation, 0, reservation, live)
	if shares := e.shares(prefix+"shares_level", prefix+"shares", next.Shares, level, weight); shares != nil {
		next.Shares, sent.Shares = shares, shares
	}
	if len(e.Changes) == before {
		return
	}
	if ceiling, floor := core.Or(next.Limit, -1), core.Or(next.Reservation, 0); ceiling >= 0 && ceiling < floor {
		e.Plan.Refuse("%slimit: %d is below the reservation of %d. Raise it, or use -1 for none", prefix, ceiling, floor)
	}
	*field, *inSpec = next, sent
}

// shares returns the new weight, or nil if there is no change. A number implies the level custom.
func (e *editor) shares(levelPath, weightPath string, have *types.SharesInfo, level string, weight *int32) *types.SharesInfo {
	next, before := core.Or(have, types.SharesInfo{Level: types.SharesLevelNormal}), len(e.Changes)
	if weight != nil {
		level = string(types.SharesLevelCustom)
	}
	set(e, levelPath, &next.Level, &next.Level, core.Given(types.SharesLevel(level)), live)
	set(e, weightPath, &next.Shares, &next.Shares, weight, live)
	if len(e.Changes) == before {
		return nil
	}
	return &next
}
