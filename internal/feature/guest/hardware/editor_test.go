package hardware

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

var (
	testCluster = site.Ref{Type: "ClusterComputeResource", Value: "c"}
	smallHost   = site.Ref{Type: "HostSystem", Value: "small"}
	largeHost   = site.Ref{Type: "HostSystem", Value: "large"}
)

// setup is a VM with 2 CPUs, 1024 MB and a card, on the smaller of a cluster's two hosts.
type setup struct {
	Context
	vm *site.VM
}

func newSetup(tweaks ...func(*setup)) *setup {
	near := site.New(
		&site.Entity{Ref: testCluster, Name: "c"},
		&site.Entity{Ref: smallHost, Name: "small", Parent: testCluster},
		&site.Entity{Ref: largeHost, Name: "large", Parent: testCluster})
	config := &types.VirtualMachineConfigInfo{GuestId: "ubuntu64Guest", Version: "vmx-19", Firmware: "bios"}
	config.Hardware = types.VirtualHardware{
		NumCPU: 2, MemoryMB: 1024, Device: append(BuiltIn(), NewCard("vmxnet3", 0).Device),
	}
	s := &setup{vm: &site.VM{Ref: site.Ref{Type: "VirtualMachine", Value: "1"}, Config: config, Near: near}}
	s.vm.Runtime.Host, s.vm.Runtime.PowerState = &smallHost, types.VirtualMachinePowerStatePoweredOff
	s.Facts, s.Server.VCenter, s.Server.Content.About.ApiVersion = new(core.Facts), true, "8.0.3.0"
	core.Tell(s.Facts, site.Settled{}, near)
	s.tellHost(smallHost, &types.HostHardwareSummary{
		NumCpuCores: 4, NumCpuThreads: 8, CpuMhz: 2000, MemorySize: 16 << 30,
	})
	s.tellHost(largeHost, &types.HostHardwareSummary{
		NumCpuCores: 16, NumCpuThreads: 32, CpuMhz: 2000, MemorySize: 64 << 30,
	})
	core.Tell(s.Facts, LargestVM{Host: smallHost}, Limits{CPUs: 8, MemoryMB: 1 << 20})
	core.Tell(s.Facts, LargestVM{}, Limits{CPUs: 32, MemoryMB: 1 << 20})
	for _, tweak := range tweaks {
		tweak(s)
	}
	return s
}

func (s *setup) tellHost(host site.Ref, hardware *types.HostHardwareSummary) {
	query := site.Object[mo.HostSystem]{Ref: host, Properties: "summary.hardware", Partial: true}
	core.Tell(s.Facts, query, &mo.HostSystem{Summary: types.HostListSummary{Hardware: hardware}})
}

type tweaks = []func(*setup)

func running(s *setup)    { s.vm.Runtime.PowerState = types.VirtualMachinePowerStatePoweredOn }
func overSSH(s *setup)    { s.Server.VCenter, s.Server.Shell = false, true }
func withDRS(s *setup)    { s.vm.Near.Get(testCluster).Automatic = true }
func hiddenHost(s *setup) { s.tellHost(smallHost, nil) }
func creating(s *setup)   { s.Fresh, s.vm.Ref = true, site.PlannedRef("VirtualMachine", "web") }
func hotAdd(s *setup) {
	s.vm.Config.CpuHotAddEnabled, s.vm.Config.MemoryHotAddEnabled = new(true), new(true)
	s.vm.Config.HotPlugMemoryLimit, s.vm.Config.HotPlugMemoryIncrementSize = 3072, 128
}

func api(version string) func(*setup) {
	return func(s *setup) { s.Server.Content.About.ApiVersion = version }
}

func shape(cpus, cores int32) func(*setup) {
	return func(s *setup) { s.vm.Config.Hardware.NumCPU, s.vm.Config.Hardware.NumCoresPerSocket = cpus, &cores }
}

type outcome struct {
	*core.Plan
	vm   *site.VM
	cold []string
	spec types.VirtualMachineConfigSpec // of the first reconfiguration
}

func (s *setup) edit(o *Options) outcome {
	s.Plan = new(core.Plan)
	got := outcome{Plan: s.Plan}
	got.vm, got.cold = o.Edit(s.Context, s.vm)
	if len(got.Actions) > 0 {
		got.spec = got.Actions[0].Step.(step.Reconfigure).Spec
	}
	return got
}

func compute(c Compute) Options { return Options{Hardware: c} }

func setting(key, value string) Options { return Options{Settings: Pairs{{key, new(Scalar(value))}}} }

func i32(n int32) *int32 { return &n }
func i64(n int64) *int64 { return &n }

