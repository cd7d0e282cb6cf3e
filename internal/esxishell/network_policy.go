package esxishell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// policyOptions is a network policy as esxcli's options and their values, by the command that takes them.
// What a port group inherits has no entry.
type policyOptions map[string]map[string]string

var balancingWords = map[string]string{
	"loadbalance_srcid": "portid", "loadbalance_srcmac": "mac", "loadbalance_ip": "iphash", "failover_explicit": "explicit",
}

func policyOptionsOf(p types.HostNetworkPolicy) policyOptions {
	security, failover, shaping := map[string]string{}, map[string]string{}, map[string]string{}
	flag := func(options map[string]string, name string, value *bool, yes, no string) {
		if value != nil {
			options[name] = map[bool]string{true: yes, false: no}[*value]
		}
	}
	s, t, limits := core.Copy(p.Security), core.Copy(p.NicTeaming), core.Copy(p.ShapingPolicy)
	flag(security, "allow-promiscuous", s.AllowPromiscuous, "true", "false")
	flag(security, "allow-mac-change", s.MacChanges, "true", "false")
	flag(security, "allow-forged-transmits", s.ForgedTransmits, "true", "false")

	flag(failover, "notify-switches", t.NotifySwitches, "true", "false")
	flag(failover, "failback", t.RollingOrder, "false", "true")
	flag(failover, "failure-detection", core.Copy(t.FailureCriteria).CheckBeacon, "beacon", "link")
	if t.Policy != "" {
		failover["load-balancing"] = balancingWords[t.Policy]
	}
	if order := t.NicOrder; order != nil {
		failover["active-uplinks"], failover["standby-uplinks"] = strings.Join(order.ActiveNic, ","), strings.Join(order.StandbyNic, ",")
	}

	// By esxcli's help, rates are in kilobits a second and the burst in units of 1024 bits.
	if flag(shaping, "enabled", limits.Enabled, "true", "false"); core.Or(limits.Enabled, false) {
		shaping["avg-bandwidth"], shaping["peak-bandwidth"] = fmt.Sprint(limits.AverageBandwidth/1000), fmt.Sprint(limits.PeakBandwidth/1000)
		shaping["burst-size"] = fmt.Sprint(limits.BurstSize / 128)
	}
	return policyOptions{"security": security, "failover": failover, "shaping": shaping}
}

// dropOrder is for a switch that is left with no uplink: removing them empties the order.
func (p policyOptions) dropOrder() {
	delete(p["failover"], "active-uplinks")
	delete(p["failover"], "standby-uplinks")
}

// commands lists what turns the policy from into p. The one way to inherit a setting again is
// --use-vswitch, which resets its whole policy before the options beside it apply.
func (p policyOptions) commands(from policyOptions, namespace, object string) (commands [][]string) {
	for _, part := range slices.Sorted(maps.Keys(p)) {
		was, now := from[part], p[part]
		reset := namespace != "policy" && slices.ContainsFunc(slices.Collect(maps.Keys(was)), func(name string) bool { _, kept := now[name]; return !kept })
		differs := func(name string) bool { old, had := was[name]; return !had || old != now[name] }
		var options []string
		if reset {
			options = []string{"--use-vswitch"}
		}
		for _, name := range slices.Sorted(maps.Keys(now)) {
			// Shaping is taken only whole, and the two lists of uplinks only make sense together.
			withOthers := part == "shaping" && !maps.Equal(was, now) ||
				strings.HasSuffix(name, "-uplinks") && (differs("active-uplinks") || differs("standby-uplinks"))
			if reset || withOthers || differs(name) {
				options = append(options, "--"+name+"="+now[name])
			}
		}
		if options != nil {
			commands = append(commands, standard(namespace+" "+part+" set", append([]string{object}, options...)...))
		}
	}
	return commands
}
