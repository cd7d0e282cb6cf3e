package network

import (
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// The managed types of the two kinds of port group.
const standardType, distributedType = "Network", "DistributedVirtualPortgroup"

// standard is the job of one host.
type standard struct {
	*PortGroupOptions
	on  *site.Entity
	all []*site.Entity
	// grants is set in the one job of a datacenter that sees to the permissions.
	grants bool
}

func (j standard) plan(f *core.Facts, p *core.Plan) *PortGroup {
	s, _ := site.Load(f, site.Settled{})
	h := readHost(f, j.on)
	if h == nil || s == nil {
		p.Refused("", errDisconnected)
		return nil
	}
	held, exists := h.group(s, j.Name)
	h.relyOn(f, func(e hostEdit) bool { return e.Group == j.Name || e.Group == "" && e.Switch == j.Switch })
	vswitch, hasSwitch := h.switches[j.Switch]
	switch elsewhere := exists && held.VswitchName != j.Switch; {
	case j.absent() && elsewhere:
		p.Warn("it is on the switch %q, not on %q, and stays", held.VswitchName, j.Switch)
	case j.absent() && exists:
		j.remove(f, p, s, h, held)
	case j.absent():
	case !hasSwitch:
		p.Refuse("switch_name: there is no standard switch %q; the candidates are %s. esxi_vswitch makes one", j.Switch, core.List(slices.Sorted(maps.Keys(h.switches))))
	case elsewhere:
		p.Refuse("switch_name: the port group is on the switch %q, and cannot move. Delete it there first, or choose another name", held.VswitchName)
	default:
		return j.converge(f, p, s, h, path{held, vswitch}, exists)
	}
	return nil
}

func (j standard) converge(f *core.Facts, p *core.Plan, s *site.Site, h *host, before path, exists bool) *PortGroup {
	j.refuseDistributedOptions(p)
	after := before
	e := editor{spelling: standardSpelling, plan: p, own: hostPolicy(&before.group.Policy), parent: hostPolicy(before.vswitch.Policy), unset: inherited}
	core.Set(&e.Edit, "vlan_id", &after.group.VlanId, j.standardVLAN(p, before.group.VlanId))
	e.editSecurity(j.Security)
	e.editTeaming(j.Teaming, uplinksOf(before.vswitch))
	e.editStandardShaping(j.Shaping)
	after.group.Policy = withHostPolicy(before.group.Policy, e.own)

	network := h.network(s, j.Name)
	switch {
	case !exists:
		p.Refused("portgroup_name", site.CheckName(j.Name))
		after.group.Name, after.group.VswitchName = j.Name, j.Switch
		p.Do(step.AddPortGroup{System: h.system, Spec: after.group}, append([]core.Change{creation}, asNew(e.Changes)...)...)
		if network == nil {
			datacenter := s.Above(h.Ref, site.Datacenter).Ref
			network = &site.Entity{Ref: site.PlannedRef(standardType, datacenter.Value+"/"+j.Name), Name: j.Name, Parent: datacenter, Usable: true}
			site.PredictEntity(p, network)
		}
		site.ForeseeReach(p, network.Ref, h.Ref, true)
	case len(e.Changes) > 0 && len(p.Refusals) == 0:
		h.guard(p, "teaming", before, after)
		p.Do(step.UpdatePortGroup{System: h.system, From: before.group, To: after.group}, e.Changes...)
	}
	if len(p.Actions) > 0 {
		hostEdit{Host: h.Ref, Switch: j.Switch, Group: after.group.Name, GroupSpec: &after.group}.foresee(p)
		core.Foresee(p, site.ForeseenVLAN{Network: core.Copy(network).Ref, Host: h.Ref}, after.group.VlanId, "")
	}
	if j.grants && j.Wanted() {
		j.grant(f, p, h, network)
	}
	return standardState(j.Name, after)
}

func (j standard) grant(f *core.Facts, p *core.Plan, h *host, network *site.Entity) {
	if network == nil {
		if newer, known := site.Load(f, site.Whole{}); known {
			network = h.network(newer, j.Name)
		}
	}
	if network == nil {
		p.Refuse("permissions: the inventory has no network to set them on. A port group with a VMkernel adapter never has one; for one that was just made, run the task again")
		return
	}
	j.planPermissions(f, p, network.Ref)
}

func (j standard) remove(f *core.Facts, p *core.Plan, s *site.Site, h *host, held types.HostPortGroupSpec) {
	if users := h.users(f, h.network(s, j.Name), held.Name); len(users) > 0 {
		refuseInUse(p, users)
	}
	p.Do(step.RemovePortGroup{System: h.system, Name: held.Name, Switch: j.Switch}, deletion)
	hostEdit{Host: h.Ref, Switch: j.Switch, Group: held.Name}.foresee(p)
	network := h.network(s, j.Name)
	if network == nil {
		return
	}
	site.ForeseeReach(p, network.Ref, h.Ref, false)
	read, _ := site.Read[mo.Network](f, network.Ref, "host")
	stays := slices.ContainsFunc(slices.Concat(core.Copy(read).Host, network.ExtraHosts), func(host site.Ref) bool {
		return network.ReachedBy(host, true) && !slices.ContainsFunc(j.all, func(e *site.Entity) bool { return e.Ref == host })
	})
	if !stays {
		foreseeGone(p, network.Ref)
	}
}

func (j standard) standardVLAN(p *core.Plan, held int32) *int32 {
	ids, trunk := j.VLAN.IDs, core.Or(j.Trunk, false)
	all := ids.is(standardTrunk) || slices.Equal(ids, VLANs{{End: lastVLAN}})
	switch {
	case j.VLAN.Inherit:
		p.Refuse("vlan_id: a standard switch has no VLAN to inherit. Give 0 for none")
	case j.Trunk != nil && !trunk && (all || ids == nil && held == standardTrunk):
		p.Refuse("vlan_trunk: is false, but VLAN 4095 is a trunk. Give another vlan_id")
	case ids == nil:
	case all:
		return new(int32(standardTrunk))
	case trunk || !ids.single():
		p.Refuse("vlan_id: a trunk on a standard switch carries every VLAN, not just %s. Give 4095, or use a distributed switch", ids)
	default:
		return &ids[0].Start
	}
	return nil
}

func (j standard) refuseDistributedOptions(p *core.Plan) {
	refuse := func(option string, given bool) {
		if given {
			p.Refuse("%s: only a distributed switch has this, and %q is a standard one. Leave it out", option, j.Switch)
		}
	}
	refuse("vlan_private", core.Or(j.Private, false))
	refuse("portgroup_description", core.Or(j.Description, "") != "")
	refuse("port_binding", j.Binding != "")
	refuse("port_allocation", j.Allocation != "")
	refuse("num_ports", j.Ports != nil)
	refuse("mac_learning", j.learning() != LearningOptions{})
	refuse("teaming.load_balancing: loadbalance_loadbased", j.Teaming.LoadBalancing == "loadbalance_loadbased")
	refuse("teaming.inbound_policy", j.Teaming.Inbound.given())
	refuse("in_traffic_shaping (see traffic_shaping)", j.InShaping != ShapingOptions{})
	refuse("out_traffic_shaping (see traffic_shaping)", j.OutShaping != ShapingOptions{})
	refuse("net_flow", j.NetFlow.given())
	refuse("port_policy", j.PortPolicy != PortPolicyOption{})
}
