package network

import (
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// newPortPolicy is what the vSphere client gives a new port group.
func newPortPolicy() *types.VMwareDVSPortgroupPolicy {
	return &types.VMwareDVSPortgroupPolicy{
		DVPortgroupPolicy: types.DVPortgroupPolicy{BlockOverrideAllowed: true, PortConfigResetAtDisconnect: true},
	}
}

func (o PortPolicyOption) edit(e *core.Edit, base types.BaseDVPortgroupPolicy) types.BaseDVPortgroupPolicy {
	const at = "port_policy."
	held, _ := base.(*types.VMwareDVSPortgroupPolicy)
	p := core.Copy(held)
	core.Set(e, at+"block_override", &p.BlockOverrideAllowed, o.Block)
	core.SetOptional(e, at+"ipfix_override", &p.IpfixOverrideAllowed, false, o.NetFlow)
	core.Set(e, at+"live_port_move", &p.LivePortMovingAllowed, o.LiveMove)
	core.SetOptional(e, at+"network_rp_override", &p.NetworkResourcePoolOverrideAllowed, false, o.ResourcePool)
	core.Set(e, at+"port_config_reset_at_disconnect", &p.PortConfigResetAtDisconnect, o.Reset)
	// The deprecated flag cannot be left out of a request, so it is kept in step.
	deprecated := p.SecurityPolicyOverrideAllowed
	if core.SetOptional(e, at+"mac_management_override", &p.MacManagementOverrideAllowed, deprecated, o.Security) {
		p.SecurityPolicyOverrideAllowed = *o.Security
	}
	core.Set(e, at+"shaping_override", &p.ShapingOverrideAllowed, o.Shaping)
	core.SetOptional(e, at+"traffic_filter_override", &p.TrafficFilterOverrideAllowed, false, o.TrafficFilter)
	core.Set(e, at+"uplink_teaming_override", &p.UplinkTeamingOverrideAllowed, o.Teaming)
	core.Set(e, at+"vendor_config_override", &p.VendorConfigOverrideAllowed, o.Vendor)
	core.Set(e, at+"vlan_override", &p.VlanOverrideAllowed, o.VLAN)
	return p
}

func portPolicyState(base types.BaseDVPortgroupPolicy) *PortPolicyOption {
	held, _ := base.(*types.VMwareDVSPortgroupPolicy)
	p := core.Copy(held)
	return &PortPolicyOption{
		Block: &p.BlockOverrideAllowed, NetFlow: new(core.Or(p.IpfixOverrideAllowed, false)),
		LiveMove:     &p.LivePortMovingAllowed,
		ResourcePool: new(core.Or(p.NetworkResourcePoolOverrideAllowed, false)), Reset: &p.PortConfigResetAtDisconnect,
		Security:      new(core.Or(p.MacManagementOverrideAllowed, p.SecurityPolicyOverrideAllowed)),
		Shaping:       &p.ShapingOverrideAllowed,
		TrafficFilter: new(core.Or(p.TrafficFilterOverrideAllowed, false)), Teaming: &p.UplinkTeamingOverrideAllowed,
		Vendor: &p.VendorConfigOverrideAllowed, VLAN: &p.VlanOverrideAllowed,
	}
}
