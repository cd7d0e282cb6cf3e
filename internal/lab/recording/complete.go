package recording

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// complete makes up the hosts, clusters and datacenters that recorded objects need, and finds their parents.
func (r *Recording) complete() {
	for _, e := range all[mo.ManagedEntity](r) {
		e.Name = cmp.Or(e.Name, r.nameInside(e.Self), e.Self.Value)
		kernel.SetName(r.objects[e.Self].(mo.Entity), e.Name)
	}
	for _, folder := range all[mo.Folder](r) {
		r.claim(folder.Self, folder.ChildEntity)
	}
	r.completeHostsOfVMs()
	r.completeComputeResources()
	r.completeDatacenters()
}

// nameInside finds the name of an entity whose own property is not recorded.
func (r *Recording) nameInside(ref vim.Ref) string {
	switch obj := r.objects[ref].(type) {
	case *mo.VirtualMachine:
		return cmp.Or(vim.OrZero(obj.Config).Name, obj.Summary.Config.Name)
	case *mo.HostSystem:
		return obj.Summary.Config.Name
	case *mo.Datastore:
		return obj.Summary.Name
	case *mo.DistributedVirtualPortgroup:
		return obj.Config.Name
	}
	return ""
}

// claim gives a parent to those of its children that name none.
func (r *Recording) claim(parent vim.Ref, children []vim.Ref) {
	for _, ref := range children {
		if child := find[mo.ManagedEntity](r, &ref); child != nil && child.Parent == nil {
			child.Parent = &parent
		}
	}
}

// makeUp adds an entity that the recording lacks, as if it were recorded with a name alone.
func (r *Recording) makeUp(ref vim.Ref, name string) mo.Entity {
	e := emptyObject(ref).(mo.Entity)
	kernel.SetName(e, name)
	r.add(e)
	r.noteMadeUp(ref.Type, name)
	return e
}

func (r *Recording) noteMadeUp(kind, name string) {
	r.notes.add("made up objects that are not recorded", kind+" "+name)
}

// refOr returns ref if it is of one of the kinds, and otherwise a new reference of the first.
func (r *Recording) refOr(ref *vim.Ref, prefix, onLoneHost string, kinds ...string) vim.Ref {
	if ref != nil && ref.Value != "" && slices.Contains(kinds, ref.Type) {
		return *ref
	}
	return r.lab.FixedRef(kinds[0], prefix, onLoneHost)
}

func (r *Recording) makeUpHost(named, parent *vim.Ref) *mo.HostSystem {
	ref := r.refOr(named, "host-", "ha-host", "HostSystem")
	host := r.makeUp(ref, ref.Value).(*mo.HostSystem)
	host.Parent = parent
	return host
}

func (r *Recording) completeHostsOfVMs() {
	for _, v := range all[mo.VirtualMachine](r) {
		if v.Runtime.PowerState == "" {
			v.Runtime = v.Summary.Runtime
		}
		if find[mo.HostSystem](r, v.Runtime.Host) != nil {
			continue
		}
		if hosts := all[mo.HostSystem](r); v.Runtime.Host == nil && len(hosts) > 0 {
			v.Runtime.Host = &hosts[0].Self
			continue
		}
		var owner *vim.Ref
		if pool := find[mo.ResourcePool](r, v.ResourcePool); pool != nil {
			owner = &pool.Owner
		}
		v.Runtime.Host = &r.makeUpHost(v.Runtime.Host, owner).Self
	}
}

func (r *Recording) completeComputeResources() {
	for _, compute := range all[mo.ComputeResource](r) {
		r.claim(compute.Self, compute.Host)
		if compute.Self.Type == "ComputeResource" && len(r.hostsOf(compute)) == 0 {
			kernel.SetName(r.makeUpHost(nil, &compute.Self), compute.Name)
		}
	}
	if len(all[mo.HostSystem](r)) == 0 {
		var cluster *vim.Ref
		for _, compute := range all[mo.ComputeResource](r) {
			cluster = cmp.Or(cluster, &compute.Self)
		}
		r.makeUpHost(nil, cluster)
	}
	for _, host := range all[mo.HostSystem](r) {
		ref := r.refOr(host.Parent, "domain-s", "ha-compute-res", "ComputeResource", "ClusterComputeResource")
		host.Parent = &ref
		switch {
		case r.objects[ref] != nil:
		case ref.Type == "ComputeResource":
			r.makeUp(ref, host.Name)
		default:
			r.makeUp(ref, ref.Value)
		}
	}
	for _, pool := range all[mo.ResourcePool](r) {
		if compute := find[mo.ComputeResource](r, pool.Parent); compute != nil && pool.Self.Type == "ResourcePool" {
			compute.ResourcePool = &pool.Self
		}
	}
}

func (r *Recording) hostsOf(compute *mo.ComputeResource) []*mo.HostSystem {
	return slices.DeleteFunc(all[mo.HostSystem](r), func(host *mo.HostSystem) bool {
		return host.Parent == nil || *host.Parent != compute.Self
	})
}

func (r *Recording) makeUpDatacenter(named *vim.Ref) *mo.Datacenter {
	ref := r.refOr(named, "datacenter-", "ha-datacenter", "Datacenter")
	return r.makeUp(ref, ref.Value).(*mo.Datacenter)
}

func (r *Recording) completeDatacenters() {
	for _, folder := range all[mo.Folder](r) {
		if folder.Parent == nil || folder.Parent.Type != "Datacenter" {
			continue
		}
		dc := find[mo.Datacenter](r, folder.Parent)
		if dc == nil {
			dc = r.makeUpDatacenter(folder.Parent)
		}
		for _, builtIn := range builtInFolders(dc) {
			if strings.EqualFold(builtIn.name, folder.Name) && builtIn.ref.Value == "" {
				*builtIn.ref = folder.Self
			}
		}
	}
	if len(all[mo.Datacenter](r)) == 0 {
		r.makeUpDatacenter(nil)
	}
}
