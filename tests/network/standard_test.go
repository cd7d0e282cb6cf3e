package network

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const portgroup, vswitch, host = "vsphere_portgroup", "esxi_vswitch", "${HOST}"

// web is a task for a standard port group on one host.
func web(args string) string {
	return `{portgroup_name: web, switch_name: vSwitch0, hosts: "${HOST}", ` + args + "}"
}

func onCluster(args string) string {
	return `{portgroup: web, switch: vSwitch0, cluster: DC0_C0, ` + args + "}"
}

func TestStandardSettingsChangeOneByOneAndGoBackToInherited(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(vswitch, `{switch: vSwitch0, host: "${HOST}", nics: [vmnic0, vmnic1]}`)
		r.Converge(portgroup, web(`vlan: "7", security_policy: {promiscuous: yes, mac_changes: false},
			teaming: {standby_uplinks: VMNIC0, rolling_order: true, network_failure_detection: beacon_probing},
			traffic_shaping: {enabled: true, average_bandwidth: 10, peak_bandwidth: 20, burst_size: 30}`))
		before := r.PortGroup(host, "web").Spec
		require.Equal(t, types.HostNicOrderPolicy{ActiveNic: []string{"vmnic1"}, StandbyNic: []string{"vmnic0"}},
			*before.Policy.NicTeaming.NicOrder)
		require.True(t, *before.Policy.NicTeaming.RollingOrder && *before.Policy.NicTeaming.FailureCriteria.CheckBeacon)

		r.Unchanged(portgroup, web(""))
		r.Unchanged(portgroup, web("teaming_policy: {failback: false}"))
		result := r.Converge(portgroup, web("traffic_shaping: {peak_bandwidth: 25}"))
		require.Equal(t, []string{"traffic_shaping.peak_bandwidth"}, result.Paths())
		before.Policy.ShapingPolicy.PeakBandwidth = 25_000
		require.Equal(t, before, r.PortGroup(host, "web").Spec)

		r.Converge(portgroup, web("teaming: {active_adapters: inherited, network_failure_detection: inherited}"))
		require.Equal(t, types.HostNicTeamingPolicy{RollingOrder: new(true)},
			*r.PortGroup(host, "web").Spec.Policy.NicTeaming)

		result = r.Converge(portgroup,
			web("security: {inherited: true}, teaming: {inherited: true}, traffic_shaping: {inherited: true}"))
		require.Empty(t, result.Get("portgroup.overrides"))
		require.Equal(t, false, result.Get("portgroup.security.promiscuous_mode"))
		require.EqualValues(t, 7, r.PortGroup(host, "web").Spec.VlanId)
		require.Equal(t, *r.VSwitch(host, "vSwitch0").Spec.Policy, r.PortGroup(host, "web").ComputedPolicy)
	})
}

func TestStandardRefusals(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		for args, text := range map[string]string{
			"vlan_id: 5000":                                    "VLAN 5000 is out of range",
			"vlan_id: -1":                                      "vlan_id",
			"vlan_id: 1-9":                                     "carries every VLAN",
			"vlan_id: inherited":                               "no VLAN to inherit",
			"vlan_id: 5, vlan_private: true":                   "vlan_private: only a distributed switch",
			"num_ports: 8":                                     "num_ports: only a distributed switch",
			"mac_learning: {enabled: true}":                    "mac_learning: only a distributed switch",
			"port_policy: {vlan_override: true}":               "port_policy: only a distributed switch",
			"teaming: {active_adapters: [vmnic1]}":             `no uplink "vmnic1"`,
			"teaming: {failback: true, rolling_order: true}":   "disagree",
			"teaming: {load_balancing: loadbalance_loadbased}": "only a distributed switch",
			"security: {inherited: true, promiscuous: true}":   "security.inherited",
			"traffic_shaping: {enabled: true}":                 "Give all three",
			"traffic_shaping: {burst_size: 5}":                 "while shaping is off",
			"permissions: [{principal: root, role: Nope}]":     `no role "Nope"`,
		} {
			r.Refused(portgroup, web(args), text)
		}
		r.Refused(portgroup, `{portgroup: web, switch: vSwich0, hosts: "${HOST}"}`, "switch_name", `"vSwitch0"`)
		r.Refused(portgroup, `{portgroup: web, switch: vSwitch0, hosts: nope}`, "hosts", host)
	})
}

func TestManagementPortGroupIsNotCutOff(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		const task = `{portgroup: Management Network, switch: vSwitch0, hosts: "${HOST}", %s}`
		r.Refused(portgroup, fmt.Sprintf(task, "vlan_id: 9"), "cut off the management network", "vmk0")
		r.Refused(portgroup, fmt.Sprintf(task, "teaming: {active_adapters: []}"), "cut off the management network",
			"vmk0")
		r.Refused(portgroup, fmt.Sprintf(task, "state: absent"), "VMkernel adapter vmk0")
		r.Converge(portgroup, fmt.Sprintf(task, "vlan_id: 0, security: {forged_transmits: false}"))
	})
}

func TestPortGroupStaysOnItsSwitch(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(vswitch, `{switch: other, host: "${HOST}"}`)
		r.Must(portgroup, web(""))
		r.Refused(portgroup, `{portgroup: web, switch: other, hosts: "${HOST}"}`, "cannot move")
		require.NotEmpty(t,
			r.Unchanged(portgroup, `{portgroup: web, switch: other, hosts: "${HOST}", state: absent}`).Warnings)
		r.Unchanged(portgroup, `{portgroup: web, switch: gone, state: absent}`)
		require.NotNil(t, r.PortGroup(host, "web"))
	})
}

