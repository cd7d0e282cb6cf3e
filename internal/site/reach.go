package site

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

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

// ForeseenVLAN is the one VLAN that a network would have on a host, or -1. A distributed port group has no Host.
type ForeseenVLAN struct {
	core.Gives[int32]
	Network, Host Ref
}

// VLANOf returns a distributed port group's one VLAN, or -1 for a trunk or a private VLAN.
func VLANOf(group types.DVPortgroupConfigInfo) int32 {
	if setting, ok := group.DefaultPortConfig.(*types.VMwareDVSPortSetting); ok {
		if vlan, ok := setting.Vlan.(*types.VmwareDistributedVirtualSwitchVlanIdSpec); ok {
			return vlan.VlanId
		}
	}
	return -1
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
		e.ExtraHosts, e.Predicted = append(slices.Clip(e.ExtraHosts), r.Host), true
	} else {
		e.LostHosts = append(slices.Clip(e.LostHosts), r.Host)
	}
	s.entities[r.Network] = e
}
