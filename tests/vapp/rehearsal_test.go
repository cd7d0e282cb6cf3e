package vapp_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/tests/rig"
)

type task struct{ module, args string }

var build = []task{
	{"vsphere_portgroup", `{portgroup_name: net, switch_name: DVS0, vlan_id: 7}`},
	{"vsphere_folder", `path: f/g`},
	{"esxi_resource_pool", `resource_pool: p/q`},
	{guest, `{name: db, template: golden, folder: f/g, resource_pool: p/q, networks: [{name: net}]}`},
	{module, `{name: a, folder: f, resource_pool: p, members: [{name: db, start_order: 1}], properties: {tier: x}}`},
	{module, `{name: inner, parent_vapp: a}`},
	{guest, `{name: web, template: golden, resource_pool: inner}`},
	{module, `{name: b, template: a, folder: f/g, network_mapping: {VM Network: net}, state: poweredon}`},
	{module, `{name: a, state: poweredon, members: [{name: inner, start_order: 2}]}`},
}

var tearDown = []task{
	{module, `{name: b, state: absent, members_on_delete: destroy}`},
	{module, `{name: a, state: poweredoff}`},
	{module, `{name: a, state: absent, members_on_delete: keep}`},
	{module, `{name: inner, state: absent, members_on_delete: destroy}`},
	{guest, `{name: db, folder: f, state: absent}`},
	{"esxi_resource_pool", `{resource_pool: p/q, state: absent}`},
	{"esxi_resource_pool", `{resource_pool: p, state: absent}`},
	{"vsphere_folder", `{path: f/g, state: absent}`},
	{"vsphere_folder", `{path: f, state: absent}`},
	{"vsphere_portgroup", `{portgroup_name: net, switch_name: DVS0, state: absent}`},
}

// play runs tasks that must each change something, and returns the paths of their changes.
func play(t *testing.T, run func(string, any) rig.Result, tasks []task) (paths [][]string) {
	t.Helper()
	for _, task := range tasks {
		result := run(task.module, task.args)
		require.True(t, result.Changed && !result.Failed, "%s: %s", task.args, result.Msg)
		if task.module != guest {
			paths = append(paths, result.Paths())
		}
	}
	return paths
}

func TestADryRunBuildsAndTearsDownWhatDoesNotExist(t *testing.T) {
	r := vCenter(t)
	dry := append(play(t, r.Rehearse, build), play(t, r.Rehearse, tearDown)...)
	for i, real := range append(play(t, r.Run, build), play(t, r.Run, tearDown)...) {
		// The start order that the server gives a new member is unknown to a dry run.
		require.Subset(t, dry[i], real)
	}
	require.Len(t, rig.All[mo.VirtualApp](r), 1)
}

func TestADryRunTearsDownWhatExists(t *testing.T) {
	r := vCenter(t)
	play(t, r.Run, build)
	require.Equal(t, play(t, r.Rehearse, tearDown), play(t, r.Run, tearDown))
}

func TestADryRunStillRefuses(t *testing.T) {
	r := vCenter(t)
	play(t, r.Rehearse, build)
	for task, text := range map[task]string{
		{module, `{name: a, members: [{name: wbe}]}`}:                                    `"wbe"`,
		{module, `{name: c, template: a}`}:                                               "Stop it first",
		{module, `{name: a, state: absent}`}:                                             `holds "db", "inner"`,
		{"esxi_resource_pool", `{resource_pool: p/q, state: absent}`}:                    "",
		{"vsphere_folder", `{path: f/g, state: absent}`}:                                 `holds: "b"`,
		{"vsphere_portgroup", `{portgroup_name: net, switch_name: DVS0, state: absent}`}: "web",
	} {
		result := r.Rehearse(task.module, task.args)
		require.Equal(t, text != "", result.Failed, "%s: %s", task.args, result.Msg)
		require.Contains(t, result.Msg, text)
	}
}
