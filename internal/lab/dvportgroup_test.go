package lab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestDistributedPortGroupsMergeAndInherit(t *testing.T) {
	s := newSite(t, lab.VCenter)
	dvs := object.NewDistributedVirtualSwitch(s.Admin(), s.find("VmwareDistributedVirtualSwitch", "DVS0"))
	create := []types.DVPortgroupConfigSpec{{
		Name: "a/b", Type: "earlyBinding", NumPorts: 4, Description: "old",
		DefaultPortConfig: &types.VMwareDVSPortSetting{
			Vlan: &types.VmwareDistributedVirtualSwitchVlanIdSpec{VlanId: 12},
		},
	}}
	require.NoError(t, s.outcome(dvs.AddPortgroup(s.ctx, create)))
	s.refused(&types.DuplicateName{}, s.outcome(dvs.AddPortgroup(s.ctx, create)))
	group := object.NewDistributedVirtualPortgroup(s.Admin(), s.find("DistributedVirtualPortgroup", "a%2fb"))
	config := func() types.DVPortgroupConfigInfo {
		return held[mo.DistributedVirtualPortgroup](s, group.Reference()).Config
	}
	change := func(sent types.VMwareDVSPortSetting) *types.VMwareDVSPortSetting {
		require.NoError(t, s.outcome(group.Reconfigure(s.ctx, types.DVPortgroupConfigSpec{
			ConfigVersion: config().ConfigVersion, DefaultPortConfig: &sent,
		})))
		return config().DefaultPortConfig.(*types.VMwareDVSPortSetting)
	}

	teaming := &types.VmwareUplinkPortTeamingPolicy{RollingOrder: &types.BoolPolicy{Value: new(true)}}
	now := change(types.VMwareDVSPortSetting{UplinkTeamingPolicy: teaming})
	assert.Equal(t, teaming.RollingOrder, now.UplinkTeamingPolicy.RollingOrder)
	assert.False(t, now.UplinkTeamingPolicy.Inherited)
	assert.True(t, now.UplinkTeamingPolicy.Policy.Inherited)
	assert.Equal(t, &types.VmwareDistributedVirtualSwitchVlanIdSpec{VlanId: 12}, now.Vlan)
	assert.EqualValues(t, 4, config().NumPorts)

	teaming.Inherited = true
	assert.False(t,
		*change(types.VMwareDVSPortSetting{UplinkTeamingPolicy: teaming}).UplinkTeamingPolicy.RollingOrder.Value)
	mac := change(types.VMwareDVSPortSetting{
		MacManagementPolicy: &types.DVSMacManagementPolicy{
			MacLearningPolicy: &types.DVSMacLearningPolicy{Enabled: true},
		},
	}).MacManagementPolicy
	assert.True(t, mac.MacLearningPolicy.Enabled)
	assert.Equal(t, new(false), mac.MacChanges)

	assert.Equal(t, "old", config().Description)
	s.sendVerbatim("ReconfigureDVPortgroup_Task", group.Reference(),
		"<spec><configVersion>3</configVersion><description></description></spec>")
	assert.Empty(t, config().Description)
	require.NoError(t, s.outcome(group.Destroy(s.ctx)))
	assert.NotContains(t, held[mo.HostSystem](s, s.find("HostSystem", "DC0_C0_H0")).Network, group.Reference())
}

func TestBadDistributedSettingsChangeNothing(t *testing.T) {
	s := newSite(t, lab.VCenter)
	r, err := s.AddDistributedNetwork("DVS0", "app")
	require.NoError(t, err)
	group, before := object.NewDistributedVirtualPortgroup(s.Admin(), r), held[mo.DistributedVirtualPortgroup](s,
		r).Config
	send := func(version string, setting types.VMwareDVSPortSetting) error {
		return s.outcome(group.Reconfigure(s.ctx, types.DVPortgroupConfigSpec{
			ConfigVersion: version, Description: "new", DefaultPortConfig: &setting,
		}))
	}
	s.refused(&types.ConcurrentAccess{}, send("", types.VMwareDVSPortSetting{}))
	for _, vlan := range []types.BaseVmwareDistributedVirtualSwitchVlanSpec{
		&types.VmwareDistributedVirtualSwitchVlanIdSpec{VlanId: 4095},
		&types.VmwareDistributedVirtualSwitchTrunkVlanSpec{VlanId: []types.NumericRange{{Start: 9, End: 3}}},
		&types.VmwareDistributedVirtualSwitchPvlanSpec{PvlanId: 103},
	} {
		s.refused(&types.DvsFault{}, send("0", types.VMwareDVSPortSetting{Vlan: vlan}))
	}
	s.refused(&types.InvalidArgument{},
		send("0", types.VMwareDVSPortSetting{UplinkTeamingPolicy: &types.VmwareUplinkPortTeamingPolicy{
			UplinkPortOrder: &types.VMwareUplinkPortOrderPolicy{ActiveUplinkPort: []string{"Uplink 3"}},
		}}))
	assert.Equal(t, before, held[mo.DistributedVirtualPortgroup](s, r).Config)

	uplinks := s.find("DistributedVirtualPortgroup", "DVS0-DVUplinks")
	assert.True(t, *held[mo.DistributedVirtualPortgroup](s, uplinks).Config.Uplink)
	s.refused(&types.ResourceInUse{}, s.outcome(object.NewCommon(s.Admin(), uplinks).Destroy(s.ctx)))
}
