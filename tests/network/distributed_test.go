package network

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// app is a task for a distributed port group.
func app(args string) string { return "{portgroup_name: app, switch_name: DVS0, " + args + "}" }

func vCenter(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t, lab.Options{})
}

func TestTrunkIsEqualInAnySpelling(t *testing.T) {
	r := vCenter(t)
	r.Converge(portgroup, app(`vlan_id: "1-5,6,10-20", vlan_trunk: true`))
	for _, spelling := range []string{`"10-20, 1-6"`, `" 1 - 3,2-6 , 10-15,16-20,"`, `[10-20, 6, "1-5"]`} {
		result := r.Unchanged(portgroup, app("vlan_id: "+spelling))
		require.Equal(t, "1-6,10-20", result.Get("portgroup.vlan_id"))
		require.LessOrEqual(t, len(result.Requests), 10)
	}
}

func TestKindOfVLANChangesOnlyWhenAsked(t *testing.T) {
	r := vCenter(t)
	r.Converge(portgroup, app("vlan_id: 101, vlan_private: true"))
	r.Unchanged(portgroup, app("vlan_id: 101"))
	r.Refused(portgroup, app("vlan_id: 102"), "private VLAN", "vlan_private")
	_, setting := r.DVPortGroup("app")
	require.EqualValues(t, 101, setting.Vlan.(*types.VmwareDistributedVirtualSwitchPvlanSpec).PvlanId)
	require.Equal(t, []string{"vlan_private"}, r.Converge(portgroup, app("vlan_id: 101, vlan_private: false")).Paths())
	r.Converge(portgroup, app("vlan_id: inherited"))
	_, setting = r.DVPortGroup("app")
	require.True(t, setting.Vlan.(*types.VmwareDistributedVirtualSwitchVlanIdSpec).Inherited)
}

func TestMACLearningDoesNotFlip(t *testing.T) {
	r := vCenter(t)
	r.Must(portgroup,
		app("vlan_id: 5, network_policy: {forged_transmits: true}, teaming_policy: {notify_switches: false}"))
	_, before := r.DVPortGroup("app")
	result := r.Converge(portgroup, app("mac_learning: {enabled: true, limit: 100, limit_policy: DROP}"))
	sent := rig.Sent[types.ReconfigureDVPortgroup_Task](result)[0].Spec.DefaultPortConfig
	require.Nil(t, sent.(*types.VMwareDVSPortSetting).SecurityPolicy)
	r.Unchanged(portgroup, app("network_policy: {mac_learning: {enabled: true}}"))
	_, after := r.DVPortGroup("app")
	before.MacManagementPolicy.MacLearningPolicy = &types.DVSMacLearningPolicy{
		Enabled: true, AllowUnicastFlooding: new(false), Limit: new(int32(100)), LimitPolicy: "drop",
	}
	require.Equal(t, before, after)

	r.Converge(portgroup, app("mac_learning: {inherited: true}"))
	_, after = r.DVPortGroup("app")
	require.True(t, after.MacManagementPolicy.MacLearningPolicy.Inherited && *after.MacManagementPolicy.ForgedTransmits)
}

func TestEveryDistributedSettingReachesTheServer(t *testing.T) {
	r := vCenter(t)
	r.Converge(portgroup, app("port_binding: ephemeral"))
	r.Converge(portgroup, app(`port_binding: static, port_allocation: fixed, num_ports: 12, net_flow: "on",
		teaming_policy: {load_balance_policy: loadbalance_loadbased, failback: false, inbound_policy: false,
			network_failure_detection: beacon_probing, active_uplinks: [uplink 2], standby_uplinks: []},
		in_traffic_shaping: {
			inherited: false, enabled: true, average_bandwidth: 10, peak_bandwidth: 20, burst_size: 30,
		},
		out_traffic_shaping: {enabled: true},
		port_policy: {block_override: false, vlan_override: true, mac_management_override: true}`))
	group, setting := r.DVPortGroup("app")
	teaming, in := setting.UplinkTeamingPolicy, setting.InShapingPolicy
	policy := group.Config.Policy.(*types.VMwareDVSPortgroupPolicy)
	require.Equal(t, []any{"earlyBinding", int32(12), false}, []any{
		group.Config.Type, group.Config.NumPorts, *group.Config.AutoExpand,
	})
	require.Equal(t, "loadbalance_loadbased", teaming.Policy.Value)
	require.Equal(t, types.VMwareUplinkPortOrderPolicy{ActiveUplinkPort: []string{"Uplink 2"}},
		*teaming.UplinkPortOrder)
	require.True(t, *teaming.RollingOrder.Value && !*teaming.ReversePolicy.Value &&
		*teaming.FailureCriteria.CheckBeacon.Value && teaming.NotifySwitches.Inherited)
	require.Equal(t, []int64{10_000, 20_000, 30 << 10}, []int64{
		in.AverageBandwidth.Value, in.PeakBandwidth.Value, in.BurstSize.Value,
	})
	require.True(t, *setting.OutShapingPolicy.Enabled.Value && setting.OutShapingPolicy.BurstSize.Inherited &&
		*setting.IpfixEnabled.Value)
	require.True(t, !policy.BlockOverrideAllowed && policy.VlanOverrideAllowed &&
		*policy.MacManagementOverrideAllowed && policy.PortConfigResetAtDisconnect)

	r.Converge(portgroup,
		app("num_ports: 0, net_flow: inherited, teaming: {inherited: true}, in_traffic_shaping: {inherited: true}"))
	group, setting = r.DVPortGroup("app")
	require.Zero(t, group.Config.NumPorts)
	require.True(t, setting.IpfixEnabled.Inherited && setting.UplinkTeamingPolicy.Inherited &&
		setting.InShapingPolicy.Inherited && !setting.OutShapingPolicy.Inherited)
}

