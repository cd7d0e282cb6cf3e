// Package faults holds the promises against a server that is shared, slow or silent, and against input at its limits.
package faults

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const guest = "esxi_guest"

func TestMain(m *testing.M) { rig.Main(m) }

// together runs a task for each index at once. All must succeed.
func together(r *rig.Rig, n int, module string, task func(i int) string) []rig.Result {
	r.T.Helper()
	results := make([]rig.Result, n)
	var forks sync.WaitGroup
	for i := range results {
		args := r.Args(task(i))
		forks.Go(func() { results[i] = r.Invoke(r.T.Context(), module, args) })
	}
	forks.Wait()
	for _, result := range results {
		assert.False(r.T, result.Failed, result.Msg)
	}
	require.Zero(r.T, r.Lab.Sessions())
	return results
}

var creations = map[string]string{
	"blank": `{name: web, guest_id: ubuntu64Guest, datastore: datastore1, state: poweredon, ` +
		`disk: [{size_gb: 1}, {size_gb: 2, datastore: Fast SSD 1}], networks: [{name: VM Network}]}`,
	"clone": `{name: web, template: golden, state: poweredon, disk: [{size_gb: 9}, ` +
		`{size_gb: 2, datastore: Fast SSD 1}]}`,
}

func requireOneWeb(r *rig.Rig, task string) {
	r.T.Helper()
	vm := r.VM("web")
	require.Len(r.T, vm.Disks(), 2)
	require.Len(r.T, vm.NICs(), 1)
	require.Empty(r.T, vm.Marks())
	boots, err := r.Lab.Boots("web")
	require.NoError(r.T, err)
	require.Equal(r.T, 1, boots)
	require.Len(r.T, r.Entries("[Fast SSD 1] web"), 2, "a descriptor and an extent")
	require.Equal(r.T, []string{"web"}, r.Entries("[Fast SSD 1]"))
	require.NotContains(r.T, r.Entries("[datastore1]"), "web_1")
	require.NotContains(r.T, r.Entries("[datastore1] web"), "web_2.vmdk")
	r.Unchanged(guest, task)
}

func TestTasksThatCreateTheSameVMMakeOne(t *testing.T) {
	t.Parallel()
	for name, task := range creations {
		t.Run(name, func(t *testing.T) {
			rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
				together(r, 4, guest, func(int) string { return task })
				requireOneWeb(r, task)
			})
		})
	}
}

// The rival runs from start to end just before each write in turn, which chance would seldom arrange.
func TestARivalOvertakesACreationAtEachWrite(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for name, task := range creations {
		t.Run(name, func(t *testing.T) {
			rig.OnEach(t, func(t *testing.T, alone *rig.Rig) {
				seen := map[string]int{}
				for _, request := range alone.Must(guest, task).Requests {
					seen[request.Method]++
					if request.Write {
						t.Run(fmt.Sprint(request.Method, " ", seen[request.Method]), func(t *testing.T) {
							overtake(rig.New(t, lab.Options{Mode: alone.Mode}), task, request.Method,
								seen[request.Method])
						})
					}
				}
			})
		})
	}
}

func overtake(r *rig.Rig, task, method string, nth int) {
	rival := make(chan rig.Result, 1)
	r.Lab.Inject(lab.Fault{
		Method: method, Nth: nth, Before: func() { rival <- r.Invoke(r.T.Context(), guest, r.Args(task)) },
	})
	r.Must(guest, task)
	require.Len(r.T, rival, 1)
	result := <-rival
	require.False(r.T, result.Failed, result.Msg)
	requireOneWeb(r, task)
}

func TestTasksThatCreateTheSameFolderMakeOne(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	together(r, 6, "vsphere_folder", func(i int) string { return fmt.Sprintf("path: shared/inner/f%d", i/3) })
	require.Len(t, rig.Named[mo.Folder](r, "shared").ChildEntity, 1)
	require.Len(t, rig.Named[mo.Folder](r, "inner").ChildEntity, 2)
}

func TestABusyVMIsWaitedFor(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, template: golden}`)
		release, err := r.Lab.Busy("web")
		require.NoError(t, err)

		result := r.Run(guest, `{name: web, state: poweredon, timeout: 1}`)
		require.True(t, result.Failed)
		require.False(t, result.Changed)
		require.Regexp(t, `(?i)another task`, result.Msg)
		require.False(t, r.VM("web").Running())

		timer := time.AfterFunc(300*time.Millisecond, release)
		defer timer.Stop()
		require.True(t, r.Must(guest, `{name: web, state: poweredon}`).Changed)
		require.True(t, r.VM("web").Running())
	})
}

func TestOtherVMsComeAndGoDuringLookups(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		// Before each request of a task, one stranger is deleted and another is made.
		r.Lab.Inject(lab.Fault{Before: strangers(r)})
		for _, task := range []string{
			`{name: web, template: golden, networks: [{name: VM Network}]}`,
			`{name: web, annotation: found}`,
			`{name: web, state: absent}`,
		} {
			r.Converge(guest, task)
		}
		require.False(t, r.HasVM("web"))
	})
}

func strangers(r *rig.Rig) (turnOver func()) {
	folder := object.NewFolder(r.Admin, rig.All[mo.Datacenter](r)[0].VmFolder)
	pool := object.NewResourcePool(r.Admin, rig.Named[mo.ResourcePool](r, "Resources").Self)
	var mu sync.Mutex
	var last *object.VirtualMachine
	n := 0
	return func() {
		mu.Lock()
		defer mu.Unlock()
		ctx := context.Background()
		n++
		if last != nil {
			r.Await(last.Destroy(ctx))
		}
		spec := types.VirtualMachineConfigSpec{
			Name: fmt.Sprint("stranger", n), GuestId: "otherGuest",
			Files: &types.VirtualMachineFileInfo{VmPathName: "[datastore1]"},
		}
		task, err := folder.CreateVM(ctx, spec, pool, nil)
		require.NoError(r.T, err)
		info, err := task.WaitForResult(ctx)
		require.NoError(r.T, err)
		last = object.NewVirtualMachine(r.Admin, info.Result.(types.ManagedObjectReference))
	}
}

// The server goes on with the clone of a process that was killed, and the next run meets it half-way.
func TestARunMeetsTheCloneOfOneThatWasKilled(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{CloneTime: 500 * time.Millisecond})
	sent := make(chan struct{})
	r.Lab.Inject(lab.Fault{Method: "CloneVM_Task", Nth: 1, After: func() { close(sent) }})
	process := r.Process(guest, creations["clone"]).Launch()
	<-sent
	require.NoError(t, process.Process.Kill())
	<-process.Exited
	r.Lab.ExpireSessions()
	r.Must(guest, creations["clone"])
	r.Lab.Settle()
	requireOneWeb(r, creations["clone"])
}
