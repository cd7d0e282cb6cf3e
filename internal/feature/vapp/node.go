package vapp

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// node is a vApp, or a plain pool inside one, with all that it holds. It is the planner's own copy.
type node struct {
	site.Entity
	settings
	// held is how the settings were read.
	held     settings
	vms      []*site.VM
	children []*node
	// unseen holds the ids of the members that the server lists and does not show.
	unseen []string
}

// settings is what a vApp has beside its place and its members.
type settings struct {
	Allocation        types.ResourceConfigSpec
	Description, UUID string
	Properties        []types.VAppPropertyInfo
	Startups          map[site.Ref]Startup
	Permissions       []types.Permission
	Power             types.VirtualAppVAppState
}

// observe reads a vApp with all that it holds, in two requests. It returns nil while the facts are Waiting.
func (pl *planner) observe(e *site.Entity) *node {
	if n := pl.read(e); !pl.f.Waiting() {
		return n
	}
	return nil
}

func (pl *planner) read(e *site.Entity) *node {
	pl.f.DependOn(core.Key{Object: e.Ref})
	n := &node{Entity: *e}
	var read mo.VirtualApp
	if e.Kind() == site.Pool {
		plain, _ := site.Read[mo.ResourcePool](pl.f, e.Ref, "vm resourcePool config")
		read.ResourcePool = *core.Copy(plain)
	} else {
		app, _ := site.Read[mo.VirtualApp](pl.f, e.Ref, "vm resourcePool config permission summary vAppConfig")
		read = *core.Copy(app)
	}
	n.settings, n.held = settingsOf(&read), settingsOf(&read)
	for _, ref := range site.VMsIn(pl.f, e.Ref, read.Vm) {
		if vm, _ := core.Ask(pl.f, site.VMAt{Ref: ref}); vm != nil {
			n.vms = append(n.vms, pl.own(vm))
		} else {
			n.unseen = append(n.unseen, ref.Value)
		}
	}
	for _, ref := range read.ResourcePool.ResourcePool {
		if pl.site.Lacks(pl.f, ref) {
			n.unseen = append(n.unseen, ref.Value)
		}
	}
	for _, child := range pl.site.Children(e.Ref) {
		n.children = append(n.children, pl.read(child))
	}
	return n
}

func settingsOf(app *mo.VirtualApp) settings {
	config := core.Or(app.VAppConfig, types.VAppConfigInfo{})
	s := settings{
		Allocation: app.Config, Permissions: app.Permission,
		Description: config.Annotation, UUID: config.InstanceUuid, Properties: slices.Clone(config.Property),
	}
	if summary, ok := app.Summary.(*types.VirtualAppSummary); ok {
		s.Power = summary.VAppState
	}
	for _, e := range config.EntityConfig {
		s.setStartup(core.Or(e.Key, site.Ref{}), startupOf(e))
	}
	return s
}

// member is one thing directly in a node: a VM, or else another node.
type member struct {
	ref  site.Ref
	name string
	vm   *site.VM
	node *node
	// Startup has nil for what the server has yet to choose.
	Startup
}

func vmMember(vm *site.VM) member { return member{ref: vm.Ref, name: vm.Name, vm: vm} }

func nodeMember(n *node) member { return member{ref: n.Ref, name: n.Name, node: n} }

// kind is the member's type in a task's terms.
func (m member) kind() string {
	return map[string]string{"VirtualMachine": "vm", "VirtualApp": "vapp", "ResourcePool": "resource_pool"}[m.ref.Type]
}

// members lists what is directly in the node, in the order of starting.
func (n *node) members() []member {
	var all []member
	for _, vm := range n.vms {
		all = append(all, vmMember(vm))
	}
	for _, child := range n.children {
		all = append(all, nodeMember(child))
	}
	for i, m := range all {
		all[i].Startup = n.Startups[m.ref]
	}
	slices.SortStableFunc(all, func(a, b member) int {
		return cmp.Or(cmp.Compare(core.Or(a.Order, 0), core.Or(b.Order, 0)), cmp.Compare(a.name, b.name))
	})
	return all
}

func (s *settings) setStartup(member site.Ref, startup Startup) {
	if s.Startups == nil {
		s.Startups = map[site.Ref]Startup{}
	}
	s.Startups[member] = startup
}

// drop takes a member out of the node or, at any depth, out of one that it holds.
func (n *node) drop(ref site.Ref) {
	n.vms = slices.DeleteFunc(n.vms, func(vm *site.VM) bool { return vm.Ref == ref })
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.Ref == ref })
	delete(n.Startups, ref)
	for _, child := range n.children {
		child.drop(ref)
	}
}

// allNodes lists the node and those that it holds, at any depth.
func (n *node) allNodes() []*node {
	all := []*node{n}
	for _, child := range n.children {
		all = append(all, child.allNodes()...)
	}
	return all
}

// allVMs lists the node's VMs, at any depth.
func (n *node) allVMs() []*site.VM {
	var all []*site.VM
	for _, each := range n.allNodes() {
		all = append(all, each.vms...)
	}
	return all
}

func (n *node) readableVMs() []*site.VM {
	return slices.DeleteFunc(n.allVMs(), func(vm *site.VM) bool { return vm.Config == nil })
}

func (n *node) runningVMs() []*site.VM {
	return slices.DeleteFunc(n.allVMs(), func(vm *site.VM) bool { return !vm.Running() })
}

func (n *node) running() bool { return slices.ContainsFunc(n.allVMs(), (*site.VM).Running) }

func names(vms []*site.VM) []string {
	all := make([]string, len(vms))
	for i, vm := range vms {
		all[i] = vm.Name
	}
	return all
}
