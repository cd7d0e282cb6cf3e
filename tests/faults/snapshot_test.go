package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const snapshot, takeS = "esxi_snapshot", `{name: web, snapshot_name: s}`

func TestTasksThatTakeTheSameSnapshotMakeOne(t *testing.T) {
	asForksAndAsControllers(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, template: golden}`)
		keepers := 0
		for _, result := range together(r, 4, snapshot, func(int) string { return takeS }) {
			if len(result.Changes) == 1 {
				keepers++
			}
			if r.Locks != "" {
				require.Empty(t, result.Warnings)
			}
		}
		require.Equal(t, 1, keepers)
		require.Equal(t, "s*", r.VM("web").SnapshotTree())

		together(r, 4, snapshot, func(int) string { return `{name: web, snapshot_name: s, state: absent}` })
		require.Empty(t, r.VM("web").SnapshotTree())
	})
}

func TestARivalTakesOrRemovesTheSnapshotFirst(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, template: golden}`)
		overtaken := func(method, task string) rig.Result {
			if r.Mode == lab.Free {
				method = "ssh"
			}
			r.Lab.Inject(lab.Fault{Method: method, Nth: 1, Before: func() {
				require.True(t, r.Invoke(t.Context(), snapshot, r.Args(task)).Changed)
			}})
			return r.Must(snapshot, task)
		}
		result := overtaken("CreateSnapshot_Task", takeS)
		require.Equal(t, "s*", r.VM("web").SnapshotTree())
		require.EqualValues(t, 1, r.VM("web").Snapshot.RootSnapshotList[0].Id, "the rival's is the one that stays")
		if r.Mode == lab.Free {
			require.False(t, result.Changed)
		} else {
			require.Equal(t, []string{"state", "snapshots[2]"}, result.Paths())
			require.Contains(t, result.Warnings[0], "removed again")
		}
		require.False(t, overtaken("RemoveSnapshot_Task", `{name: web, snapshot_name: s, state: absent}`).Changed)
		require.Empty(t, r.VM("web").SnapshotTree())
	})
}
