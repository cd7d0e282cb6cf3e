package network

import (
	"cmp"
	"slices"
	"strings"

	"plumb.vmware/internal/core"
)

// choice is what a task says of one setting: a value, that it be inherited, or nothing.
type choice[T comparable] struct {
	value   *T
	inherit bool
}

func (w choice[T]) given() bool { return w.value != nil || w.inherit }

func exactly[T comparable](value *T) choice[T] { return choice[T]{value: value} }

func word(text string) choice[string] {
	if text == inherited {
		return choice[string]{inherit: true}
	}
	return exactly(core.Given(text))
}

func opposite(w choice[bool]) choice[bool] { return choice[bool]{not(w.value), w.inherit} }

// spelling holds the option names that differ between the two kinds of switch. A task may use
// either; changes and refusals use those that are usual for the kind.
type spelling struct{ security, promiscuous, teaming, balancing, active, standby string }

var (
	standardSpelling = spelling{
		"security", "promiscuous_mode", "teaming", "load_balancing", "active_adapters", "standby_adapters",
	}
	distributedSpelling = spelling{
		"network_policy", "promiscuous", "teaming_policy", "load_balance_policy", "active_uplinks",
		"standby_uplinks",
	}
)

// editor changes a policy as a task asks, and records each change.
type editor struct {
	core.Edit
	spelling
	plan        *core.Plan
	own, parent policy
	// unset is how a change shows a setting that has no value of its own.
	unset any
}

// section is one policy option, with its inherited key.
type section struct {
	*editor
	prefix    string
	inherited *bool
}

func (e *editor) section(option string, i Inheritance) section {
	return section{e, option + ".", i.Inherited}
}

func setOverride[T comparable](s section, name string, own **T, parent *T, want choice[T]) {
	next := *own
	switch {
	case want.value != nil:
		next = want.value
	case want.inherit || core.Or(s.inherited, false):
		next = nil
	case s.inherited != nil:
		next = cmp.Or(next, parent)
	}
	if same(*own, next) {
		return
	}
	show := func(value *T) any {
		if value == nil {
			return s.unset
		}
		return *value
	}
	s.Note(s.prefix+name, show(*own), show(next))
	*own = next
}

func (e *editor) editSecurity(o SecurityOptions) {
	s, own, parent := e.section(e.security, o.Inheritance), &e.own.security, e.parent.security
	setOverride(s, e.promiscuous, &own.Promiscuous, parent.Promiscuous, o.Promiscuous.choice)
	setOverride(s, "forged_transmits", &own.ForgedTransmits, parent.ForgedTransmits, o.ForgedTransmits.choice)
	setOverride(s, "mac_changes", &own.MACChanges, parent.MACChanges, o.MACChanges.choice)
}

func (e *editor) editTeaming(o TeamingOptions, uplinks []string) {
	s, own, parent := e.section(e.teaming, o.Inheritance), &e.own.teaming, e.parent.teaming
	setOverride(s, e.balancing, &own.LoadBalancing, parent.LoadBalancing, word(o.LoadBalancing))
	setOverride(s, "network_failure_detection", &own.Detection, parent.Detection, word(o.Detection))
	setOverride(s, "notify_switches", &own.Notify, parent.Notify, o.Notify.choice)
	setOverride(s, "inbound_policy", &own.Inbound, parent.Inbound, o.Inbound.choice)
	if rolling := not(own.Failback); o.RollingOrder.given() {
		setOverride(s, "rolling_order", &rolling, not(parent.Failback), o.RollingOrder.choice)
		own.Failback = not(rolling)
	} else {
		setOverride(s, "failback", &own.Failback, parent.Failback, o.Failback.choice)
	}
	switch now := own.over(parent); {
	case o.inheritsOrder() || core.Or(o.Inherited, false):
		e.setOrder(nil, nil)
	case o.Active != nil || o.Standby != nil || o.Inherited != nil:
		e.setOrder(e.order(o, now.Active, now.Standby, uplinks))
	}
}