func TestChanges(t *testing.T) {
	for name, c := range map[string]struct {
		given         tweaks
		task          Options
		changes, cold string
	}{
		"nothing asked": {},
		"what it has or defaults to": {task: Options{
			GuestID: "UBUNTU64guest", Encryption: Encryption{"opportunistic", "opportunistic"},
			Hardware: Compute{CPUs: i32(2), HotAddCPU: new(false), CPULimit: i64(-1), MaxConnections: i32(40)},
		}},
		"in the order of the diff": {
			task: compute(Compute{
				CPUs: i32(4), MemoryMB: i32(2048), HotAddCPU: new(true), CPULimit: i64(900), MemShares: i32(7),
				Firmware: "efi", NestedVirt: new(true), MaxConnections: i32(2),
			}),
			changes: "num_cpus 2>4, cpu_limit -1>900, memory_mb 1024>2048, mem_shares_level normal>custom, " +
				"mem_shares 0>7, hotadd_cpu false>true, nested_virt false>true, max_connections 40>2, " +
				"boot_firmware bios>efi",
		},
		"hot add": {
			given: tweaks{running, hotAdd}, task: compute(Compute{CPUs: i32(4), MemoryMB: i32(2048)}),
			changes: "num_cpus 2>4, memory_mb 1024>2048",
		},
		"hot add is off": {
			given: tweaks{running}, task: compute(Compute{CPUs: i32(4)}),
			changes: "num_cpus 2>4", cold: "num_cpus (CPU hot add is off)",
		},
		"past the end of hot add": {
			given: tweaks{running, hotAdd}, task: compute(Compute{MemoryMB: i32(4096)}),
			changes: "memory_mb 1024>4096", cold: "memory_mb (hot add ends at 3072 MB)",
		},
		"live, but not over SSH": {
			given: tweaks{running, overSSH}, task: Options{Annotation: new("a\r\nb")},
			changes: "annotation >a\nb", cold: "annotation (over SSH this is an edit of the .vmx file)",
		},
		"a new VM gets what VBS needs": {
			given: tweaks{creating}, task: compute(Compute{VBS: new(true)}),
			changes: "nested_virt false>true, boot_firmware bios>efi, secure_boot false>true, iommu false>true, " +
				"virt_based_security false>true",
		},
		"a clone's sockets give way": {
			given: tweaks{creating, shape(2, 2)}, task: compute(Compute{CPUs: i32(3)}),
			changes: "num_cpus 2>3, num_cpu_cores_per_socket 2>1",
		},
		"a key that is a property": {
			given: tweaks{running}, task: setting("LOGGING", "0"),
			changes: "advanced_settings[LOGGING] TRUE>FALSE", cold: "advanced_settings[LOGGING]",
		},
		"wake-on-LAN": {
			given: tweaks{running}, task: Options{NICs: NICs{{WakeOnLAN: new(true)}}},
			changes: "networks[0].wake_on_lan false>true", cold: "networks[0].wake_on_lan",
		},
		"a drive with its controller, then the boot order": {
			task: Options{CDROMs: []CDROM{{ControllerType: "sata"}}, BootOrder: []string{"cdrom"}},
			changes: "disk[sata0].controller_type <nil>>sata, cdrom[sata0:0].state absent>present, " +
				"cdrom[sata0:0].type <nil>>client, boot_order []>[cdrom]",
		},
		"the first version that has it": {
			given: tweaks{api("7.0.2.0")}, task: Options{Encryption: Encryption{FaultTolerance: "required"}},
			changes: "encryption.encrypted_ft opportunistic>required",
		},
		"DRS has a larger host": {
			given: tweaks{withDRS}, task: compute(Compute{CPUs: i32(32), CPUReservation: i64(32000)}),
			changes: "num_cpus 2>32, cpu_reservation 0>32000",
		},
		"the host is hidden": {
			given: tweaks{hiddenHost}, task: compute(Compute{CPUs: i32(512)}), changes: "num_cpus 2>512",
		},
		"the server names no limit": {
			given: tweaks{func(s *setup) { core.Tell(s.Facts, LargestVM{Host: smallHost}, Limits{}) }},
			task:  compute(Compute{CPUs: i32(16)}), changes: "num_cpus 2>16",
		},
		"a VM that is too large may shrink": {
			given: tweaks{shape(64, 1)}, task: compute(Compute{CPUs: i32(16)}), changes: "num_cpus 64>16",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSetup(c.given...)
			got := s.edit(&c.task)
			require.False(t, s.Facts.Waiting())
			require.Empty(t, got.Refusals)
			var changes []string
			for _, change := range got.Changes() {
				changes = append(changes, fmt.Sprintf("%s %v>%v", change.Path, change.Before, change.After))
			}
			short := func(list []string) string { return strings.ReplaceAll(strings.Join(list, ", "), "hardware.", "") }
			require.Equal(t, c.changes, short(changes))
			require.Equal(t, c.cold, short(got.cold))

			s.vm = got.vm
			require.Empty(t, s.edit(&c.task).Actions, "the prediction is not what the task asks for")
		})
	}
}

