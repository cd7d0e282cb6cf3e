package network

import (
	"reflect"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// hostPolicy reads what a standard switch or port group sets.
func hostPolicy(from *types.HostNetworkPolicy) (p policy) {
	if from == nil {
		return p
	}
	if s := from.Security; s != nil {
		p.security = Security{s.AllowPromiscuous, s.ForgedTransmits, s.MacChanges}
	}
	if t := from.NicTeaming; t != nil {
		p.teaming = Teaming{
			LoadBalancing: core.Given(t.Policy), Detection: detection(core.Copy(t.FailureCriteria).CheckBeacon),
			Notify: t.NotifySwitches, Failback: not(t.RollingOrder),
		}
		if t.NicOrder != nil {
			p.teaming.Active, p.teaming.Standby = listed(t.NicOrder.ActiveNic), listed(t.NicOrder.StandbyNic)
		}
	}
	if s := from.ShapingPolicy; s != nil {
		p.shaping.Enabled = s.Enabled
		if core.Or(s.Enabled, true) {
			p.shaping = Limits{
				s.Enabled, core.Given(s.AverageBandwidth / kilobit), core.Given(s.PeakBandwidth / kilobit),
				core.Given(s.BurstSize / kibibyte),
			}
		}
	}
	return p
}

// withHostPolicy returns held with the parts rewritten in which p differs from it.
func withHostPolicy(held types.HostNetworkPolicy, p policy) types.HostNetworkPolicy {
	was := hostPolicy(&held)
	if s := p.security; !reflect.DeepEqual(s, was.security) {
		held.Security = &types.HostNetworkSecurityPolicy{
			AllowPromiscuous: s.Promiscuous, ForgedTransmits: s.ForgedTransmits, MacChanges: s.MACChanges,
		}
	}
	if !reflect.DeepEqual(p.teaming, was.teaming) {
		held.NicTeaming = withHostTeaming(core.Copy(held.NicTeaming), p.teaming)
	}
	if s := p.shaping; !reflect.DeepEqual(s, was.shaping) {
		held.ShapingPolicy = &types.HostNetworkTrafficShapingPolicy{Enabled: s.Enabled}
		if core.Or(s.Enabled, false) {
			held.ShapingPolicy.AverageBandwidth = core.Or(s.Average, 0) * kilobit
			held.ShapingPolicy.PeakBandwidth = core.Or(s.Peak, 0) * kilobit
			held.ShapingPolicy.BurstSize = core.Or(s.Burst, 0) * kibibyte
		}
	}
	return held
}

func withHostTeaming(held *types.HostNicTeamingPolicy, t Teaming) *types.HostNicTeamingPolicy {
	if t.empty() {
		return nil
	}
	held.Policy, held.NotifySwitches, held.RollingOrder = core.Or(t.LoadBalancing, ""), t.Notify, not(t.Failback)
	criteria := core.Copy(held.FailureCriteria)
	held.FailureCriteria, held.NicOrder = nil, nil
	criteria.CheckBeacon = checksBeacon(t.Detection)
	if t.Detection != nil {
		held.FailureCriteria = criteria
	}
	if t.Active != nil {
		held.NicOrder = &types.HostNicOrderPolicy{ActiveNic: t.Active, StandbyNic: t.Standby}
	}
	return held
}

func uplinksOf(spec types.HostVirtualSwitchSpec) []string {
	switch bridge := spec.Bridge.(type) {
	case *types.HostVirtualSwitchBondBridge:
		return listed(bridge.NicDevice)
	case *types.HostVirtualSwitchSimpleBridge:
		return []string{bridge.NicDevice}
	}
	return []string{}
}

// bridged returns held with other uplinks. A host takes no bridge that is empty,
// and probes only on one that has a beacon.
func bridged(held types.BaseHostVirtualSwitchBridge, uplinks []string, probing bool) types.BaseHostVirtualSwitchBridge {
	if len(uplinks) == 0 {
		return nil
	}
	bond, _ := held.(*types.HostVirtualSwitchBondBridge)
	bond = core.Copy(bond)
	bond.NicDevice = uplinks
	if probing && bond.Beacon == nil {
		bond.Beacon = &types.HostVirtualSwitchBeaconConfig{Interval: 1}
	}
	return bond
}
