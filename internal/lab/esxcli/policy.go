package esxcli

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/printout"
	"plumb.vmware/internal/lab/vim"
)

type networkPolicy = types.HostNetworkPolicy

// cliPolicy is one part of a network policy, which esxcli gets and sets on a switch or a port group.
type cliPolicy struct {
	name    string
	options []cliOption
	set     func(*networkPolicy, cliOptions) error
	inherit func(*networkPolicy)
	// show and overrides get a policy with no nil part.
	show      func(effective networkPolicy, uplinks []string) []printout.Field
	overrides func(own networkPolicy) []printout.Field
}

// balancing holds the API's word, the word that set takes and the word that get shows.
var balancing = [][3]string{
	{"loadbalance_srcid", "portid", "srcport"}, {"loadbalance_srcmac", "mac", "srcmac"},
	{"loadbalance_ip", "iphash", "iphash"}, {"failover_explicit", "explicit", "explicit"},
}

func installPolicy(l *kernel.Lab) {
	cliPolicy{
		name: "security", set: cliSetSecurity, show: cliShowSecurity, inherit: func(p *networkPolicy) {
			p.Security = nil
		},
		options: []cliOption{
			{"p", "allow-promiscuous", "boolean", false}, {"o", "allow-promiscuous", "boolean", false},
			{"m", "allow-mac-change", "boolean", false}, {"f", "allow-forged-transmits", "boolean", false},
		},
		overrides: func(p networkPolicy) []printout.Field {
			return record("Override Vswitch Allow Promiscuous", p.Security.AllowPromiscuous != nil,
				"Override Vswitch Allow MAC Address Change", p.Security.MacChanges != nil,
				"Override Vswitch Allow Forged Transmits", p.Security.ForgedTransmits != nil)
		},
	}.add(l)
	cliPolicy{
		name: "failover", set: cliSetFailover, show: cliShowFailover, inherit: func(p *networkPolicy) {
			p.NicTeaming = nil
		},
		options: []cliOption{
			{"a", "active-uplinks", "text", false}, {"s", "standby-uplinks", "text", false},
			{"b", "failback", "boolean", false},
			{"n", "notify-switches", "boolean", false}, {"f", "failure-detection", "text", false},
			{"l", "load-balancing", "text", false},
		},
		overrides: func(p networkPolicy) []printout.Field {
			team := p.NicTeaming
			return record("Override Vswitch Load Balancing", team.Policy != "",
				"Override Vswitch Network Failure Detection", team.FailureCriteria != nil,
				"Override Vswitch Notify Switches", team.NotifySwitches != nil,
				"Override Vswitch Failback", team.RollingOrder != nil, "Override Vswitch Uplinks", team.NicOrder != nil)
		},
	}.add(l)
	cliPolicy{
		name: "shaping", set: cliSetShaping, show: cliShowShaping, inherit: func(p *networkPolicy) {
			p.ShapingPolicy = nil
		},
		options: []cliOption{
			{"e", "enabled", "boolean", false}, {"b", "avg-bandwidth", "number", false},
			{"k", "peak-bandwidth", "number", false}, {"t", "burst-size", "number", false},
		},
		overrides: func(p networkPolicy) []printout.Field {
			return record("Override Vswitch Enabled", p.ShapingPolicy.Enabled != nil)
		},
	}.add(l)
}

func (c cliPolicy) add(l *kernel.Lab) {
	onSwitch, onGroup := standardSwitchCLI+"policy "+c.name, standardSwitchCLI+"portgroup policy "+c.name
	addCLIRead(l, onSwitch+" get", c.getOnSwitch, switchOption)
	addCLIRead(l, onGroup+" get", c.getOnPortGroup, portGroupOption)
	addCLIWrite(l, onSwitch+" set", editSwitch(func(
		_ *hostd.Tool, spec *types.HostVirtualSwitchSpec, given cliOptions,
	) error {
		return c.set(vim.Made(&spec.Policy), given)
	}), append([]cliOption{switchOption}, c.options...)...)
	// The first option with a letter wins, so here -p is the name and no longer promiscuous mode.
	addCLIWrite(l, onGroup+" set", editPortGroup(func(
		_ *hostd.Tool, spec *types.HostPortGroupSpec, given cliOptions,
	) error {
		if given.flag("use-vswitch") {
			c.inherit(&spec.Policy)
		}
		return c.set(&spec.Policy, given)
	}), append([]cliOption{portGroupOption, {"u", "use-vswitch", "switch", false}}, c.options...)...)
}

func withEveryPart(p networkPolicy) networkPolicy {
	vim.Made(&p.Security)
	vim.Made(&p.NicTeaming)
	vim.Made(&p.ShapingPolicy)
	return p
}

func (c cliPolicy) getOnSwitch(t *hostd.Tool, given cliOptions) (*printout.Result, error) {
	s, err := switchNamed(t, given["vswitch-name"])
	if err != nil {
		return nil, err
	}
	fields := c.show(withEveryPart(*vim.Made(&s.Spec.Policy)), bondOf(&s.Spec).NicDevice)
	return &printout.Result{Type: vim.UpperFirst(c.name) + "Policy", Records: [][]printout.Field{fields}}, nil
}

