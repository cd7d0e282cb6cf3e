package network

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

var (
	hostRef  = site.Ref{Type: "HostSystem", Value: "host-1"}
	dvsRef   = site.Ref{Type: "VmwareDistributedVirtualSwitch", Value: "dvs-1"}
	groupRef = site.Ref{Type: distributedType, Value: "dvportgroup-1"}
)

// wiredHost has vmk0 on vSwitch0 over vmnic0, no cable in vmnic1, and vmnic2 on a distributed switch.
func wiredHost() *host {
	return &host{
		Entity:   &site.Entity{Ref: hostRef},
		groups:   map[string]types.HostPortGroupSpec{"mgmt": {Name: "mgmt", VswitchName: "vSwitch0"}},
		switches: map[string]types.HostVirtualSwitchSpec{"vSwitch0": {Bridge: bridged(nil, []string{"vmnic0"}, false)}},
		pnics: []types.PhysicalNic{
			{Device: "vmnic0", LinkSpeed: &types.PhysicalNicLinkInfo{}}, {Device: "vmnic1"},
			{Device: "vmnic2", Key: "two"},
		},
		proxies:  []types.HostProxySwitch{{DvsName: "DVS0", Pnic: []string{"two"}}},
		adapters: adaptersOf([]types.HostVirtualNic{{Device: "vmk0", Portgroup: "mgmt"}}, nil),
	}
}

func TestUplinksThatCannotServe(t *testing.T) {
	for nic, text := range map[string]string{"vmnic1": "with no link", "vmnic2": `uplink of the switch "DVS0"`} {
		var p core.Plan
		h := wiredHost()
		(&SwitchOptions{Name: "vSwitch0", NICs: []string{nic}}).converge(&p, h, h.switches["vSwitch0"], true)
		require.Len(t, p.Refusals, 1)
		require.Contains(t, p.Refusals[0], text)
	}
}

// planOnOldSwitch plans for a port group that carries vmk0, on a switch with no MAC management policy.
func planOnOldSwitch(o PortGroupOptions) (p core.Plan) {
	var f core.Facts
	vswitch := &site.Entity{Ref: dvsRef, Name: "DVS0"}
	group := &site.Entity{Ref: groupRef, Name: "mgmt", ID: groupRef.Value, Switch: dvsRef}
	core.Tell(&f, site.Settled{}, site.New(vswitch, group))
	off := boolPolicy(new(false))
	tell(&f, dvsRef, "config", &mo.DistributedVirtualSwitch{
		Config: &types.VMwareDVSConfigInfo{DVSConfigInfo: types.DVSConfigInfo{
			Host: []types.DistributedVirtualSwitchHostMember{
				{Config: types.DistributedVirtualSwitchHostMemberConfigInfo{Host: &hostRef}},
			},
			UplinkPortPolicy: &types.DVSNameArrayUplinkPortPolicy{
				UplinkPortName: []string{"Uplink 1", "Uplink 2", "Uplink 3"},
			},
			DefaultPortConfig: &portSetting{
				SecurityPolicy: &types.DVSSecurityPolicy{
					AllowPromiscuous: off, MacChanges: off, ForgedTransmits: off,
				},
				UplinkTeamingPolicy: teamingPolicy(nil, Teaming{Active: []string{"Uplink 1"}}),
			},
		}},
	})
	tell(&f, groupRef, "config", &mo.DistributedVirtualPortgroup{})
	vmk := types.HostVirtualNic{Device: "vmk0"}
	vmk.Spec.DistributedVirtualPort = &types.DistributedVirtualSwitchPortConnection{PortgroupKey: groupRef.Value}
	proxy := types.HostProxySwitch{
		UplinkPort: []types.KeyValue{
			{Key: "1", Value: "Uplink 1"}, {Key: "2", Value: "Uplink 2"}, {Key: "3", Value: "Uplink 3"},
		},
	}
	proxy.Spec.Backing = &types.DistributedVirtualSwitchHostMemberPnicBacking{
		PnicSpec: []types.DistributedVirtualSwitchHostMemberPnicSpec{
			{PnicDevice: "vmnic0", UplinkPortKey: "1"}, {PnicDevice: "vmnic1", UplinkPortKey: "2"},
		},
	}
	tell(&f, hostRef, adapterProperties, &mo.HostSystem{
		Config: &types.HostConfigInfo{
			Network: &types.HostNetworkInfo{
				Vnic: []types.HostVirtualNic{vmk}, Pnic: wiredHost().pnics,
				ProxySwitch: []types.HostProxySwitch{proxy},
			},
		},
	})
	o.Name = "mgmt"
	o.planDistributed(&f, &p, vswitch)
	return p
}

func TestDistributedRefusalsForAdaptersAndOldSwitches(t *testing.T) {
	for text, o := range map[string]PortGroupOptions{
		"in use by VMkernel adapter vmk0":   {State: "absent"},
		"another VLAN would cut off":        {VLAN: VLANOption{IDs: oneVLAN(5)}},
		"would have no uplink":              {Teaming: TeamingOptions{Active: []string{}}},
		`only "Uplink 2", with no physical`: {Teaming: TeamingOptions{Active: []string{"Uplink 2"}}},
		`only "Uplink 3", with no physical`: {Teaming: TeamingOptions{Active: []string{"Uplink 3"}}},
		"version 6.6":                       {Learning: LearningOptions{Enabled: new(true)}},
	} {
		p := planOnOldSwitch(o)
		require.Len(t, p.Refusals, 1, text)
		require.Contains(t, p.Refusals[0], text)
	}
}

func TestManagementMayKeepItsLinkOnStandby(t *testing.T) {
	p := planOnOldSwitch(PortGroupOptions{
		Teaming: TeamingOptions{Active: []string{"Uplink 2"}, Standby: []string{"Uplink 1"}},
	})
	require.Empty(t, p.Refusals)
	require.Len(t, p.Actions, 1)
}

func TestOldSwitchGetsTheOldSecurityPolicy(t *testing.T) {
	p := planOnOldSwitch(PortGroupOptions{Security: Security{Promiscuous: new(true)}.options()})
	sent := settingOf(p.Actions[0].Step.(step.Call).Request.(ReconfigureDVPortgroup_Task).Spec.DefaultPortConfig)
	require.Nil(t, sent.MacManagementPolicy)
	require.True(t, *sent.SecurityPolicy.AllowPromiscuous.Value && !sent.SecurityPolicy.Inherited)
}
