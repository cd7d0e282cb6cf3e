package scenario

import (
	"github.com/stretchr/testify/require"

	"plumb.vmware/tests/rig"
)

// A revert is always a change, and so is no scenario: see tests/snapshot.
func init() {
	task := func(options string) Task { return Task{"esxi_snapshot", `{name: "` + web + `", ` + options + `}`} }
	tree := func(want string) func(*rig.Rig) {
		return func(r *rig.Rig) { require.Equal(r.T, want, r.VM(web).SnapshotTree()) }
	}
	three := []Task{onWeb(cloned), task("snapshot_name: a"), task("snapshot_name: b"), task("snapshot_name: c")}
	add(Scenario{
		Name:  "snapshot taken with memory",
		Given: []Task{onWeb(running)},
		Task:  task("snapshot_name: a, description: first, memory_dump: true"),
		Check: func(r *rig.Rig) {
			vm := r.VM(web)
			require.Equal(r.T, "a*", vm.SnapshotTree())
			require.Equal(r.T, "first", vm.Snapshot.RootSnapshotList[0].Description)
			require.EqualValues(r.T, "poweredOn", vm.Snapshot.RootSnapshotList[0].State)
			require.True(r.T, vm.Running())
		},
	}, Scenario{
		Name: "snapshot renamed", Modes: writableAPI,
		Given: three[:2],
		Task:  task("snapshot_name: a, new_snapshot_name: z, new_description: last"),
		Check: func(r *rig.Rig) {
			require.Equal(r.T, "z*", r.VM(web).SnapshotTree())
			require.Equal(r.T, "last", r.VM(web).Snapshot.RootSnapshotList[0].Description)
		},
	}, Scenario{
		Name: "snapshot removed", Given: three,
		Task: task("snapshot_name: b, state: absent"), Check: tree("a(c*)"),
	}, Scenario{
		Name: "snapshot removed with its children", Given: three,
		Task: task("snapshot_name: b, state: absent, remove_children: true"), Check: tree("a*"),
	}, Scenario{
		Name: "snapshots all removed", Given: three,
		Task: task("state: remove_all"), Check: tree(""),
	})
}
