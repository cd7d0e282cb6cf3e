package network

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// distributed is one plan for a distributed port group.
type distributed struct {
	*PortGroupOptions
	editor
	facts           *core.Facts
	site            *site.Site
	vswitch, entity *site.Entity
	switchConfig    *types.VMwareDVSConfigInfo
	// config and setting are copies, which become what the task asks for.
	config  types.DVPortgroupConfigInfo
	setting *portSetting
}

type foreseenConfig struct {
	core.Gives[*types.DVPortgroupConfigInfo]
	Group site.Ref
}

func (o *PortGroupOptions) planDistributed(f *core.Facts, p *core.Plan, vswitch *site.Entity) *PortGroup {
	d := &distributed{PortGroupOptions: o, editor: editor{spelling: distributedSpelling, plan: p, unset: inherited}, facts: f, vswitch: vswitch}
	read, _ := site.Read[mo.DistributedVirtualSwitch](f, vswitch.Ref, "config")
	// The inventory is read anew only if the port group is not where it was.
	exists := d.find(site.Settled{}) || !f.Waiting() && (len(f.Done) > 0 || d.entity != nil) && d.find(site.Whole{})
	if f.Waiting() || len(p.Refusals) > 0 || !exists && o.absent() {
		return nil
	}
	if d.switchConfig, _ = core.Copy(read).Config.(*types.VMwareDVSConfigInfo); d.switchConfig == nil {
		p.Refuse("switch_name: the configuration of %s cannot be read. Check that it is a vSphere distributed switch, and that the account may see it", vswitch)
		return nil
	}
	switch {
	case o.absent():
		d.remove()
		return nil
	case exists:
		d.update()
	default:
		d.create()
	}
	if len(p.Actions) > 0 {
		core.Foresee(p, foreseenConfig{Group: d.entity.Ref}, &d.config, fmt.Sprintf("port group %q", o.Name))
		core.Foresee(p, site.ForeseenVLAN{Network: d.entity.Ref}, site.VLANOf(d.config), "")
	}
	o.planPermissions(f, p, d.entity.Ref)
	dropMootWarnings(p)
	return d.state()
}

func (d *distributed) find(q core.Query[*site.Site]) bool {
	if d.site, _ = site.Load(d.facts, q); d.site == nil {
		return false
	}
	found := slices.DeleteFunc(d.namesakes(), func(e *site.Entity) bool { return e.Switch != d.vswitch.Ref })
	if len(found) > 1 {
		d.plan.Refuse("portgroup_name: %s has several port groups of that name, such as %s and %s. Rename all but one", d.vswitch, found[0].ID, found[1].ID)
	}
	if len(found) == 0 {
		return false
	}
	d.entity = found[0]
	config, foreseen := core.Foreseen(d.facts, foreseenConfig{Group: d.entity.Ref})
	if !foreseen {
		read, _ := site.Read[mo.DistributedVirtualPortgroup](d.facts, d.entity.Ref, "config")
		if read == nil {
			return false
		}
		config = &read.Config
	}
	d.config = *config
	return true
}

func (d *distributed) namesakes() []*site.Entity {
	return slices.DeleteFunc(d.site.All(nil, site.Network), func(e *site.Entity) bool { return e.Ref.Type != distributedType || e.Name != d.Name })
}

func (d *distributed) create() {
	d.plan.Refused("portgroup_name", site.CheckName(d.Name))
	for _, other := range d.namesakes() {
		if other.Parent == d.vswitch.Parent && other.Switch != d.vswitch.Ref {
			d.plan.Refuse("portgroup_name: the switch %q in the same folder has a port group of that name. Choose another name", d.site.Name(other.Switch))
		}
	}
	ref := site.PlannedRef(distributedType, d.vswitch.Ref.Value+"/"+d.Name)
	d.entity = &site.Entity{Ref: ref, Name: d.Name, Parent: d.vswitch.Parent, ID: ref.Value, Switch: d.vswitch.Ref, Usable: true, ExtraHosts: d.members()}
	vlan := taggingOf(settingOf(d.switchConfig.DefaultPortConfig).Vlan)
	vlan.inherited = true
	d.config = types.DVPortgroupConfigInfo{
		Name: site.Escape(d.Name), Type: "earlyBinding", AutoExpand: new(true), NumPorts: core.Or(d.Ports, 8),
		Policy: newPortPolicy(), DefaultPortConfig: &portSetting{Vlan: vlan.spec()},
	}
	if d.Ports != nil && d.Binding != "ephemeral" {
		d.Note("num_ports", nil, *d.Ports)
	}
	d.edit()
	spec := d.spec()
	spec.NumPorts = d.config.NumPorts
	d.plan.Do(step.CreateDVPortGroup{Switch: d.vswitch.Ref, Spec: spec}, append([]core.Change{creation}, asNew(d.Changes)...)...)
	site.PredictEntity(d.plan, d.entity)
}

