package network

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

type portSetting = types.VMwareDVSPortSetting

func settingOf(base types.BaseDVPortSetting) *portSetting {
	setting, _ := base.(*portSetting)
	return core.Copy(setting)
}

// portPolicy reads what a distributed port group overrides, or what its switch sets. Whatever is
// marked as inherited holds the switch's values, and reads as nil.
func portPolicy(from *portSetting) (p policy) {
	if mac := from.MacManagementPolicy; mac != nil && !mac.Inherited {
		p.security = Security{mac.AllowPromiscuous, mac.ForgedTransmits, mac.MacChanges}
		if l := mac.MacLearningPolicy; l != nil && !l.Inherited {
			limitPolicy := core.Given(strings.ToLower(l.LimitPolicy)) // servers also spell it DROP
			p.learning = Learning{new(l.Enabled), l.AllowUnicastFlooding, l.Limit, limitPolicy}
		}
	} else if old := from.SecurityPolicy; mac == nil && old != nil && !old.Inherited {
		p.security = Security{ownBool(old.AllowPromiscuous), ownBool(old.ForgedTransmits), ownBool(old.MacChanges)}
	}
	if t := from.UplinkTeamingPolicy; t != nil && !t.Inherited {
		p.teaming = Teaming{
			Notify: ownBool(t.NotifySwitches), Failback: not(ownBool(t.RollingOrder)),
			Inbound: ownBool(t.ReversePolicy),
		}
		if t.Policy != nil && !t.Policy.Inherited {
			p.teaming.LoadBalancing = new(t.Policy.Value)
		}
		if c := t.FailureCriteria; c != nil && !c.Inherited {
			p.teaming.Detection = detection(ownBool(c.CheckBeacon))
		}
		if order := t.UplinkPortOrder; order != nil && !order.Inherited {
			p.teaming.Active, p.teaming.Standby = listed(order.ActiveUplinkPort), listed(order.StandbyUplinkPort)
		}
	}
	p.in, p.out = ownLimits(from.InShapingPolicy), ownLimits(from.OutShapingPolicy)
	p.netFlow = ownBool(from.IpfixEnabled)
	return p
}

func ownBool(p *types.BoolPolicy) *bool {
	if p == nil || p.Inherited {
		return nil
	}
	return p.Value
}

func ownLimits(p *types.DVSTrafficShapingPolicy) Limits {
	if p == nil || p.Inherited {
		return Limits{}
	}
	in := func(unit int64, p *types.LongPolicy) *int64 {
		if p == nil || p.Inherited {
			return nil
		}
		return new(p.Value / unit)
	}
	return Limits{
		ownBool(p.Enabled), in(kilobit, p.AverageBandwidth), in(kilobit, p.PeakBandwidth),
		in(kibibyte, p.BurstSize),
	}
}

// setPortPolicy rewrites the parts of held in which p differs from it. A switch older than 6.6 has
// only the deprecated security policy; on a newer one that is never sent, since it would contradict the other.
func setPortPolicy(held *portSetting, p policy, old bool) {
	was := portPolicy(held)
	switch s := p.security; {
	case reflect.DeepEqual(s, was.security) && reflect.DeepEqual(p.learning, was.learning):
	case old:
		held.SecurityPolicy = &types.DVSSecurityPolicy{
			InheritablePolicy: inherits(s == Security{}),
			AllowPromiscuous:  boolPolicy(s.Promiscuous), ForgedTransmits: boolPolicy(s.ForgedTransmits),
			MacChanges: boolPolicy(s.MACChanges),
		}
	default:
		held.MacManagementPolicy = macPolicy(s, p.learning)
	}
	if !old {
		held.SecurityPolicy = nil
	}
	if !reflect.DeepEqual(p.teaming, was.teaming) {
		held.UplinkTeamingPolicy = teamingPolicy(core.Copy(held.UplinkTeamingPolicy).FailureCriteria, p.teaming)
	}
	if !reflect.DeepEqual(p.in, was.in) {
		held.InShapingPolicy = shapingPolicy(p.in)
	}
	if !reflect.DeepEqual(p.out, was.out) {
		held.OutShapingPolicy = shapingPolicy(p.out)
	}
	if !same(p.netFlow, was.netFlow) {
		held.IpfixEnabled = boolPolicy(p.netFlow)
	}
}

func inherits(yes bool) types.InheritablePolicy { return types.InheritablePolicy{Inherited: yes} }

func boolPolicy(value *bool) *types.BoolPolicy {
	return &types.BoolPolicy{InheritablePolicy: inherits(value == nil), Value: value}
}

