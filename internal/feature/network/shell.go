package network

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

// esxcli returns a command for standard switches.
func esxcli(verb string, options ...string) step.Command {
	return step.ESXCLI("network vswitch standard "+verb, options...)
}

func switchOption(name string) string { return "--vswitch-name=" + name }

func groupOption(name string) string { return "--portgroup-name=" + name }

// switchCommands puts the new uplinks to use before it takes the old ones away, since SSH may run over them.
func switchCommands(name string, from, to types.HostVirtualSwitchSpec) (commands []step.Command) {
	vswitch, had, uplinks := switchOption(name), uplinksOf(from), uplinksOf(to)
	if to.Mtu != from.Mtu {
		commands = append(commands, esxcli("set", vswitch, fmt.Sprint("--mtu=", to.Mtu)))
	}
	for _, nic := range besides(uplinks, had) {
		commands = append(commands, esxcli("uplink add", vswitch, "--uplink-name="+nic))
	}
	was, now := policyOptions(*core.Copy(from.Policy)), policyOptions(*core.Copy(to.Policy))
	if len(uplinks) == 0 { // removing the last uplink empties the order
		delete(now["failover"], "active-uplinks")
		delete(now["failover"], "standby-uplinks")
	}
	for _, part := range policyParts {
		if options := changedOptions(part, was[part], now[part]); options != nil {
			commands = append(commands, esxcli("policy "+part+" set", vswitch).With(options...))
		}
	}
	for _, nic := range besides(had, uplinks) {
		commands = append(commands, esxcli("uplink remove", vswitch, "--uplink-name="+nic))
	}
	return commands
}

func portGroupCommands(from, to types.HostPortGroupSpec) (commands []step.Command) {
	group := groupOption(to.Name)
	if to.VlanId != from.VlanId {
		commands = append(commands, esxcli("portgroup set", group, fmt.Sprint("--vlan-id=", to.VlanId)))
	}
	was, now := policyOptions(from.Policy), policyOptions(to.Policy)
	for _, part := range policyParts {
		options := changedOptions(part, was[part], now[part])
		// The one way to inherit a setting again resets its whole policy, before the options beside it apply.
		if len(besides(was[part].names(), now[part].names())) > 0 {
			options = append([]string{"--use-vswitch"}, changedOptions(part, nil, now[part])...)
		}
		if options != nil {
			commands = append(commands, esxcli("portgroup policy "+part+" set", group).With(options...))
		}
	}
	return commands
}

// policyParts have one command each.
var policyParts = []string{"failover", "security", "shaping"}

// cliOptions are the values of a command's options, by name. What a port group inherits has no entry.
type cliOptions map[string]string

func (o cliOptions) names() []string { return slices.Sorted(maps.Keys(o)) }

func (o cliOptions) setFlag(name string, value *bool, yes, no string) {
	if value != nil {
		o[name] = map[bool]string{true: yes, false: no}[*value]
	}
}

// changedOptions lists what turns was into now. Shaping is taken only whole, and the two lists of uplinks together.
func changedOptions(part string, was, now cliOptions) (options []string) {
	differs := func(name string) bool {
		old, had := was[name]
		return !had || old != now[name]
	}
	for _, name := range now.names() {
		withOthers := part == "shaping" && !maps.Equal(was, now) ||
			strings.HasSuffix(name, "-uplinks") && (differs("active-uplinks") || differs("standby-uplinks"))
		if withOthers || differs(name) {
			options = append(options, "--"+name+"="+now[name])
		}
	}
	return options
}

var balancingWords = map[string]string{
	"loadbalance_srcid": "portid", "loadbalance_srcmac": "mac", "loadbalance_ip": "iphash",
	"failover_explicit": "explicit",
}

// policyOptions returns the options for each of policyParts.
func policyOptions(p types.HostNetworkPolicy) map[string]cliOptions {
	security, failover, shaping := cliOptions{}, cliOptions{}, cliOptions{}
	s, t, limits := core.Copy(p.Security), core.Copy(p.NicTeaming), core.Copy(p.ShapingPolicy)
	security.setFlag("allow-promiscuous", s.AllowPromiscuous, "true", "false")
	security.setFlag("allow-mac-change", s.MacChanges, "true", "false")
	security.setFlag("allow-forged-transmits", s.ForgedTransmits, "true", "false")

	failover.setFlag("notify-switches", t.NotifySwitches, "true", "false")
	failover.setFlag("failback", t.RollingOrder, "false", "true")
	failover.setFlag("failure-detection", core.Copy(t.FailureCriteria).CheckBeacon, "beacon", "link")
	if t.Policy != "" {
		failover["load-balancing"] = balancingWords[t.Policy]
	}
	if order := t.NicOrder; order != nil {
		failover["active-uplinks"] = strings.Join(order.ActiveNic, ",")
		failover["standby-uplinks"] = strings.Join(order.StandbyNic, ",")
	}

	// By esxcli's help, rates are in kilobits a second and the burst in units of 1024 bits.
	shaping.setFlag("enabled", limits.Enabled, "true", "false")
	if core.Or(limits.Enabled, false) {
		shaping["avg-bandwidth"] = fmt.Sprint(limits.AverageBandwidth / kilobit)
		shaping["peak-bandwidth"] = fmt.Sprint(limits.PeakBandwidth / kilobit)
		shaping["burst-size"] = fmt.Sprint(limits.BurstSize / 128)
	}
	return map[string]cliOptions{"security": security, "failover": failover, "shaping": shaping}
}
