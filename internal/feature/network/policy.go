package network

import "cmp"

// Security is a security policy. Here and below, nil is what a port group inherits, or in a dry run
// what the host has yet to choose.
type Security struct {
	Promiscuous     *bool `arg:"promiscuous_mode" aliases:"promiscuous" json:"promiscuous_mode" doc:"A guest may receive all traffic."`
	ForgedTransmits *bool `arg:"forged_transmits" json:"forged_transmits" doc:"A guest may send from another MAC address."`
	MACChanges      *bool `arg:"mac_changes" json:"mac_changes" doc:"A guest may change its MAC address."`
}

// Learning is a MAC learning policy.
type Learning struct {
	Enabled     *bool   `json:"enabled" doc:"Whether addresses are learnt."`
	Flooding    *bool   `json:"allow_unicast_flooding" doc:"Frames for an unknown address go to every port that learns."`
	Limit       *int32  `json:"limit" doc:"How many addresses a port may learn."`
	LimitPolicy *string `json:"limit_policy" doc:"C(allow) or C(drop)."`
}

// Teaming is a teaming policy. Active and Standby are both nil, or neither is.
type Teaming struct {
	LoadBalancing *string  `json:"load_balancing" doc:"How an uplink is chosen."`
	Detection     *string  `json:"network_failure_detection" doc:"How a failed uplink is noticed."`
	Notify        *bool    `json:"notify_switches" doc:"The physical switches are told of a failover."`
	Failback      *bool    `json:"failback" doc:"An uplink that recovers takes its traffic back."`
	Inbound       *bool    `json:"inbound_policy,omitempty" doc:"Distributed: the policy applies to inbound frames too."`
	Active        []string `json:"active_adapters" doc:"The uplinks in use, in order."`
	Standby       []string `json:"standby_adapters" doc:"The uplinks that take over, in order."`
}

// policy is what a switch of either kind sets, or what a port group overrides, in the task's units.
type policy struct {
	security         Security
	learning         Learning
	teaming          Teaming
	shaping, in, out Limits
	netFlow          *bool
}

// over returns what is in effect for a port group with policy p on a switch with policy parent.
func (p policy) over(parent policy) policy {
	return policy{
		security: Security{
			cmp.Or(p.security.Promiscuous, parent.security.Promiscuous),
			cmp.Or(p.security.ForgedTransmits, parent.security.ForgedTransmits),
			cmp.Or(p.security.MACChanges, parent.security.MACChanges),
		},
		learning: cmp.Or(p.learning, parent.learning),
		teaming:  p.teaming.over(parent.teaming),
		shaping:  p.shaping.over(parent.shaping), in: p.in.over(parent.in), out: p.out.over(parent.out),
		netFlow: cmp.Or(p.netFlow, parent.netFlow),
	}
}

func (t Teaming) over(parent Teaming) Teaming {
	if t.Active == nil {
		t.Active, t.Standby = parent.Active, parent.Standby
	}
	t.LoadBalancing, t.Detection = cmp.Or(t.LoadBalancing, parent.LoadBalancing), cmp.Or(t.Detection, parent.Detection)
	t.Notify, t.Failback = cmp.Or(t.Notify, parent.Notify), cmp.Or(t.Failback, parent.Failback)
	t.Inbound = cmp.Or(t.Inbound, parent.Inbound)
	return t
}

func (t Teaming) empty() bool {
	return t.Active == nil && cmp.Or(t.LoadBalancing, t.Detection) == nil &&
		cmp.Or(t.Notify, t.Failback, t.Inbound) == nil
}

func (l Limits) over(parent Limits) Limits {
	return Limits{
		cmp.Or(l.Enabled, parent.Enabled), cmp.Or(l.Average, parent.Average), cmp.Or(l.Peak, parent.Peak),
		cmp.Or(l.Burst, parent.Burst),
	}
}

// The two ways to notice a failed uplink, and the units of Limits.
const (
	linkStatus, beaconProbing = "link_status_only", "beacon_probing"
	kilobit, kibibyte         = 1000, 1024
)

func detection(beacon *bool) *string {
	switch {
	case beacon == nil:
		return nil
	case *beacon:
		return new(beaconProbing)
	}
	return new(linkStatus)
}

func checksBeacon(detection *string) *bool {
	if detection == nil {
		return nil
	}
	return new(*detection == beaconProbing)
}

func not(b *bool) *bool {
	if b == nil {
		return nil
	}
	return new(!*b)
}

func same[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

// listed returns a copy that is never nil.
func listed(names []string) []string { return append([]string{}, names...) }
