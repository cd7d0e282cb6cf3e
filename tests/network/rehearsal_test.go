package network

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/tests/rig"
)

type task struct{ module, args string }

// rehearseThenRun checks that a playbook's dry run says of each task what the real run then does.
// It returns the results of the dry run.
func rehearseThenRun(t *testing.T, r *rig.Rig, tasks ...task) (dry []rig.Result) {
	t.Helper()
	for _, task := range tasks {
		dry = append(dry, r.Rehearse(task.module, task.args))
	}
	for i, task := range tasks {
		result := r.Run(task.module, task.args)
		require.Equal(t, result.Failed, dry[i].Failed, "%s\nreal: %s\ndry: %s", task.args, result.Msg, dry[i].Msg)
		require.Equal(t, result.Changed, dry[i].Changed, task.args)
		if task.module != guest {
			require.Equal(t, result.Msg, dry[i].Msg, task.args)
			require.Equal(t, result.Changes, dry[i].Changes, task.args)
		}
	}
	return dry
}

func onLab(args string) task {
	return task{portgroup, `{portgroup: web, switch: lab, hosts: "${HOST}", ` + args + "}"}
}

func TestDryRunBuildsOnEarlierTasks(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		create := onLab(`vlan_id: 5, teaming: {active_adapters: vmnic1}, permissions: [{principal: '${USER}',
			role: ReadOnly}]`)
		dry := rehearseThenRun(t, r,
			onLab(""), task{vswitch, onSwitch("lab", "nics: vmnic1")}, create, create, onLab("vlan_id: 6"),
			task{vswitch, onSwitch("other", "nics: vmnic1")}, task{vswitch, onSwitch("lab", "state: absent")},
			onLab("state: absent"), task{vswitch, onSwitch("lab", "state: absent")}, onLab(""),
			task{vswitch, onSwitch("other", "nics: vmnic1")},
		)
		require.True(t, dry[0].Failed && dry[5].Failed && dry[6].Failed && dry[9].Failed)
		require.Equal(t, []any{`switch "lab"`}, dry[2].Get("relies_on"))
		require.False(t, dry[3].Changed)
		require.Contains(t, dry[8].Get("relies_on"), `the removal of port group "web"`)
		require.True(t, dry[10].Changed)
	})
}

func TestDryRunBuildsOnEarlierDistributedTasks(t *testing.T) {
	r := vCenter(t)
	create := task{
		portgroup,
		app(`vlan_id: 1-5, mac_learning: {enabled: true}, permissions: [{group: 'LAB\devs', role: ReadOnly}]`),
	}
	remove := task{portgroup, app("state: absent")}
	dry := rehearseThenRun(t, r, create, create,
		task{portgroup, app("vlan_id: 1-9, teaming: {active_uplinks: Uplink 2}")}, remove, remove, create)
	require.Nil(t, dry[0].Get("portgroup.key"))
	require.False(t, dry[1].Changed)
	require.Equal(t, []any{`port group "app"`}, dry[2].Get("relies_on"))
}

const guest = "esxi_guest"
