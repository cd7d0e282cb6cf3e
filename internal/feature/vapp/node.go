package vapp

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// node is a vApp, or a plain pool inside one, with all that it holds. It is the planner's own copy.
type node struct {
	site.Entity
	settings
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
	Startups          []step.MemberStartup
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
	n := &node{Entity: *e}
	var listed, pools []site.Ref
	if e.Kind() == site.Pool {
		read, _ := site.Read[mo.ResourcePool](pl.f, e.Ref, "vm resourcePool")
		listed, pools = core.Copy(read).Vm, core.Copy(read).ResourcePool
	} else if read, _ := site.Read[mo.VirtualApp](pl.f, e.Ref, "vm resourcePool config permission summary vAppConfig"); read != nil {
		listed, pools, n.settings = read.Vm, read.ResourcePool.ResourcePool, settingsOf(read)
	}
	pl.recall(n)
	for _, ref := range site.VMsIn(pl.f, e.Ref, listed) {
		if vm, _ := core.Ask(pl.f, site.VMAt{Ref: ref}); vm != nil {
			n.vms = append(n.vms, core.Copy(vm))
		} else {
			n.unseen = append(n.unseen, ref.Value)
		}
	}
	for _, ref := range pools {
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
		s.Startups = append(s.Startups, step.MemberStartup{Member: core.Or(e.Key, site.Ref{}), Startup: step.Startup{
			Order: &e.StartOrder, StartDelay: &e.StartDelay, WaitForGuest: new(core.Or(e.WaitingForGuest, false)),
			StartAction: &e.StartAction, StopDelay: &e.StopDelay, StopAction: &e.StopAction,
		}})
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
	step.Startup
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
	for _, s := range n.Startups {
		if i := slices.IndexFunc(all, func(m member) bool { return m.ref == s.Member }); i >= 0 {
			all[i].Startup = s.Startup
		}
	}
	slices.SortStableFunc(all, func(a, b member) int {
		return cmp.Or(cmp.Compare(core.Or(a.Order, 0), core.Or(b.Order, 0)), cmp.Compare(a.name, b.name))
	})
	return all
}

func (n *node) setStartup(ref site.Ref, s step.Startup) {
	n.forgetStartup(ref)
	n.Startups = append(n.Startups, step.MemberStartup{Member: ref, Startup: s})
}

func (n *node) forgetStartup(ref site.Ref) {
	n.Startups = slices.DeleteFunc(slices.Clone(n.Startups), func(s step.MemberStartup) bool { return s.Member == ref })
}

// drop takes a member out of the node or, at any depth, out of one that it holds.
func (n *node) drop(ref site.Ref) {
	n.vms = slices.DeleteFunc(n.vms, func(vm *site.VM) bool { return vm.Ref == ref })
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.Ref == ref })
	n.forgetStartup(ref)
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

func (n *node) running() bool { return slices.ContainsFunc(n.allVMs(), (*site.VM).Running) }

func names(vms []*site.VM) []string {
	all := make([]string, len(vms))
	for i, vm := range vms {
		all[i] = vm.Name
	}
	return all
}
