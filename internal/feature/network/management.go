package network

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// path is a port group on its switch: what a VMkernel adapter needs to reach the outside.
type path struct {
	group   types.HostPortGroupSpec
	vswitch types.HostVirtualSwitchSpec
}

func (p path) uplinks() []string {
	teaming, all := hostPolicy(&p.group.Policy).over(hostPolicy(p.vswitch.Policy)).teaming, uplinksOf(p.vswitch)
	if teaming.Active == nil {
		return all
	}
	return among(slices.Concat(teaming.Active, teaming.Standby), all)
}

func (h *host) linked(uplinks []string) bool {
	return slices.ContainsFunc(h.pnics, func(nic types.PhysicalNic) bool {
		return nic.LinkSpeed != nil && slices.Contains(uplinks, nic.Device)
	})
}

// linkedUplinks names the uplinks and link aggregation groups of a distributed switch that have a link on one host.
func linkedUplinks(network *types.HostNetworkInfo, switchUUID string) (names []string) {
	h := host{pnics: network.Pnic}
	for _, proxy := range network.ProxySwitch {
		backing, ok := proxy.Spec.Backing.(*types.DistributedVirtualSwitchHostMemberPnicBacking)
		if !ok || proxy.DvsUuid != switchUUID {
			continue
		}
		hasLink := func(port types.KeyValue) bool {
			for _, nic := range backing.PnicSpec {
				if nic.UplinkPortKey == port.Key && h.linked([]string{nic.PnicDevice}) {
					return true
				}
			}
			return false
		}
		for _, port := range proxy.UplinkPort {
			if hasLink(port) {
				names = append(names, port.Value)
			}
		}
		for _, group := range proxy.HostLag {
			if slices.ContainsFunc(group.UplinkPort, hasLink) {
				names = append(names, group.LagName)
			}
		}
	}
	return names
}

// guard refuses a change of path that would cut the management network off. vCenter would roll it
// back after an outage, and a lone host would obey. Option is what takes the uplinks away.
func (h *host) guard(p *core.Plan, option string, before, after path) {
	had, left, name := before.uplinks(), after.uplinks(), before.group.Name
	if len(had) > 0 && len(left) == 0 {
		p.Warn("port group %q is left with no uplink, and reaches only this host", name)
	}
	for _, vmk := range h.adapters {
		shrinks := after.vswitch.Mtu < before.vswitch.Mtu && after.vswitch.Mtu < vmk.Spec.Mtu
		switch {
		case vmk.Portgroup != name:
		case !vmk.management:
			if shrinks {
				p.Warn("%s has an MTU of %d, and its larger frames will be dropped", vmk.Device, vmk.Spec.Mtu)
			}
		case len(had) > 0 && len(left) == 0:
			p.Refuse("%s: %s on %q would have no uplink. Keep one of %s, or give it another uplink first",
				option, cutsOff(vmk.Device), name, core.List(had))
		case h.linked(had) && !h.linked(left):
			p.Refuse("%s: %s on %q would have only %s, with no link. Connect it first, or keep one of %s",
				option, cutsOff(vmk.Device), name, core.List(left), core.List(had))
		case before.group.VlanId != after.group.VlanId:
			refuseManagementVLAN(p, vmk.Device)
		case shrinks:
			p.Refuse("mtu: this could cut off the management network, since %s has an MTU of %d. Lower that first",
				vmk.Device, vmk.Spec.Mtu)
		}
	}
}

func cutsOff(adapter string) string {
	return "this would cut off the management network, since " + adapter
}

// dropMootWarnings keeps a refused plan from warning of what it will not do.
func dropMootWarnings(p *core.Plan) {
	if len(p.Refusals) > 0 {
		p.Warnings = nil
	}
}

func refuseManagementVLAN(p *core.Plan, adapter string) {
	p.Refuse("vlan_id: another VLAN would cut off the management network, since %s is on this port group. "+
		"Change it at the host's console, or move the adapter first", adapter)
}