func TestLoneHostNeedsNoNameAndAnswersToItsAddress(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Converge(portgroup, "{portgroup: web, switch: vSwitch0, vlan_id: 0-4094, vlan_trunk: true}")
		require.EqualValues(t, 4095, r.PortGroup(host, "web").Spec.VlanId)
		r.Unchanged(portgroup, "{portgroup: web, switch: vSwitch0, esxi_hostname: 127.0.0.1}")
	}, lab.ESXi, lab.Free)
}

func TestNamesStayText(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		names := []string{"a%2fb", "a/b", "10.0.0.0/24", "50%", "a|b", `-x 'y' "z" $(id) ` + "`id` é*"}
		task := func(name, key string, value any) map[string]any {
			return map[string]any{"portgroup": name, "switch": "vSwitch0", "hosts": r.Expand(host), key: value}
		}
		for i, name := range names {
			r.Converge(portgroup, task(name, "vlan_id", i+1))
		}
		r.Converge(portgroup, task("a/b", "state", "absent"))
		for i, name := range names {
			if group := r.PortGroup(host, name); name == "a/b" {
				require.Nil(t, group)
			} else {
				require.EqualValues(t, i+1, group.Spec.VlanId, name)
			}
		}
	})
}

func TestUnchangedOn32HostsCostsFewRequests(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Hosts: 32})
	task := onCluster(`vlan_id: 10, permissions: [{principal: ops@lab, role: ReadOnly}]`)
	result := r.Change(portgroup, task)
	require.Len(t, rig.Sent[types.AddPortGroup](result), 32)
	require.Len(t, rig.Sent[types.SetEntityPermissions](result), 1)
	require.Len(t, result.Get("hosts"), 32)
	require.Contains(t, result.Paths(), "hosts[DC0_C0_H31].vlan_id")
	require.Len(t, rig.Named[mo.Network](r, "web").Host, 32)
	requests := len(r.Unchanged(portgroup, task).Requests)
	t.Log("requests:", requests)
	require.LessOrEqual(t, requests, 10)
}

func TestFailedHostsDoNotHideTheOthers(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Hosts: 4})
	require.NoError(t, r.Lab.DisconnectHost("DC0_C0_H0"))
	r.Lab.Inject(lab.Fault{Method: "AddPortGroup", Nth: 1, Fail: &types.HostConfigFault{}})
	result := r.Run(portgroup, onCluster("vlan_id: 10"))
	require.True(t, result.Failed && result.Changed)
	require.Contains(t, result.Msg, "HostConfigFault")
	require.Contains(t, result.Get("hosts.0.msg"), "not connected")
	made := 0
	for i := 1; i < 4; i++ {
		exists := r.PortGroup(fmt.Sprint("DC0_C0_H", i), "web") != nil
		require.Equal(t, exists, result.Get(fmt.Sprintf("hosts.%d.changed", i)))
		require.Equal(t, !exists, result.Get(fmt.Sprintf("hosts.%d.failed", i)))
		if exists {
			made++
		}
	}
	require.Equal(t, 2, made)
}

func TestWhatOneHostRefusesIsDoneOnNone(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	r.Must(vswitch, "{switch: vSwitch0, host: DC0_C0_H0, nics: [vmnic0, vmnic1]}")
	r.Refused(portgroup, onCluster("teaming: {active_adapters: [vmnic1]}"), `on "DC0_C0_H1"`, `no uplink "vmnic1"`)
	r.Refused(portgroup, "{portgroup: web, switch: vSwitch0}", "hosts: is needed")
	r.Refused(portgroup, "{portgroup: web, switch: vSwitch0, state: absent}", "hosts: is needed")
}

func TestDatacenterBindsTheHosts(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	_, err := r.Lab.AddDatacenter("B")
	require.NoError(t, err)
	r.Must(portgroup, onCluster(""))
	r.Unchanged(portgroup, "{portgroup: web, switch: vSwitch0, datacenter: B, state: absent}")
	r.Refused(portgroup, onCluster("datacenter: B, state: absent"), "cluster_name")
	require.NotNil(t, r.PortGroup(host, "web"))
}

// race runs a task in several forks at once, and returns how many say that they changed something.
func race(t *testing.T, r *rig.Rig, module, task string) (changed int) {
	results, args := make([]rig.Result, 4), r.Args(task)
	var forks sync.WaitGroup
	for i := range results {
		forks.Go(func() { results[i] = r.Invoke(t.Context(), module, args) })
	}
	forks.Wait()
	for _, result := range results {
		require.False(t, result.Failed, result.Msg)
		if result.Changed {
			changed++
		}
	}
	return changed
}

func TestForksThatCreateTheSameObjectsAllSucceed(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		require.Positive(t, race(t, r, vswitch, `{switch: lab, host: "${HOST}", nics: vmnic1}`))
		require.Positive(t, race(t, r, portgroup, web("vlan_id: 3")))
		require.Equal(t, []string{"vmnic1"}, r.VSwitch(host, "lab").Spec.Policy.NicTeaming.NicOrder.ActiveNic)
		require.EqualValues(t, 3, r.PortGroup(host, "web").Spec.VlanId)
		if r.Mode == lab.VCenter {
			require.Equal(t, 1, race(t, r, portgroup, app("vlan_id: 3")))
			r.DVPortGroup("app")
		}
	})
}