func macPolicy(s Security, l Learning) *types.DVSMacManagementPolicy {
	return &types.DVSMacManagementPolicy{
		InheritablePolicy: inherits(s == Security{} && l == Learning{}),
		AllowPromiscuous:  s.Promiscuous, ForgedTransmits: s.ForgedTransmits, MacChanges: s.MACChanges,
		MacLearningPolicy: &types.DVSMacLearningPolicy{
			InheritablePolicy: inherits(l == Learning{}),
			Enabled:           core.Or(l.Enabled, false), AllowUnicastFlooding: l.Flooding, Limit: l.Limit,
			LimitPolicy: core.Or(l.LimitPolicy, ""),
		},
	}
}

func teamingPolicy(criteria *types.DVSFailureCriteria, t Teaming) *types.VmwareUplinkPortTeamingPolicy {
	criteria = core.Copy(criteria)
	criteria.Inherited, criteria.CheckBeacon = t.Detection == nil, boolPolicy(checksBeacon(t.Detection))
	return &types.VmwareUplinkPortTeamingPolicy{
		InheritablePolicy: inherits(t.empty()),
		Policy: &types.StringPolicy{
			InheritablePolicy: inherits(t.LoadBalancing == nil), Value: core.Or(t.LoadBalancing, ""),
		},
		ReversePolicy: boolPolicy(t.Inbound), NotifySwitches: boolPolicy(t.Notify),
		RollingOrder:    boolPolicy(not(t.Failback)),
		FailureCriteria: criteria,
		UplinkPortOrder: &types.VMwareUplinkPortOrderPolicy{
			InheritablePolicy: inherits(t.Active == nil), ActiveUplinkPort: t.Active,
			StandbyUplinkPort: t.Standby,
		},
	}
}

func shapingPolicy(l Limits) *types.DVSTrafficShapingPolicy {
	of := func(unit int64, value *int64) *types.LongPolicy {
		return &types.LongPolicy{InheritablePolicy: inherits(value == nil), Value: core.Or(value, 0) * unit}
	}
	return &types.DVSTrafficShapingPolicy{
		InheritablePolicy: inherits(l == Limits{}), Enabled: boolPolicy(l.Enabled),
		AverageBandwidth: of(kilobit, l.Average), PeakBandwidth: of(kilobit, l.Peak), BurstSize: of(kibibyte, l.Burst),
	}
}

// tagging is a distributed port group's VLAN setting.
type tagging struct {
	ids                       VLANs
	trunk, private, inherited bool
}

func taggingOf(spec types.BaseVmwareDistributedVirtualSwitchVlanSpec) tagging {
	switch v := spec.(type) {
	case *types.VmwareDistributedVirtualSwitchVlanIdSpec:
		return tagging{ids: oneVLAN(v.VlanId), inherited: v.Inherited}
	case *types.VmwareDistributedVirtualSwitchTrunkVlanSpec:
		return tagging{ids: merged(v.VlanId), trunk: true, inherited: v.Inherited}
	case *types.VmwareDistributedVirtualSwitchPvlanSpec:
		return tagging{ids: oneVLAN(v.PvlanId), private: true, inherited: v.Inherited}
	}
	return tagging{ids: oneVLAN(0), inherited: true}
}

func (t tagging) spec() types.BaseVmwareDistributedVirtualSwitchVlanSpec {
	base := types.VmwareDistributedVirtualSwitchVlanSpec{InheritablePolicy: inherits(t.inherited)}
	switch {
	case t.trunk:
		return &types.VmwareDistributedVirtualSwitchTrunkVlanSpec{
			VmwareDistributedVirtualSwitchVlanSpec: base, VlanId: t.ids,
		}
	case t.private:
		return &types.VmwareDistributedVirtualSwitchPvlanSpec{
			VmwareDistributedVirtualSwitchVlanSpec: base, PvlanId: t.ids[0].Start,
		}
	}
	return &types.VmwareDistributedVirtualSwitchVlanIdSpec{
		VmwareDistributedVirtualSwitchVlanSpec: base, VlanId: t.ids[0].Start,
	}
}

// id is the value of vlan_id in a result.
func (t tagging) id() any {
	if t.trunk {
		return t.ids.String()
	}
	return t.ids[0].Start
}

// uplinkNames lists what a failover order may name: the uplinks, and the link aggregation groups.
func uplinkNames(config *types.VMwareDVSConfigInfo) []string {
	array, _ := config.UplinkPortPolicy.(*types.DVSNameArrayUplinkPortPolicy)
	names := listed(core.Copy(array).UplinkPortName)
	for _, group := range config.LacpGroupConfig {
		names = append(names, group.Name)
	}
	return names
}

func bindingOf(portGroupType string) string {
	return cmp.Or(map[string]string{"earlyBinding": "static", "lateBinding": "dynamic"}[portGroupType], portGroupType)
}