func TestElasticPortCountIsNoDrift(t *testing.T) {
	r := vCenter(t)
	require.Empty(t, r.Converge(portgroup, app("num_ports: 20")).Warnings)
	require.Contains(t, r.Unchanged(portgroup, app("num_ports: 30")).Warnings[0], "port_allocation")
	group, _ := r.DVPortGroup("app")
	require.EqualValues(t, 20, group.Config.NumPorts)
}

func TestConcurrentEditIsKept(t *testing.T) {
	r := vCenter(t)
	r.Must(portgroup, app("vlan_id: 5"))
	group, _ := r.DVPortGroup("app")
	r.Lab.Inject(lab.Fault{Method: "ReconfigureDVPortgroup_Task", Nth: 1, Before: func() {
		spec := types.DVPortgroupConfigSpec{ConfigVersion: group.Config.ConfigVersion, Description: "theirs"}
		r.Await(object.NewDistributedVirtualPortgroup(r.Admin, group.Self).Reconfigure(t.Context(), spec))
	}})
	require.Len(t, r.Must(portgroup, app("vlan_id: 6")).Writes(), 2)
	after, setting := r.DVPortGroup("app")
	require.Equal(t, "theirs", after.Config.Description)
	require.EqualValues(t, 6, setting.Vlan.(*types.VmwareDistributedVirtualSwitchVlanIdSpec).VlanId)
}

func TestDistributedRefusals(t *testing.T) {
	r := vCenter(t)
	for args, text := range map[string]string{
		"vlan_id: 4095":                                      "0-4094",
		"vlan_id: '1-5,10-9999'":                             "VLAN 9999 is out of range",
		"vlan_id: 20-10":                                     "write 10-20",
		"vlan_id: 1-5, vlan_trunk: false":                    "only a trunk",
		"vlan_id: 7, vlan_private: true":                     `"100", "101", "102"`,
		"vlan_trunk: true":                                   "vlan_id",
		"teaming_policy: {active_uplinks: [Uplink 3]}":       `no uplink "Uplink 3"`,
		"traffic_shaping: {enabled: false}":                  "in_traffic_shaping",
		"port_binding: ephemeral, num_ports: 8":              "num_ports",
		"port_binding: ephemeral, port_allocation: elastic":  "port_allocation",
		"network_policy: {promiscuous: inherited}":           "inherited: true",
		"cluster_name: DC0_C0":                               "distributed switch",
		"permissions: [{principal: nobody, role: ReadOnly}]": `no user "nobody"`,

		"network_policy: {inherited: true}, mac_learning: {enabled: true}":             "mac_learning",
		"teaming: {active_uplinks: Uplink 1, standby_uplinks: Uplink 1}":               "both active and standby",
		"in_traffic_shaping: {enabled: true, average_bandwidth: 9, peak_bandwidth: 8}": "below the average",
	} {
		r.Refused(portgroup, app(args), text)
	}
	r.Refused(portgroup, "{portgroup: app, switch: DVS1}", "switch_name", `"DVS0"`)
	r.Refused(portgroup, "{portgroup: DVS0-DVUplinks, switch: DVS0, state: absent}", "uplinks")
	_, err := r.Lab.AddNSXPortGroup("DVS0", "app")
	require.NoError(t, err)
	r.Refused(portgroup, app("vlan_id: 3"), "NSX")
	_, err = r.Lab.AddNSXPortGroup("DVS0", "app")
	require.NoError(t, err)
	r.Refused(portgroup, app("state: absent"), "several port groups")
}

func TestNamesakesOnOtherSwitchesAreLeftAlone(t *testing.T) {
	r := vCenter(t)
	_, err := r.Lab.AddCluster(lab.Cluster{Name: "C1", Switch: "DVS1"})
	require.NoError(t, err)
	other, err := r.Lab.AddDistributedNetwork("DVS1", "app")
	require.NoError(t, err)
	_, err = r.Lab.AddStandardNetwork("app")
	require.NoError(t, err)
	r.Unchanged(portgroup, app("state: absent"))
	r.Converge(portgroup, app("vlan_id: 4"))
	r.Converge(portgroup, app("state: absent"))
	require.Equal(t, other, rig.Named[mo.DistributedVirtualPortgroup](r, "app").Self)
	require.Zero(t, r.PortGroup(host, "app").Spec.VlanId)
}

func TestDistributedNamesAreEscapedOnce(t *testing.T) {
	r := vCenter(t)
	for _, name := range []string{"10.0.0.0/24", "50%", "a%2fb", "a/b", "a|b <&>"} {
		for _, vlan := range []int{1, 2} {
			r.Converge(portgroup, map[string]any{"portgroup": name, "switch": "DVS0", "vlan_id": vlan})
		}
		r.DVPortGroup(name)
	}
}

func TestPermissionIsFoundInEitherSpelling(t *testing.T) {
	r := vCenter(t)
	r.Converge(portgroup, app(`permissions: [{principal: 'LAB\ops', role: ReadOnly}]`))
	require.LessOrEqual(t,
		len(r.Unchanged(portgroup, app("permissions: [{principal: ops@lab, role: ReadOnly}]")).Requests), 10)
	r.Converge(portgroup, app("permissions: [{principal: ops@lab, state: absent}]"))
	group, _ := r.DVPortGroup("app")
	require.Empty(t, group.Permission)
}
