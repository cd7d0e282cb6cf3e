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

func (s *site) networkSystem(hostName string) (*object.HostNetworkSystem, func() *types.HostNetworkInfo) {
	host := s.find("HostSystem", hostName)
	system := object.NewHostNetworkSystem(s.Admin(), *held[mo.HostSystem](s, host).ConfigManager.NetworkSystem)
	return system, func() *types.HostNetworkInfo { return held[mo.HostSystem](s, host).Config.Network }
}

func TestStandardPortGroupsAreKeptPerHost(t *testing.T) {
	s := newSite(t, lab.VCenter)
	first, info := s.networkSystem("DC0_C0_H0")
	second, _ := s.networkSystem("DC0_C0_H1")
	spec := types.HostPortGroupSpec{Name: "10.0.0.0/24 a%2fb", VswitchName: "vSwitch0", VlanId: 4095}
	spec.Policy.Security = &types.HostNetworkSecurityPolicy{AllowPromiscuous: new(true)}
	require.NoError(t, first.AddPortGroup(s.ctx, spec))
	require.NoError(t, second.AddPortGroup(s.ctx, spec))
	s.refused(&types.AlreadyExists{}, first.AddPortGroup(s.ctx, spec))
	network := s.find("Network", "10.0.0.0%2f24 a%252fb")
	assert.Len(t, held[mo.Network](s, network).Host, 2)
	assert.Equal(t, &types.HostNetworkSecurityPolicy{
		AllowPromiscuous: new(true), MacChanges: new(false), ForgedTransmits: new(false),
	},
		info().Portgroup[2].ComputedPolicy.Security)

	spec.Policy = types.HostNetworkPolicy{}
	require.NoError(t, first.UpdatePortGroup(s.ctx, spec.Name, spec))
	assert.False(t, *info().Portgroup[2].ComputedPolicy.Security.AllowPromiscuous)
	spec.VlanId = 4096
	s.refused(&types.InvalidArgument{}, first.UpdatePortGroup(s.ctx, spec.Name, spec))
	assert.EqualValues(t, 4095, info().Portgroup[2].Spec.VlanId)

	require.NoError(t, first.RemovePortGroup(s.ctx, spec.Name))
	assert.Len(t, held[mo.Network](s, network).Host, 1)
	require.NoError(t, second.RemovePortGroup(s.ctx, spec.Name))
	assert.NotContains(t, held[mo.ClusterComputeResource](s, s.find("ClusterComputeResource", "DC0_C0")).Network,
		network)
	s.refused(&types.NotFound{}, first.RemovePortGroup(s.ctx, spec.Name))
	s.refused(&types.ResourceInUse{}, first.RemovePortGroup(s.ctx, "Management Network"))
}

func TestStandardSwitches(t *testing.T) {
	s := newSite(t, lab.ESXi)
	system, info := s.networkSystem("localhost.localdomain")
	on := func(nic string) *types.HostVirtualSwitchSpec {
		return &types.HostVirtualSwitchSpec{
			NumPorts: 128, Mtu: 9000, Bridge: &types.HostVirtualSwitchBondBridge{NicDevice: []string{nic}},
		}
	}
	s.refused(&types.ResourceInUse{}, system.AddVirtualSwitch(s.ctx, "lab", on("vmnic0")))
	s.refused(&types.InvalidArgument{}, system.AddVirtualSwitch(s.ctx, "lab", on("vmnic7")))
	s.refused(&types.InvalidArgument{}, system.AddVirtualSwitch(s.ctx, "a/b", nil))
	change := types.HostNetworkConfig{
		Vswitch: []types.HostVirtualSwitchConfig{{ChangeOperation: "add", Name: "lab", Spec: on("vmnic1")}},
		Portgroup: []types.HostPortGroupConfig{
			{ChangeOperation: "add", Spec: &types.HostPortGroupSpec{Name: "inner", VswitchName: "lab", VlanId: -1}},
		},
	}
	_, err := system.UpdateNetworkConfig(s.ctx, change, "modify")
	s.refused(&types.InvalidArgument{}, err)
	require.Len(t, info().Vswitch, 1)

	change.Portgroup[0].Spec.VlanId = 7
	_, err = system.UpdateNetworkConfig(s.ctx, change, "modify")
	require.NoError(t, err)
	assert.Equal(t, []string{"vmnic1"}, info().Portgroup[2].ComputedPolicy.NicTeaming.NicOrder.ActiveNic)
	require.NoError(t, system.UpdateVirtualSwitch(s.ctx, "lab", types.HostVirtualSwitchSpec{NumPorts: 128}))
	assert.Empty(t, info().Vswitch[1].Pnic)
	assert.EqualValues(t, 9000, info().Vswitch[1].Mtu)
	require.NoError(t, system.RemoveVirtualSwitch(s.ctx, "lab"))
	assert.Empty(t, s.every("Network", "inner"))
	s.refused(&types.ResourceInUse{}, system.RemoveVirtualSwitch(s.ctx, "vSwitch0"))
}

func TestCuttingOffManagementIsAViolation(t *testing.T) {
	s := newSite(t, lab.VCenter)
	s.violations = 1
	system, info := s.networkSystem("DC0_C0_H0")
	s.refused(&types.NetworkDisruptedAndConfigRolledBack{},
		system.UpdateVirtualSwitch(s.ctx, "vSwitch0", types.HostVirtualSwitchSpec{NumPorts: 128}))
	assert.Len(t, info().Vswitch[0].Pnic, 1)
}

func TestADisconnectedHostHasNoConfig(t *testing.T) {
	s := newSite(t, lab.VCenter)
	system, _ := s.networkSystem("DC0_C0_H1")
	require.NoError(t, s.DisconnectHost("DC0_C0_H1"))
	assert.Nil(t, held[mo.HostSystem](s, s.find("HostSystem", "DC0_C0_H1")).Config)
	s.refused(&types.HostNotConnected{}, system.RemovePortGroup(s.ctx, "VM Network"))
}
