package guest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"pgregory.net/rapid"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

type options = map[string]any

// some draws a mapping with any of the keys, each with one of its values.
func some(choices map[string][]any) *rapid.Generator[options] {
	return rapid.Custom(func(t *rapid.T) options {
		drawn := options{}
		for _, key := range slices.Sorted(maps.Keys(choices)) {
			if rapid.IntRange(0, 9).Draw(t, "has "+key)%3 == 1 {
				drawn[key] = rapid.SampledFrom(choices[key]).Draw(t, key)
			}
		}
		return drawn
	})
}

func drawTask(t *rapid.T) options {
	task := some(map[string][]any{
		"annotation": {"", "a", "b\n|\"c"}, "state": {"present", "poweredon", "poweredoff"},
		"allow_power_cycling": {true, true, false},
		"advanced_settings":   {options{"guestinfo.a": 1}, options{"GuestInfo.A": ""}, options{"guestinfo.b": true}},
	}).Draw(t, "task")
	task["hardware"] = some(map[string][]any{
		"num_cpus": {1, 2, 4}, "memory_mb": {512, 1024, 2048}, "hotadd_cpu": {true, false},
		"hotadd_memory": {true, false}, "cpu_limit": {-1, 500},
		"scsi": {"paravirtual", "lsilogic"},
	}).Draw(t, "hardware")
	disks := rapid.SliceOfN(some(map[string][]any{
		"type": {"thick", "eagerzeroedthick", "thin"}, "unit_number": {0, 1, 3},
		"disk_mode": {"persistent", "independent_persistent"},
	}), 0, 3).Draw(t, "disks")
	for _, disk := range disks {
		disk["size_gb"] = rapid.IntRange(1, 3).Draw(t, "size")
		if disk["unit_number"] != nil {
			disk["controller_type"] = rapid.SampledFrom([]any{nil, "sata", "nvme"}).Draw(t, "controller")
			disk["state"] = rapid.SampledFrom([]any{nil, nil, "absent"}).Draw(t, "disk state")
		}
	}
	cards := rapid.SliceOfN(some(map[string][]any{"slot": {0, 1, 4}, "device_type": {"vmxnet3", "e1000e"},
		"start_connected": {true, false}}), 0, 3).Draw(t, "cards")
	for _, card := range cards {
		if card["name"] = rapid.SampledFrom([]any{"VM Network", "other"}).Draw(t, "network"); card["slot"] != nil {
			card["state"] = rapid.SampledFrom([]any{nil, nil, "absent"}).Draw(t, "card state")
		}
	}
	task["disk"], task["networks"], task["name"] = disks, cards, "web"
	return task
}

// facets describes a VM under the paths that changes use, from what the server holds.
func facets(vm rig.VM) map[string]any {
	config := vm.Config
	all := map[string]any{
		"annotation": config.Annotation, "state": vm.Running(), "hardware.num_cpus": config.Hardware.NumCPU,
		"hardware.memory_mb":  config.Hardware.MemoryMB,
		"hardware.hotadd_cpu": *config.CpuHotAddEnabled, "hardware.hotadd_memory": *config.MemoryHotAddEnabled,
		"hardware.cpu_limit":             *config.CpuAllocation.Limit,
		"advanced_settings[guestinfo.a]": vm.Setting("guestinfo.a"),
		"advanced_settings[guestinfo.b]": vm.Setting("guestinfo.b"), "firmware": config.Firmware,
	}
	for _, disk := range vm.Disks() {
		bus := map[int32]string{1000: "scsi", 15000: "sata", 31000: "nvme"}[disk.ControllerKey]
		all[fmt.Sprintf("disk[%s0:%d]", bus, *disk.UnitNumber)] = []any{
			disk.File, disk.GiB, disk.Format, disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo).DiskMode,
		}
	}
	for _, card := range vm.NICs() {
		all[fmt.Sprintf("networks[%d]", card.Key-4000)] = []any{networkOf(card), card.Connectable.StartConnected}
	}
	return all
}

func TestATaskIsRefusedOrConvergesAndTouchesNothingElse(t *testing.T) {
	t.Parallel()
	for _, mode := range rig.Modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			converged, seeds := 0, rig.Sample(9, 60)
			for seed := range seeds {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					tasks := rapid.SliceOfN(rapid.Custom(drawTask), 3, 3).Example(seed)
					t.Log(tasks)
					r := rig.New(t, lab.Options{Mode: mode})
					must(r.Lab.AddStandardNetwork("other"))
					r.Must(guest, web(blank+`disk: [{size_gb: 1, type: thin}], networks: [{name: VM Network}]`))
					for _, task := range tasks {
						if checkTask(t, r, task) {
							converged++
						}
					}
				})
			}
			require.Greater(t, converged, seeds*2/3, "too few of the drawn tasks were valid to prove anything")
		})
	}
}

func checkTask(t *testing.T, r *rig.Rig, task options) bool {
	if r.VM("web").Running() {
		awaitTools(r)
	}
	before, started := facets(r.VM("web")), boots(r)
	dry := r.DryRun(guest, task)
	if dry.Failed {
		r.Refused(guest, task, dry.Msg)
		return false
	}
	if !dry.Changed {
		r.Unchanged(guest, task)
		return false
	}
	result := r.Converge(guest, task)
	after := facets(r.VM("web"))
	for _, side := range []map[string]any{before, after} {
		for path := range side {
			if !slices.ContainsFunc(result.Paths(),
				func(changed string) bool { return strings.HasPrefix(strings.ToLower(changed), path) }) {
				require.Equal(t, before[path], after[path], "%s changed unreported", path)
			}
		}
	}
	for _, path := range result.Paths() {
		option := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' })[0]
		require.Contains(t, task, option, "%s changed unasked", path)
	}
	if before["state"] == true && task["allow_power_cycling"] != true {
		require.Equal(t, started, boots(r), "it was restarted without consent")
	}
	require.LessOrEqual(t, boots(r), started+1)
	return true
}

func awaitTools(r *rig.Rig) {
	vm := object.NewVirtualMachine(r.Admin, r.VM("web").Self)
	for !must(vm.IsToolsRunning(r.T.Context())) {
		time.Sleep(5 * time.Millisecond)
	}
}
