package guest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func machine(r *rig.Rig, name string) *object.VirtualMachine {
	return object.NewVirtualMachine(r.Admin, r.VM(name).Self)
}

func setKey(r *rig.Rig, key, value string) {
	option := &types.OptionValue{Key: key, Value: value}
	r.Reconfigure("web", types.VirtualMachineConfigSpec{ExtraConfig: []types.BaseOptionValue{option}})
}

// cloneWeb makes a clone, as somebody else would.
func cloneWeb(r *rig.Rig, name string) {
	vm := r.VM("web")
	spec := types.VirtualMachineCloneSpec{Location: types.VirtualMachineRelocateSpec{Pool: vm.ResourcePool}}
	r.Await(machine(r, "web").Clone(r.T.Context(), object.NewFolder(r.Admin, *vm.Parent), name, spec))
}

// leaveMarked ends a restart as a killed task does: the VM is off, and marked to be running.
func leaveMarked(r *rig.Rig) {
	r.Lab.SetGuest("web", lab.Guest{IgnoresShutdown: true})
	r.Must(guest, web(`state: poweredon, wait_for_ip_address: true`))
	require.True(r.T, r.Run(guest, web(resize+`, shutdown_timeout: 1`)).Failed)
	r.Await(machine(r, "web").PowerOff(r.T.Context()))
}

const mayRestart = `allow_power_cycling: true`

func TestResumeMarkNeverActsFromASnapshot(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(cloned))
		leaveMarked(r)
		snapshot(r, "web", "marked")
		r.Must(guest, web(mayRestart+`, state: poweredon, annotation: x`))
		require.Empty(t, r.VM("web").Marks())

		r.Await(machine(r, "web").RevertToSnapshot(t.Context(), "marked", true))
		r.Unchanged(guest, web(mayRestart))
		require.False(t, r.VM("web").Running())

		leaveMarked(r)
		r.Must(guest, web(mayRestart))
		require.True(t, r.VM("web").Running(), "a new mark acts, although the snapshot holds an old one")

		r.Change("esxi_snapshot", web(`snapshot_name: marked, state: revert`))
		require.Empty(t, r.VM("web").Marks())
		r.Await(machine(r, "web").RevertToSnapshot(t.Context(), "marked", true))
		r.Converge("esxi_snapshot", web(`state: remove_all`))
		require.Empty(t, r.VM("web").Marks())
	}, withAPI...)
}

func TestMarksNeverActInAClone(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, web(cloned))
	r.Lab.Inject(lab.Fault{Method: "EagerZeroVirtualDisk_Task", Nth: 1, Fail: &types.InvalidArgument{}})
	require.True(t, r.Run(guest, web(`disk: [{size_gb: 9}]`)).Failed)
	r.Await(machine(r, "web").PowerOn(t.Context()))
	leaveMarked(r)
	require.Subset(t, r.VM("web").Marks(), []string{"plumb.resume", "plumb.formats"})
	cloneWeb(r, "copy")
	requireWarning(t, r.Unchanged(guest, `{name: copy, `+mayRestart+`}`), "it stays off")
	r.Converge(guest, `{name: copy, annotation: x, `+mayRestart+`}`)
	require.False(t, r.VM("copy").Running())
	require.Equal(t, []string{"9 thick"}, r.VM("copy").DiskShapes())
	require.Empty(t, r.VM("copy").Marks())

	r.Must(guest, web(mayRestart))
	require.True(t, r.VM("web").Running())
	require.Equal(t, []string{"9 eagerzeroedthick"}, r.VM("web").DiskShapes())
}

func TestResumeMarksOfOlderReleasesAct(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(cloned))
		if r.Mode == lab.Free {
			file := r.Lab.File("[datastore1] web/plumb.resume")
			require.NoError(t, os.WriteFile(file, []byte("poweredOn\n0123456789abcdef\n"), 0o600))
			r.Unchanged(guest, web(mayRestart)) // the file of another VM's directory
			require.NoError(t, os.WriteFile(file, []byte("poweredOn\n"), 0o600))
		} else {
			setKey(r, "plumb.resume", "poweredOn")
		}
		r.Converge(guest, web(mayRestart))
		require.True(t, r.VM("web").Running())
		require.Empty(t, r.VM("web").Marks())
		require.NotContains(t, r.Entries("[datastore1] web"), "plumb.resume")
	})
}

func TestAnInheritedUnfinishedMarkDiscardsNothing(t *testing.T) {
	r := vCenter(t)
	r.Lab.Inject(lab.Fault{Method: "ReconfigVM_Task", Nth: 1, Fail: &types.InvalidArgument{}})
	require.True(t, r.Run(guest, web(cloned)).Failed)
	r.Refused("esxi_snapshot", web(`snapshot_name: early`), "creation has not ended")

	setKey(r, "plumb.unfinished", "import")
	cloneWeb(r, "copy")
	snapshot(r, "web", "early")
	setKey(r, "plumb.unfinished", "")
	r.Await(machine(r, "web").RevertToSnapshot(t.Context(), "early", true))
	for _, name := range []string{"web", "copy"} {
		requireWarning(t, r.Unchanged(guest, `{name: `+name+`, ovf: /nowhere.ova}`), "treated as finished")
		r.Converge("esxi_snapshot", `{name: `+name+`, snapshot_name: later}`)
	}
}