func TestRefusals(t *testing.T) {
	requireFT := Options{Encryption: Encryption{FaultTolerance: "required"}}
	for text, c := range map[string]struct {
		given tweaks
		task  Options
	}{
		"encryption.encrypted_ft: needs vSphere 7.0 U2 or later, and the server has 7.0 U1": {
			tweaks{api("7.0.1.1")}, requireFT,
		},
		"advanced_settings[time.synchronize.allow]: needs vSphere 7.0 U1 or later, and the server has 6.5.": {
			tweaks{api("6.5")}, setting("time.synchronize.allow", "false"),
		},
		"encrypted_ft: cannot be changed over SSH": {tweaks{overSSH}, requireFT},
		"3 CPUs do not fill sockets of 2 cores":    {tweaks{shape(2, 2)}, compute(Compute{CPUs: i32(3)})},
		`host "small" can give one VM 8 CPUs`:      {nil, compute(Compute{CPUs: i32(9)})},
		`cluster "c" can give one VM 32 CPUs`:      {tweaks{withDRS}, compute(Compute{CPUs: i32(33)})},
		"8 CPUs at most, and this asks for 16":     {tweaks{creating, shape(16, 1)}, compute(Compute{CPUs: i32(16)})},
		"one VM 1048576 MB at most":                {nil, compute(Compute{MemoryMB: i32(2 << 20)})},
		"one VM 8000 MHz at most":                  {nil, compute(Compute{CPUReservation: i64(8001)})},
		"one VM 32000 MHz at most":                 {tweaks{withDRS}, compute(Compute{CPUReservation: i64(32001)})},
		"2048 MB cannot be reserved of 1024":       {nil, compute(Compute{MemReservation: i64(2048)})},
		"cpu_limit: 5 is below the reservation":    {nil, compute(Compute{CPULimit: i64(5), CPUReservation: i64(6)})},
		"mem_limit: 512 is below the 1024 MB":      {nil, compute(Compute{MemLimit: i64(512), MemoryLock: new(true)})},
		"secure_boot: needs EFI":                   {nil, compute(Compute{SecureBoot: new(true)})},
		"virt_based_security: needs":               {nil, compute(Compute{VBS: new(true)})},
		"cannot go back to vmx-13":                 {nil, compute(Compute{Version: 13})},
		"tpm: needs vCenter":                       {tweaks{overSSH}, Options{TPM: new(true)}},
		"the VM has no disk to boot from":          {nil, Options{BootOrder: []string{"disk"}}},
		`"plan9" is no guest OS`:                   {nil, Options{GuestID: "plan9"}},
	} {
		t.Run(text, func(t *testing.T) {
			refusals := newSetup(c.given...).edit(&c.task).Refusals
			require.Len(t, refusals, 1)
			require.Contains(t, refusals[0], text)
		})
	}
}

func TestSpecHoldsOnlyWhatChanges(t *testing.T) {
	s := newSetup(func(s *setup) {
		s.vm.Config.CpuAllocation = &types.ResourceAllocationInfo{Limit: i64(-1), Reservation: i64(100)}
		s.vm.Config.Flags.EnableLogging = new(true)
	})
	task := setting("tools.syncTime", "TRUE")
	task.Hardware = Compute{MemoryMB: i32(2048), CPULimit: i64(900), CPUReservation: i64(100), IOMMU: new(true)}
	task.Encryption.FaultTolerance = "disabled"
	got := s.edit(&task)
	require.Equal(t, types.VirtualMachineConfigSpec{
		MemoryMB: 2048, FtEncryptionMode: "ftEncryptionDisabled",
		CpuAllocation: &types.ResourceAllocationInfo{Limit: i64(900)},
		Flags:         &types.VirtualMachineFlagInfo{VvtdEnabled: new(true)},
		Tools:         &types.ToolsConfigInfo{SyncTimeWithHost: new(true)},
	}, got.spec)
	require.Equal(t, &types.ResourceAllocationInfo{Limit: i64(900), Reservation: i64(100)}, got.vm.Config.CpuAllocation)
	require.EqualValues(t, -1, *s.vm.Config.CpuAllocation.Limit, "the observed VM was edited")
}
