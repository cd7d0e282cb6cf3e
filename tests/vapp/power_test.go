package vapp_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestThreeVMsStartInOrder(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{VMs: 3})
	result := r.Converge(module, `{name: a, state: poweredon, members: [{name: vm0000, start_order: 3}, `+
		`{name: vm0001, start_order: 1}, {name: vm0002, start_order: 2}]}`)
	require.Len(t, rig.Sent[types.PowerOnVApp_Task](result), 1)
	require.True(t, r.VM("vm0001").Runtime.BootTime.Before(*r.VM("vm0002").Runtime.BootTime))
	require.True(t, r.VM("vm0002").Runtime.BootTime.Before(*r.VM("vm0000").Runtime.BootTime))

	result = r.Converge(module, `{name: a, state: poweredoff}`)
	require.False(t, rig.Sent[types.PowerOffVApp_Task](result)[0].Force)
	require.False(t, r.VM("vm0001").Running())
}

func TestAVAppThatRunsInPartIsStartedInOrderWithNoRestart(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{VMs: 2})
	r.Await(object.NewVirtualMachine(r.Admin, r.VM("golden-db").Self).PowerOn(t.Context()))
	var toolsRan bool
	r.Lab.Inject(lab.Fault{Method: "PowerOnVM_Task", Nth: 2, Before: func() {
		toolsRan = r.VM("golden-web").Guest.ToolsRunningStatus == "guestToolsRunning"
	}})
	result := r.Converge(module, `
		name: golden-app
		state: poweredon
		members: [{name: golden-web, wait_for_guest: true}, {name: vm0000, start_order: 3},
		  {name: vm0001, start_order: 4, start_action: none}]`)
	sent := rig.Sent[types.PowerOnVM_Task](result)
	require.Equal(t, []*types.PowerOnVM_Task{{This: r.VM("golden-web").Self}, {This: r.VM("vm0000").Self}}, sent)
	require.True(t, toolsRan, "the last member did not wait for the one before it")
	boots, err := r.Lab.Boots("golden-db")
	require.NoError(t, err)
	require.Equal(t, 1, boots)
}

func TestStopActions(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `{name: golden-app, state: poweredon}`)
	const task = `{name: golden-app, state: poweredoff, members: [{name: golden-db, stop_action: none}, ` +
		`{name: golden-web, stop_action: suspend}]}`
	r.Change(module, task)
	require.Contains(t, r.Unchanged(module, task).Warnings[0], `leaves "golden-db" running`)
	require.EqualValues(t, "suspended", r.VM("golden-web").Runtime.PowerState)
	r.Converge(module, `{name: golden-app, state: absent, members_on_delete: destroy}`)
	require.False(t, r.HasVM("golden-db") || r.HasVM("golden-web"))
}

func TestAnEmptyVAppHasNothingToStart(t *testing.T) {
	r := vCenter(t)
	result := r.Converge(module, `{name: a, state: poweredon}`)
	require.Equal(t, []string{"CreateVApp"}, result.Writes())
	require.Contains(t, result.Warnings[0], "no VM to start")
}
