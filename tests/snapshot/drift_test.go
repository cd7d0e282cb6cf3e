package snapshot

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const (
	data  = `{path: "[Fast SSD 1] shared/data.vmdk", size_gb: 1, type: thick}`
	disks = `disk: [{size_gb: 8, type: eagerzeroedthick}, {size_gb: 2, type: thin, unit_number: 1}, ` +
		`{filename: "[Fast SSD 1] shared/data.vmdk", size_gb: 1}]`
	guest = `{name: web, template: golden, datastore: datastore1, hardware: {num_cpus: 2}, ` +
		`advanced_settings: {guestinfo.role: web}, ` + disks + `}`
)

var lifeOfSnapshots = []string{
	"snapshot_name: a", "snapshot_name: b", "snapshot_name: a, state: revert", "snapshot_name: c",
	"snapshot_name: a, state: absent", "snapshot_name: b, state: revert", "state: remove_all",
}

func TestGuestAndDiskSeeNoDrift(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must("esxi_disk", data)
		r.Must("esxi_guest", guest)
		for _, options := range lifeOfSnapshots {
			r.Change(module, "{name: web, "+options+"}")
			assert.Empty(t, r.Unchanged("esxi_guest", guest).Warnings, options)
			r.Unchanged("esxi_disk", "{name: web, "+disks+"}")
			r.Unchanged("esxi_disk", data)
		}
	})
}

func TestDryRunOfAVMWithItsSnapshots(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const grow = `{name: web, disk: [{unit_number: 1, size_gb: 3}]}`
		tasks := [][2]string{{"esxi_disk", data}, {"esxi_guest", guest}}
		for _, options := range lifeOfSnapshots {
			tasks = append(tasks, [2]string{module, "{name: web, " + options + "}"}, [2]string{"esxi_guest", guest},
				[2]string{"esxi_disk", grow})
		}
		tasks = append(tasks, [][2]string{
			{module, "{name: web, snapshot_name: d}"}, {"esxi_guest", "{name: web, hardware: {num_cpus: 4}}"},
			{module, "{name: web, snapshot_name: d, state: revert}"},
			{"esxi_guest", "{name: web, hardware: {num_cpus: 2}}"},
		}...)
		var dry []rig.Result
		for _, task := range tasks {
			dry = append(dry, r.Rehearse(task[0], task[1]))
		}
		for i, task := range tasks {
			result := r.Run(task[0], task[1])
			require.Equal(t, task[1] == grow && r.VM("web").Snapshot != nil, result.Failed, "%d %s: %s", i, task,
				result.Msg)
			assert.Equal(t, result.Failed, dry[i].Failed, "%d %s: %s", i, task, dry[i].Msg)
			assert.Equal(t, result.Paths(), dry[i].Paths(), "%d %s", i, task)
		}
	})
}

func TestCommandWithNoEffectFails(t *testing.T) {
	for _, options := range []string{
		"snapshot_name: c", "snapshot_name: a, state: revert", "snapshot_name: a, state: absent", "state: remove_all",
	} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, lab.Options{Mode: lab.Free, VMs: 1})
			take(r, "a", "b")
			r.Lab.InjectQuirk(lab.Quirk{Command: "vmsvc/snapshot", Habit: lab.DoesNothing})
			result := r.Run(module, task(options))
			assert.Contains(t, result.Msg, "the server accepted the step")
			sent := slices.DeleteFunc(result.Requests, func(request lab.Request) bool {
				return request.Method != "ssh"
			})
			assert.Len(t, sent, 1)
			assert.Equal(t, "a(b*)", r.VM(vmName).SnapshotTree())
		})
	}
}