func (c cliPolicy) getOnPortGroup(t *hostd.Tool, given cliOptions) (*printout.Result, error) {
	group, err := portGroupNamed(t, given["portgroup-name"])
	if err != nil {
		return nil, err
	}
	s, err := switchNamed(t, group.Spec.VswitchName)
	fields := append(c.show(withEveryPart(group.ComputedPolicy), bondOf(&s.Spec).NicDevice),
		c.overrides(withEveryPart(group.Spec.Policy))...)
	return &printout.Result{
		Type: "Portgroup" + vim.UpperFirst(c.name) + "Policy", Records: [][]printout.Field{fields},
	}, err
}

func cliSetSecurity(p *networkPolicy, given cliOptions) error {
	security := vim.Made(&p.Security)
	given.setFlag("allow-promiscuous", &security.AllowPromiscuous)
	given.setFlag("allow-mac-change", &security.MacChanges)
	given.setFlag("allow-forged-transmits", &security.ForgedTransmits)
	return nil
}

func cliShowSecurity(p networkPolicy, _ []string) []printout.Field {
	return record("Allow Promiscuous", vim.IsTrue(p.Security.AllowPromiscuous), "Allow MAC Address Change",
		vim.IsTrue(p.Security.MacChanges),
		"Allow Forged Transmits", vim.IsTrue(p.Security.ForgedTransmits))
}

func cliSetFailover(p *networkPolicy, given cliOptions) error {
	team := vim.Made(&p.NicTeaming)
	given.setFlag("notify-switches", &team.NotifySwitches)
	if given.has("failback") {
		team.RollingOrder = new(!given.flag("failback"))
	}
	if word, ok := given["load-balancing"]; ok {
		i := slices.IndexFunc(balancing, func(words [3]string) bool { return words[1] == word })
		if i < 0 {
			return cliErrorf("Invalid load balancing policy: %s", word)
		}
		team.Policy = balancing[i][0]
	}
	if word, ok := given["failure-detection"]; ok {
		if word != "link" && word != "beacon" {
			return cliErrorf("Invalid failure detection method: %s", word)
		}
		vim.Made(&team.FailureCriteria).CheckBeacon = new(word == "beacon")
	}
	if given.has("active-uplinks") || given.has("standby-uplinks") {
		order := vim.Made(&team.NicOrder)
		active, standby := given.list("active-uplinks"), given.list("standby-uplinks")
		if !given.has("active-uplinks") {
			active = namesBesides(order.ActiveNic, standby)
		}
		if !given.has("standby-uplinks") {
			standby = namesBesides(order.StandbyNic, active)
		}
		order.ActiveNic, order.StandbyNic = active, standby
	}
	return nil
}

func namesBesides(names, taken []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(taken, name) })
}

func cliShowFailover(p networkPolicy, uplinks []string) []printout.Field {
	team, detection := p.NicTeaming, "link"
	if vim.IsTrue(vim.Made(&team.FailureCriteria).CheckBeacon) {
		detection = "beacon"
	}
	order := vim.Made(&team.NicOrder)
	balance := balancing[max(0, slices.IndexFunc(balancing, func(words [3]string) bool {
		return words[0] == team.Policy
	}))]
	return record("Load Balancing", balance[2], "Network Failure Detection", detection, "Notify Switches",
		vim.IsTrue(team.NotifySwitches),
		"Failback", !vim.IsTrue(team.RollingOrder), "Active Adapters", order.ActiveNic, "Standby Adapters",
		order.StandbyNic,
		"Unused Adapters", namesBesides(uplinks, slices.Concat(order.ActiveNic, order.StandbyNic)))
}

// cliSetShaping takes rates in kbit/s and, by its help, the burst in units of 1024 bits; the API holds bit/s and bytes.
func cliSetShaping(p *networkPolicy, given cliOptions) error {
	if !given.has("enabled") {
		if given.has("avg-bandwidth") || given.has("peak-bandwidth") || given.has("burst-size") {
			return cliError("Error: --enabled is required with --avg-bandwidth, --peak-bandwidth and --burst-size")
		}
		return nil
	}
	if given.flag("enabled") && (!given.has("avg-bandwidth") || !given.has("peak-bandwidth") ||
		!given.has("burst-size")) {
		return cliError(
			"Error: --avg-bandwidth, --peak-bandwidth and --burst-size are required to enable traffic shaping",
		)
	}
	p.ShapingPolicy = &types.HostNetworkTrafficShapingPolicy{
		Enabled: new(given.flag("enabled")), BurstSize: given.number("burst-size") * 128,
		AverageBandwidth: given.number("avg-bandwidth") * 1000, PeakBandwidth: given.number("peak-bandwidth") * 1000,
	}
	return nil
}

func cliShowShaping(p networkPolicy, _ []string) []printout.Field {
	s := p.ShapingPolicy
	return record("Enabled", vim.IsTrue(s.Enabled), "Average Bandwidth", s.AverageBandwidth/1000,
		"Peak Bandwidth", s.PeakBandwidth/1000, "Burst Size", s.BurstSize/128)
}
