package network

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func vmOn(host, name, network string) task {
	return task{guest, fmt.Sprintf(`{name: %s, guest_id: otherGuest64, esxi_hostname: "%s", datastore: datastore1,
		hardware: {num_cpus: 1, memory_mb: 64}, networks: [{name: %q}]}`, name, host, network)}
}

func without(vm string) task { return task{guest, "{state: absent, name: " + vm + "}"} }

// onEachKind runs a test with a standard port group on every server, and a distributed one on vCenter.
func onEachKind(t *testing.T, test func(t *testing.T, r *rig.Rig, name string, group func(string) string)) {
	t.Parallel()
	t.Run("standard", func(t *testing.T) { rig.OnEach(t, func(t *testing.T, r *rig.Rig) { test(t, r, "web", web) }) })
	t.Run("distributed", func(t *testing.T) { test(t, vCenter(t), "app", app) })
}

func TestPortGroupOfAVMThatIsOffIsNotDeleted(t *testing.T) {
	onEachKind(t, func(t *testing.T, r *rig.Rig, name string, group func(string) string) {
		r.Must(portgroup, group(""))
		r.Must(guest, vmOn(host, "db", name).args)
		r.Refused(portgroup, group("state: absent"), `in use by VM "db"`)
		dry := rehearseThenRun(t, r, without("db"), task{portgroup, group("state: absent")}, vmOn(host, "late", name))
		require.True(t, dry[1].Changed && dry[2].Failed)
		require.Equal(t, []any{`the removal of VM "db"`}, dry[1].Get("relies_on"))
	})
}

func TestDryRunPutsAVMOnAPlannedPortGroup(t *testing.T) {
	onEachKind(t, func(t *testing.T, r *rig.Rig, name string, group func(string) string) {
		remove := task{portgroup, group("state: absent")}
		dry := rehearseThenRun(t, r, task{portgroup, group("vlan_id: 5")}, vmOn(host, "db", name),
			vmOn(host, "typo", name+"x"), remove, without("db"), remove)
		require.Contains(t, dry[1].Get("relies_on"), fmt.Sprintf("network %q", name))
		require.True(t, dry[2].Failed && dry[5].Changed)
		require.Contains(t, dry[3].Msg, `in use by VM "db"`)
	})
}

func TestDryRunKnowsWhichHostsHaveAPortGroup(t *testing.T) {
	r := vCenter(t)
	r.Must(portgroup, onCluster(""))
	dry := rehearseThenRun(t, r,
		vmOn("DC0_C0_H1", "a", "web"), task{portgroup, web("state: absent")}, vmOn("DC0_C0_H0", "b", "web"),
		vmOn("DC0_C0_H1", "c", "web"),
		task{portgroup, web("")}, vmOn("DC0_C0_H0", "d", "web"), task{portgroup, onCluster("state: absent")},
	)
	for i, result := range dry {
		require.Equal(t, i == 2 || i == 6, result.Failed, "task %d: %s", i, result.Msg)
	}
}

func TestDryRunJoinsWhatForksPredictedOnTheirHosts(t *testing.T) {
	r := vCenter(t)
	hosts := []string{"DC0_C0_H0", "DC0_C0_H1"}
	var records []any
	for _, host := range hosts {
		result := r.DryRun(portgroup, "{portgroup: web, switch: vSwitch0, hosts: "+host+", _plumb_planned: []}")
		require.True(t, result.Changed, result.Text)
		records = slices.Concat(records, result.Get("_plumb_planned").([]any))
	}
	for _, host := range hosts {
		args := r.Args(vmOn(host, "db", "web").args)
		args["_plumb_planned"] = records
		result := r.DryRun(guest, args)
		require.False(t, result.Failed, result.Msg)
	}
}

func TestPortsInUseStay(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	r.Must(portgroup, app("port_allocation: fixed"))
	r.Must(guest, vmOn(host, "a", "app").args)
	r.Must(guest, vmOn(host, "b", "app").args)
	r.Refused(portgroup, app("num_ports: 1"), `2 in use by VM "a", VM "b"`)
	r.Refused(portgroup, app("port_binding: ephemeral"), "port_binding", `VM "a"`)
	result := r.Converge(portgroup, app("num_ports: 2, vlan_id: 9"))
	require.EqualValues(t, 2, rig.Sent[types.ReconfigureDVPortgroup_Task](result)[0].Spec.NumPorts)
}

func TestUplinkPortGroupIsNotChanged(t *testing.T) {
	t.Parallel()
	rig.New(t, lab.Options{}).Refused(portgroup, `{portgroup: DVS0-DVUplinks, switch: DVS0, vlan_id: 10-20}`,
		"holds the uplinks")
}

func TestAbsentFromAMisspeltSwitchWarns(t *testing.T) {
	t.Parallel()
	result := rig.New(t, lab.Options{}).Unchanged(portgroup, `{portgroup: app, switch: DVSO, state: absent}`)
	require.Len(t, result.Warnings, 1)
	require.Contains(t, result.Warnings[0], `"DVS0"`)
}

func TestVMThatTheAccountMayNotSeeCountsAsAUser(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	r.Must(portgroup, app(""))
	r.Must(guest, vmOn(host, "db", "app").args)
	db := r.VM("db").Self
	r.Hide(db)
	r.Converge(portgroup, app("vlan_id: 9"))
	r.Refused(portgroup, app("state: absent"), "in use by", db.Value)
}
