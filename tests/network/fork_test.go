package network

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// The second fork starts while the first is at its write, and so plans from a server that is about to change.
func TestDeletingAPortGroupAndJoiningItTakeTurns(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, vmOn(host, "db", "VM Network").args)
	r.Locks = t.TempDir()
	race := func(first task, write string, second task) (result rig.Result) {
		var fork sync.WaitGroup
		args := r.Args(second.args)
		r.Lab.Inject(lab.Fault{Method: write, Nth: 1, Before: func() {
			fork.Go(func() { result = r.Invoke(t.Context(), second.module, args) })
			time.Sleep(300 * time.Millisecond)
		}})
		won := r.Invoke(t.Context(), first.module, r.Args(first.args))
		fork.Wait()
		require.True(t, won.Changed && !won.Failed, won.Msg)
		require.True(t, result.Failed && !result.Changed, result.Text)
		return result
	}
	for name, c := range map[string]struct {
		group  func(string) string
		delete string
	}{"web": {web, "RemovePortGroup"}, "app": {app, "Destroy_Task"}} {
		join, remove := vmOn(host, "db", name), task{portgroup, c.group("state: absent")}
		r.Must(portgroup, c.group(""))
		require.Contains(t, race(remove, c.delete, join).Msg, "can reach no network")
		r.Must(portgroup, c.group(""))
		require.Contains(t, race(join, "ReconfigVM_Task", remove).Msg, `in use by VM "db"`)
	}
}
