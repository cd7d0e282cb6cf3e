package scenario

import (
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func init() {
	add(switchScenarios()...)
	add(standardScenarios()...)
	add(distributedScenarios()...)
}

func vswitch(args string) Task {
	return Task{"esxi_vswitch", `{switch: "${PREFIX}sw", esxi_hostname: "${HOST}", ` + args + "}"}
}

func standardGroup(args string) Task {
	return Task{
		"vsphere_portgroup",
		`{portgroup_name: "${PREFIX}pg", switch_name: "${PREFIX}sw", hosts: "${HOST}", ` + args + "}",
	}
}

func distributedGroup(args string) Task {
	return Task{"vsphere_portgroup", `{portgroup_name: "${PREFIX}dpg", switch_name: "${DVSWITCH}", ` + args + "}"}
}

func switchScenarios() []Scenario {
	remove := vswitch("state: absent")
	return []Scenario{{
		Name: "create a switch",
		Task: vswitch(`nics: ["${UPLINK}"], mtu: 9000, number_of_ports: 64, security: {promiscuous_mode: true},
			teaming: {failback: false}`),
		Check: func(r *rig.Rig) {
			spec := r.VSwitch("${HOST}", "${PREFIX}sw").Spec
			uplinks := []string{r.Expand("${UPLINK}")}
			require.Equal(r.T, []int32{9000, 64}, []int32{spec.Mtu, spec.NumPorts})
			require.Equal(r.T, uplinks, spec.Bridge.(*types.HostVirtualSwitchBondBridge).NicDevice)
			require.Equal(r.T, uplinks, spec.Policy.NicTeaming.NicOrder.ActiveNic)
			require.True(r.T, *spec.Policy.Security.AllowPromiscuous && *spec.Policy.NicTeaming.RollingOrder)
		},
		Undo: []Task{remove},
	}, {
		Name:  "change a switch",
		Given: []Task{vswitch(`nics: ["${UPLINK}"], mtu: 9000`)},
		Task: vswitch(`nics: [], traffic_shaping: {enabled: true, average_bandwidth: 1000, peak_bandwidth: 2000,
			burst_size: 4}`),
		Check: func(r *rig.Rig) {
			held := r.VSwitch("${HOST}", "${PREFIX}sw")
			require.Empty(r.T, held.Pnic)
			require.EqualValues(r.T, 9000, held.Mtu)
			shaping := types.HostNetworkTrafficShapingPolicy{
				Enabled: new(true), AverageBandwidth: 1e6, PeakBandwidth: 2e6, BurstSize: 4096,
			}
			require.Equal(r.T, shaping, *held.Spec.Policy.ShapingPolicy)
		},
		Undo: []Task{remove},
	}, {
		Name:  "delete a switch",
		Given: []Task{vswitch(`nics: ["${UPLINK}"]`)},
		Task:  remove,
		Check: func(r *rig.Rig) { require.Nil(r.T, r.VSwitch("${HOST}", "${PREFIX}sw")) },
	}}
}

func standardScenarios() []Scenario {
	given, remove := vswitch(`nics: ["${UPLINK}"]`), []Task{standardGroup("state: absent"), vswitch("state: absent")}
	return []Scenario{{
		Name:  "create a standard port group",
		Given: []Task{given},
		Task: standardGroup(`vlan_id: 10, security: {forged_transmits: true}, teaming: {
			load_balancing: failover_explicit,
		},
			permissions: [{principal: '${USER}', role: ReadOnly}]`),
		Check: func(r *rig.Rig) {
			spec := r.PortGroup("${HOST}", "${PREFIX}pg").Spec
			require.EqualValues(r.T, 10, spec.VlanId)
			require.Equal(r.T, types.HostNetworkSecurityPolicy{ForgedTransmits: new(true)}, *spec.Policy.Security)
			require.Equal(r.T, "failover_explicit", spec.Policy.NicTeaming.Policy)
			require.Len(r.T, rig.Named[mo.Network](r, "${PREFIX}pg").Permission, 1)
		},
		Undo: remove,
	}, {
		Name:  "change a standard port group",
		Given: []Task{given, standardGroup(`vlan_id: 10, security: {promiscuous_mode: true, mac_changes: true}`)},
		Task:  standardGroup(`vlan_id: 4095, security: {promiscuous_mode: inherited}`),
		Check: func(r *rig.Rig) {
			spec := r.PortGroup("${HOST}", "${PREFIX}pg").Spec
			require.EqualValues(r.T, 4095, spec.VlanId)
			require.Equal(r.T, types.HostNetworkSecurityPolicy{MacChanges: new(true)}, *spec.Policy.Security)
		},
		Undo: remove,
	}, {
		Name:  "delete a standard port group",
		Given: []Task{given, standardGroup("vlan_id: 10")},
		Task:  remove[0],
		Check: func(r *rig.Rig) { require.Nil(r.T, r.PortGroup("${HOST}", "${PREFIX}pg")) },
		Undo:  remove[1:],
	}}
}

func distributedScenarios() []Scenario {
	vCenter, remove := []lab.Mode{lab.VCenter}, distributedGroup("state: absent")
	return []Scenario{{
		Name: "create a distributed port group", Modes: vCenter,
		Task: distributedGroup(`vlan_id: 10, description: web, num_ports: 4, port_allocation: fixed, network_policy: {
			promiscuous: true,
		},
			permissions: [{principal: '${USER}', role: ReadOnly}]`),
		Check: func(r *rig.Rig) {
			group, setting := r.DVPortGroup("${PREFIX}dpg")
			require.EqualValues(r.T, 10, setting.Vlan.(*types.VmwareDistributedVirtualSwitchVlanIdSpec).VlanId)
			require.Equal(r.T, []any{"web", int32(4), false}, []any{
				group.Config.Description, group.Config.NumPorts, *group.Config.AutoExpand,
			})
			require.True(r.T, *setting.MacManagementPolicy.AllowPromiscuous && setting.UplinkTeamingPolicy.Inherited)
			require.Len(r.T, group.Permission, 1)
		},
		Undo: []Task{remove},
	}, {
		Name: "change a distributed port group", Modes: vCenter,
		Given: []Task{
			distributedGroup(`vlan_id: 10, description: web, network_policy: {promiscuous: true}, net_flow: true`),
		},
		Task: distributedGroup(`vlan_id: "20-29, 5", description: "", network_policy: {inherited: true}`),
		Check: func(r *rig.Rig) {
			group, setting := r.DVPortGroup("${PREFIX}dpg")
			trunk := []types.NumericRange{{Start: 5, End: 5}, {Start: 20, End: 29}}
			require.Equal(r.T, trunk, setting.Vlan.(*types.VmwareDistributedVirtualSwitchTrunkVlanSpec).VlanId)
			require.Empty(r.T, group.Config.Description)
			require.True(r.T, setting.MacManagementPolicy.Inherited && *setting.IpfixEnabled.Value)
		},
		Undo: []Task{remove},
	}, {
		Name: "delete a distributed port group", Modes: vCenter,
		Given: []Task{distributedGroup("vlan_id: 10")},
		Task:  remove,
		Check: func(r *rig.Rig) { require.Nil(r.T, rig.Named[mo.DistributedVirtualPortgroup](r, "${PREFIX}dpg")) },
	}}
}