func (d *distributed) update() {
	before := d.config
	if d.edit(); len(d.Changes) == 0 {
		return
	}
	d.refuseForeign()
	if d.holdsUplinks() {
		d.plan.Refuse("it holds the uplinks of %s, so a change could cut off all that is on the switch, management included. Name another port group, or change it in the vSphere client", d.vswitch)
	}
	d.guardUsers(before)
	reconfigure := step.ReconfigureDVPortGroup{Group: d.entity.Ref, Spec: d.spec()}
	if d.config.Type != "ephemeral" && (d.allocation() == "fixed" || d.config.NumPorts != before.NumPorts) {
		reconfigure.Ports = &d.config.NumPorts
	}
	d.plan.Do(reconfigure, d.Changes...)
}

// spec repeats what does not change, rather than count on the server to keep what is left out.
func (d *distributed) spec() types.DVPortgroupConfigSpec {
	c := d.config
	return types.DVPortgroupConfigSpec{
		ConfigVersion: c.ConfigVersion, Name: c.Name, PortNameFormat: c.PortNameFormat, DefaultPortConfig: c.DefaultPortConfig,
		Description: c.Description, Type: c.Type, Policy: c.Policy, AutoExpand: c.AutoExpand,
	}
}

func (d *distributed) remove() {
	d.refuseForeign()
	if d.holdsUplinks() {
		d.plan.Refuse("it is not deleted, since it holds the uplinks of %s. It goes only with the switch", d.vswitch)
	}
	if users := d.users(); len(users) > 0 {
		refuseInUse(d.plan, users)
	}
	d.plan.Do(step.DestroyDVPortGroup{Group: d.entity.Ref}, deletion)
	foreseeGone(d.plan, d.entity.Ref)
}

// holdsUplinks asks the switch as well, since only newer servers mark the port group itself.
func (d *distributed) holdsUplinks() bool {
	return core.Or(d.config.Uplink, false) || slices.Contains(d.switchConfig.UplinkPortgroup, d.entity.Ref)
}

func (d *distributed) refuseForeign() {
	if d.config.BackingType == string(types.DistributedVirtualPortgroupBackingTypeNsx) {
		d.plan.Refuse("it is a segment of NSX, and vCenter cannot change it. Use NSX Manager")
	}
}

// guardUsers refuses what the port group's users stand in the way of. They are read only if that can be so.
func (d *distributed) guardUsers(before types.DVPortgroupConfigInfo) {
	old := settingOf(before.DefaultPortConfig)
	was, now := taggingOf(old.Vlan), taggingOf(d.setting.Vlan)
	had, left := portPolicy(old).over(d.parent).teaming, d.own.over(d.parent).teaming
	rebound, shrunk := before.Type != d.config.Type, d.config.NumPorts < before.NumPorts
	retagged := was.id() != now.id() || was.private != now.private
	used, kept := slices.Concat(had.Active, had.Standby), slices.Concat(left.Active, left.Standby)
	isolated := len(used) > 0 && len(kept) == 0
	if isolated {
		d.plan.Warn("it is left with no uplink, and its VMs reach only those on their own host")
	}
	if !rebound && !shrunk && !retagged && len(besides(used, kept)) == 0 {
		return
	}
	users, ports := d.users(), 0
	for _, u := range users {
		if ports += u.ports; u.management && retagged {
			refuseManagementVLAN(d.plan, u.name)
		} else if u.management && isolated {
			d.plan.Refuse("teaming_policy: this would cut off the management network, since %s would have no uplink. Keep one", u.name)
		} else if u.management && len(among(used, u.linked)) > 0 && len(among(kept, u.linked)) == 0 {
			d.plan.Refuse("teaming_policy: this would cut off the management network, since %s would have only %s, with no physical adapter that has a link. Keep one of %s",
				u.name, core.List(kept), core.List(among(used, u.linked)))
		}
	}
	if rebound && len(users) > 0 {
		d.plan.Refuse("port_binding: cannot change while the port group is in use by %s. Move them to another port group first", listUsers(users))
	} else if shrunk && int(d.config.NumPorts) < ports {
		d.plan.Refuse("num_ports: %d is fewer than the %d in use by %s. Give at least that many", d.config.NumPorts, ports, listUsers(users))
	}
}

func (d *distributed) users() []user {
	return distributedUsers(d.facts, d.site, d.entity, d.members())
}

func (d *distributed) members() (hosts []site.Ref) {
	for _, member := range d.switchConfig.Host {
		if member.Config.Host != nil {
			hosts = append(hosts, *member.Config.Host)
		}
	}
	return hosts
}