// order lays the task's lists over today's. An uplink that the task puts in one list leaves the other.
func (e *editor) order(o TeamingOptions, active, standby, uplinks []string) (newActive, newStandby []string) {
	newActive = pick(e.plan, e.teaming+"."+e.active, o.Active, uplinks)
	newStandby = pick(e.plan, e.teaming+"."+e.standby, o.Standby, uplinks)
	if both := among(newActive, newStandby); len(both) > 0 {
		e.plan.Refuse("%s: %s cannot be both active and standby. Keep each uplink in one list",
			e.teaming, core.List(both))
	}
	if o.Active == nil {
		newActive = besides(active, newStandby)
	}
	if o.Standby == nil {
		newStandby = besides(standby, newActive)
	}
	return newActive, newStandby
}

func (e *editor) setOrder(active, standby []string) {
	set := func(name string, own *[]string, next []string) {
		show := func(list []string) any {
			if list == nil {
				return e.unset
			}
			return list
		}
		if (*own == nil) != (next == nil) || !slices.Equal(*own, next) {
			e.Note(e.teaming+"."+name, show(*own), show(next))
			*own = next
		}
	}
	set(e.active, &e.own.teaming.Active, active)
	set(e.standby, &e.own.teaming.Standby, standby)
}

func (e *editor) editShaping(option string, o ShapingOptions, own *Limits, parent Limits) {
	s := e.section(option, o.Inheritance)
	setOverride(s, "enabled", &own.Enabled, parent.Enabled, exactly(o.Enabled))
	setOverride(s, "average_bandwidth", &own.Average, parent.Average, exactly(o.Average))
	setOverride(s, "peak_bandwidth", &own.Peak, parent.Peak, exactly(o.Peak))
	setOverride(s, "burst_size", &own.Burst, parent.Burst, exactly(o.Burst))
	switch now := own.over(parent); {
	case o.Limits == Limits{} || !core.Or(now.Enabled, false):
	case now.Average == nil || now.Peak == nil || now.Burst == nil:
		e.plan.Refuse("%s: shaping needs average_bandwidth, peak_bandwidth and burst_size. Give all three", option)
	case *now.Peak < *now.Average:
		e.plan.Refuse("%s.peak_bandwidth: %d is below the average of %d. Raise it, or lower average_bandwidth",
			option, *now.Peak, *now.Average)
	}
}

// editStandardShaping treats the policy as a host does: overridden as a whole, and without limits while it is off.
func (e *editor) editStandardShaping(o ShapingOptions) {
	own, parent := &e.own.shaping, e.parent.shaping
	if o.Limits != (Limits{}) {
		o.Inherited = new(false)
	}
	if !core.Or(o.over(own.over(parent)).Enabled, false) {
		if cmp.Or(o.Average, o.Peak, o.Burst) != nil {
			e.plan.Refuse("traffic_shaping: a standard switch keeps no limits while shaping is off. " +
				"Set enabled to true, or leave the limits out")
		}
		parent = Limits{Enabled: parent.Enabled}
	}
	e.editShaping("traffic_shaping", o, own, parent)
}

// asNew shows changes as those of an object that had no values before.
func asNew(changes []core.Change) []core.Change {
	for i := range changes {
		changes[i].Before = nil
	}
	return changes
}

// pick returns names as the server spells them, and refuses those that it does not have.
func pick(p *core.Plan, option string, names, candidates []string) []string {
	picked := []string{}
	for _, name := range names {
		i := slices.Index(candidates, name)
		if i < 0 {
			i = slices.IndexFunc(candidates, func(c string) bool {
				return strings.EqualFold(c, strings.TrimSpace(name))
			})
		}
		switch {
		case i < 0:
			p.Refuse("%s: there is no uplink %q to use; the candidates are %s", option, name, core.List(candidates))
		case slices.Contains(picked, candidates[i]):
			p.Refuse("%s: %q is listed twice. Keep one", option, name)
		default:
			picked = append(picked, candidates[i])
		}
	}
	return picked
}

func among(names, others []string) []string {
	return slices.DeleteFunc(listed(names), func(name string) bool { return !slices.Contains(others, name) })
}

func besides(names, others []string) []string {
	return slices.DeleteFunc(listed(names), func(name string) bool { return slices.Contains(others, name) })
}
