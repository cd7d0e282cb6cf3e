package networking

import (
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/vim"
)

func switchPortDefaults(uplinks []string) *types.VMwareDVSPortSetting {
	flag := func(on bool) *types.BoolPolicy { return &types.BoolPolicy{Value: &on} }
	shaping := func() *types.DVSTrafficShapingPolicy {
		return &types.DVSTrafficShapingPolicy{
			Enabled: flag(false), AverageBandwidth: &types.LongPolicy{Value: 100_000_000},
			PeakBandwidth: &types.LongPolicy{Value: 100_000_000}, BurstSize: &types.LongPolicy{Value: 100 << 20},
		}
	}
	return &types.VMwareDVSPortSetting{
		DVPortSetting: types.DVPortSetting{
			Blocked: flag(false), InShapingPolicy: shaping(), OutShapingPolicy: shaping(),
			NetworkResourcePoolKey: &types.StringPolicy{Value: "-1"},
		},
		Vlan: &types.VmwareDistributedVirtualSwitchVlanIdSpec{}, IpfixEnabled: flag(false), TxUplink: flag(false),
		UplinkTeamingPolicy: &types.VmwareUplinkPortTeamingPolicy{
			Policy: &types.StringPolicy{Value: "loadbalance_srcid"}, ReversePolicy: flag(true),
			NotifySwitches: flag(true), RollingOrder: flag(false),
			FailureCriteria: &types.DVSFailureCriteria{CheckBeacon: flag(false)},
			UplinkPortOrder: &types.VMwareUplinkPortOrderPolicy{ActiveUplinkPort: slices.Clone(uplinks)},
		},
		SecurityPolicy: &types.DVSSecurityPolicy{
			AllowPromiscuous: flag(false), MacChanges: flag(false), ForgedTransmits: flag(false),
		},
		MacManagementPolicy: &types.DVSMacManagementPolicy{
			AllowPromiscuous: new(false), MacChanges: new(false), ForgedTransmits: new(false),
			MacLearningPolicy: &types.DVSMacLearningPolicy{
				AllowUnicastFlooding: new(false), Limit: new(int32(4096)), LimitPolicy: "allow",
			},
		},
	}
}

// inheritedSettings is what a port group that overrides nothing reports.
func inheritedSettings(config *types.VMwareDVSConfigInfo) *types.VMwareDVSPortSetting {
	settings := vim.Clone(config.DefaultPortConfig.(*types.VMwareDVSPortSetting))
	markInherited(reflect.ValueOf(settings))
	return settings
}

func markInherited(v reflect.Value) {
	v = vim.Indirect(v)
	if v.Kind() != reflect.Struct {
		return
	}
	if policy, ok := v.Addr().Interface().(*types.InheritablePolicy); ok {
		policy.Inherited = true
	}
	for i := range v.NumField() {
		markInherited(v.Field(i))
	}
}

// mergePolicies applies the struct sent to held. What is left out stays, and a policy that is sent
// as inherited takes the switch's values whatever else it holds.
func mergePolicies(held, sent, fromSwitch reflect.Value) {
	for i := range sent.NumField() {
		to, from := held.Field(i), sent.Field(i)
		policy, isPolicy := from.Interface().(types.BaseInheritablePolicy)
		switch {
		case from.Kind() == reflect.Struct:
			mergePolicies(to, from, fromSwitch.Field(i))
		case from.Kind() == reflect.Bool:
			to.Set(from)
		case from.IsZero():
		case isPolicy && policy.GetInheritablePolicy().Inherited:
			to.Set(fromSwitch.Field(i))
		case isPolicy && hasParts(policy) && !to.IsNil() && !fromSwitch.Field(i).IsNil():
			mergePolicies(to.Elem(), from.Elem(), fromSwitch.Field(i).Elem())
		default:
			to.Set(from)
		}
	}
}

func hasParts(policy types.BaseInheritablePolicy) bool {
	switch policy.(type) {
	case *types.DVSTrafficShapingPolicy, *types.VmwareUplinkPortTeamingPolicy, *types.DVSFailureCriteria,
		*types.DVSSecurityPolicy, *types.DVSMacManagementPolicy, *types.DVSMacLearningPolicy:
		return true
	}
	return false
}

func checkPortSettings(s *types.VMwareDVSPortSetting, config *types.VMwareDVSConfigInfo) vim.Fault {
	uplinks := config.UplinkPortPolicy.(*types.DVSNameArrayUplinkPortPolicy).UplinkPortName
	s = vim.Clone(s)
	vim.FillStructs(s, switchPortDefaults(uplinks)) // a recorded switch may lack any policy
	teaming, learning := s.UplinkTeamingPolicy, s.MacManagementPolicy.MacLearningPolicy
	switch {
	case s.Vlan != nil && !isValidVLAN(s.Vlan, config.PvlanConfig):
		return vim.Because(&types.DvsFault{}, "The VLAN is out of range, or not in the switch's private VLAN map.")
	case teaming.Policy.Value != "loadbalance_loadbased" && !slices.Contains(teamingPolicies, teaming.Policy.Value):
		return vim.InvalidArgument("uplinkTeamingPolicy.policy")
	case !isOrderOf(uplinks, teaming.UplinkPortOrder.ActiveUplinkPort, teaming.UplinkPortOrder.StandbyUplinkPort):
		return vim.InvalidArgument("uplinkTeamingPolicy.uplinkPortOrder")
	case vim.OrZero(learning.Limit) < 0 || vim.OrZero(learning.Limit) > 4096 ||
		!slices.Contains([]string{"", "allow", "drop", "ALLOW", "DROP"}, learning.LimitPolicy):
		return vim.InvalidArgument("macManagementPolicy.macLearningPolicy")
	}
	for _, shaping := range []*types.DVSTrafficShapingPolicy{s.InShapingPolicy, s.OutShapingPolicy} {
		if vim.IsTrue(shaping.Enabled.Value) &&
			!isShapeable(shaping.AverageBandwidth.Value, shaping.PeakBandwidth.Value, shaping.BurstSize.Value) {
			return vim.InvalidArgument("shapingPolicy")
		}
	}
	return nil
}

func isValidVLAN(spec types.BaseVmwareDistributedVirtualSwitchVlanSpec, private []types.VMwareDVSPvlanMapEntry) bool {
	switch vlan := spec.(type) {
	case *types.VmwareDistributedVirtualSwitchVlanIdSpec:
		return vlan.VlanId >= 0 && vlan.VlanId <= 4094
	case *types.VmwareDistributedVirtualSwitchTrunkVlanSpec:
		return len(vlan.VlanId) > 0 && !slices.ContainsFunc(vlan.VlanId, func(r types.NumericRange) bool {
			return r.Start < 0 || r.End < r.Start || r.End > 4094
		})
	case *types.VmwareDistributedVirtualSwitchPvlanSpec:
		return slices.ContainsFunc(private, func(e types.VMwareDVSPvlanMapEntry) bool {
			return e.SecondaryVlanId == vlan.PvlanId
		})
	}
	return false
}
