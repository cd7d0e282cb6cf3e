package site

import (
	"slices"

	"plumb.vmware/internal/core"
)

type reach struct {
	Network, Host Ref
	Reaches       bool
}

type foreseenReach struct {
	core.Gives[reach]
	Network, Host Ref
}

// ForeseeReach tells the later tasks of a dry run that a host will gain or lose a network. Each host
// has a record of its own, since forks that work on different hosts do not see each other's.
func ForeseeReach(p *core.Plan, network, host Ref, reaches bool) {
	core.Foresee(p, foreseenReach{Network: network, Host: host}, reach{network, host, reaches}, "")
}

// ReachedBy reports whether a host has a network, or would have after the earlier tasks of a dry run.
// Listed says whether the server lists the two together now.
func (e *Entity) ReachedBy(host Ref, listed bool) bool {
	return slices.Contains(e.ExtraHosts, host) || listed && !slices.Contains(e.LostHosts, host)
}

func (s *Site) applyReach(r reach) {
	if s.entities[r.Network] == nil {
		return
	}
	e := core.Copy(s.entities[r.Network])
	if r.Reaches {
		e.ExtraHosts, e.Foreseen = append(slices.Clip(e.ExtraHosts), r.Host), true
	} else {
		e.LostHosts = append(slices.Clip(e.LostHosts), r.Host)
	}
	s.entities[r.Network] = e
}
