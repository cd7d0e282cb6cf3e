package faults

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const (
	runningWeb = `{name: web, template: golden, state: poweredon, wait_for_ip_address: true}`
	moreCPUs   = `{name: web, allow_power_cycling: true, force: true, hardware: {num_cpus: 2}}`
	moreMemory = `{name: web, allow_power_cycling: true, hardware: {memory_mb: 2048}}`
)

// slowWeb starts a VM whose guest takes a while to boot and to shut down.
func slowWeb(r *rig.Rig) *object.VirtualMachine {
	r.Must(guest, runningWeb)
	r.Lab.SetGuest("web", lab.Guest{Delay: 400 * time.Millisecond})
	r.Lab.ForgetRequests()
	return object.NewVirtualMachine(r.Admin, r.VM("web").Self)
}

// requireCleanEnd checks that the VM runs with a size, that its power was never cut, and that no mark is left.
func requireCleanEnd(r *rig.Rig, cpus, memoryMB int32) {
	r.T.Helper()
	for _, write := range (rig.Result{Requests: r.Lab.Requests()}).Writes() {
		require.NotRegexp(r.T, `PowerOffVM_Task|power\.off`, write)
	}
	vm := r.VM("web")
	require.True(r.T, vm.Running())
	require.Equal(r.T, []int32{cpus, memoryMB}, []int32{vm.Config.Hardware.NumCPU, vm.Config.Hardware.MemoryMB})
	require.Empty(r.T, vm.Marks())
	require.NotContains(r.T, r.Entries("[datastore1] web"), "plumb.resume")
}

// asForksAndAsControllers runs a test with the locks of one run, and without.
func asForksAndAsControllers(t *testing.T, test func(*testing.T, *rig.Rig)) {
	t.Parallel()
	t.Run("controllers", func(t *testing.T) { rig.OnEach(t, test) })
	t.Run("forks", func(t *testing.T) {
		rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
			r.Locks = t.TempDir()
			test(t, r)
		})
	})
}

func TestTwoTasksRestartOneVMCleanly(t *testing.T) {
	asForksAndAsControllers(t, func(_ *testing.T, r *rig.Rig) {
		slowWeb(r)
		together(r, 2, guest, func(i int) string { return []string{moreCPUs, moreMemory}[i] })
		requireCleanEnd(r, 2, 2048)
	})
}

// onShutdown runs work after each request that asks the guest to shut down, before its reply.
func onShutdown(r *rig.Rig, work func()) {
	var seen atomic.Int32
	r.Lab.Inject(lab.Fault{After: func() {
		var sent int32
		for _, request := range r.Lab.Requests() {
			command, _ := request.Body.(string)
			if request.Method == "ShutdownGuest" || strings.Contains(command, "power.shutdown") {
				sent++
			}
		}
		if seen.Swap(sent) < sent {
			work()
		}
	}})
}

func awaitOff(r *rig.Rig, vm *object.VirtualMachine) {
	require.NoError(r.T, vm.WaitForPowerState(r.T.Context(), types.VirtualMachinePowerStatePoweredOff))
}

func TestARivalStartsTheVMBeforeItIsSeenOff(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		vm := slowWeb(r)
		onShutdown(r, sync.OnceFunc(func() {
			awaitOff(r, vm)
			r.Await(vm.PowerOn(t.Context()))
		}))
		require.Equal(t, true, r.Must(guest, moreCPUs).Get("power_cycled"))
		requireCleanEnd(r, 2, 1024)
		boots, _ := r.Lab.Boots("web")
		require.Equal(t, 3, boots)
	})
}

func TestARivalStartsTheVMJustBeforeItIsChanged(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	vm := slowWeb(r)
	// The first reconfiguration only leaves the note that the VM is to be running.
	r.Lab.Inject(lab.Fault{Method: "ReconfigVM_Task", Nth: 2, Before: func() { r.Await(vm.PowerOn(t.Context())) }})
	require.Len(t, rig.Sent[types.ShutdownGuest](r.Must(guest, moreCPUs)), 2)
	requireCleanEnd(r, 2, 1024)
}

func TestARivalThatAlwaysStartsTheVMEndsTheTask(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	r.Must(guest, runningWeb)
	vm := object.NewVirtualMachine(r.Admin, r.VM("web").Self)
	r.Lab.Inject(lab.Fault{Method: "ShutdownGuest", After: func() {
		awaitOff(r, vm)
		r.Await(vm.PowerOn(t.Context()))
	}})
	require.Contains(t, r.Run(guest, moreCPUs).Msg, "has been undone 5 times")
	requireCleanEnd(r, 1, 1024)
}

func TestATaskMeetsTheMiddleOfARivalsRestart(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		vm := slowWeb(r)
		var rival rig.Result
		onShutdown(r, sync.OnceFunc(func() {
			awaitOff(r, vm)
			rival = r.Invoke(t.Context(), guest, r.Args(moreMemory))
		}))
		r.Must(guest, moreCPUs)
		require.True(t, rival.Changed)
		require.False(t, rival.Failed, rival.Msg)
		requireCleanEnd(r, 2, 2048)
	})
}
