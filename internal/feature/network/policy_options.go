package network

import (
	"slices"
	"strings"

	"plumb.vmware/internal/core"
)

// Inheritance is the option that every policy of a port group has.
type Inheritance struct {
	Inherited *bool `arg:"inherited" doc:"C(true) hands the whole policy back to the switch. C(false) makes all of it the port group's own, with today's values for what is not given."`
}

func (i Inheritance) check(bad func(option, problem string), overrides bool) {
	if core.Or(i.Inherited, false) && overrides {
		bad("inherited", "is true, so the values beside it could have no effect: leave out either")
	}
}

// SecurityOptions are a port group's security policy.
type SecurityOptions struct {
	Inheritance
	Promiscuous     Flag            `arg:"promiscuous_mode" aliases:"promiscuous" doc:"A guest may receive all traffic: C(true), C(false) or, on a standard switch, C(inherited)."`
	ForgedTransmits Flag            `arg:"forged_transmits" doc:"A guest may send from another MAC address; values likewise."`
	MACChanges      Flag            `arg:"mac_changes" doc:"A guest may change its MAC address; values likewise."`
	Learning        LearningOptions `arg:"mac_learning" doc:"Distributed: learn the MAC addresses behind each port. This overrides the rest of the security policy too, with today's values."`
}

// Validate implements modutil's hook.
func (o *SecurityOptions) Validate(bad func(option, problem string)) { o.check(bad, o.overrides()) }

func (o SecurityOptions) overrides() bool {
	return o.Promiscuous.value != nil || o.ForgedTransmits.value != nil || o.MACChanges.value != nil
}

// LearningOptions are a distributed port group's MAC learning.
type LearningOptions struct {
	Inheritance
	Enabled     *bool  `arg:"enabled" doc:"Whether addresses are learnt."`
	Flooding    *bool  `arg:"allow_unicast_flooding" doc:"Frames for an unknown address go to every port that learns."`
	Limit       *int32 `arg:"limit" min:"0" max:"4096" doc:"How many addresses a port may learn."`
	LimitPolicy string `arg:"limit_policy" choices:"allow,drop" doc:"What happens to frames past the limit."`
}

// Validate implements modutil's hook.
func (o *LearningOptions) Validate(bad func(option, problem string)) {
	o.check(bad, *o != LearningOptions{Inheritance: o.Inheritance})
}

func (o LearningOptions) overrides() bool {
	return o != LearningOptions{} && !core.Or(o.Inherited, false)
}

// TeamingOptions are a port group's teaming and failover.
type TeamingOptions struct {
	Inheritance
	LoadBalancing string   `arg:"load_balancing" aliases:"load_balance_policy" choices:"loadbalance_ip,loadbalance_srcmac,loadbalance_srcid,loadbalance_loadbased,failover_explicit,inherited" doc:"How an uplink is chosen. C(loadbalance_loadbased) needs a distributed switch."`
	Detection     string   `arg:"network_failure_detection" choices:"link_status_only,beacon_probing,inherited" doc:"How a failed uplink is noticed."`
	Notify        Flag     `arg:"notify_switches" doc:"Tell the physical switches of a failover: C(true), C(false) or C(inherited)."`
	Failback      Flag     `arg:"failback" doc:"An uplink that recovers takes its traffic back; values likewise."`
	RollingOrder  Flag     `arg:"rolling_order" doc:"The opposite of I(failback)."`
	Inbound       Flag     `arg:"inbound_policy" doc:"Distributed: the policy applies to inbound frames too; values likewise."`
	Active        []string `arg:"active_adapters" aliases:"active_uplinks" split:"true" doc:"The uplinks in use, in order: C(vmnic1) on a standard switch, C(Uplink 1) on a distributed one. One in neither list is unused. C(inherited) hands both lists back to the switch."`
	Standby       []string `arg:"standby_adapters" aliases:"standby_uplinks" split:"true" doc:"The uplinks that take over, in order."`
}

// Validate implements modutil's hook.
func (o *TeamingOptions) Validate(bad func(option, problem string)) {
	ordered := o.Active != nil && !inheritsOrder(o.Active) || o.Standby != nil && !inheritsOrder(o.Standby)
	flagged := slices.ContainsFunc([]Flag{o.Notify, o.Failback, o.RollingOrder, o.Inbound}, func(f Flag) bool {
		return f.value != nil
	})
	o.check(bad, ordered || flagged || word(o.LoadBalancing).value != nil || word(o.Detection).value != nil)
	if ordered && o.inheritsOrder() {
		bad("", "has one list of uplinks inherited and the other given, but the two go together: give both, or neither")
	}
	back, rolling := o.Failback.choice, opposite(o.RollingOrder.choice)
	if back.given() && rolling.given() && !same(back.value, rolling.value) {
		bad("rolling_order", "is the opposite of failback, and the two disagree: give only one")
	}
}

func (o TeamingOptions) inheritsOrder() bool {
	return inheritsOrder(o.Active) || inheritsOrder(o.Standby)
}

func inheritsOrder(list []string) bool {
	return len(list) == 1 && strings.EqualFold(list[0], inherited)
}

// ShapingOptions are a port group's traffic shaping in one direction.
type ShapingOptions struct {
	Inheritance
	Limits
}

// Validate implements modutil's hook.
func (o *ShapingOptions) Validate(bad func(option, problem string)) {
	o.check(bad, o.Limits != Limits{})
}

// Limits are the values of traffic shaping, as options and in the result.
type Limits struct {
	Enabled *bool  `arg:"enabled" json:"enabled" doc:"Whether traffic is shaped. That takes all three limits."`
	Average *int64 `arg:"average_bandwidth" json:"average_bandwidth" min:"1" max:"9000000000000" doc:"The average rate, in kbit/s."`
	Peak    *int64 `arg:"peak_bandwidth" json:"peak_bandwidth" min:"1" max:"9000000000000" doc:"The rate during a burst, in kbit/s."`
	Burst   *int64 `arg:"burst_size" json:"burst_size" min:"1" max:"9000000000000" doc:"The size of a burst, in KiB."`
}
