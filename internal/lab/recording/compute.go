package recording

import (
	"cmp"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/inventory"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// addComputeResources adds clusters and lone hosts, with their hosts and root pools.
func (r *Recording) addComputeResources() {
	l := r.lab
	for _, recorded := range all[mo.ComputeResource](r) {
		folder, hosts := r.folder(recorded.Parent, l.Folder(&l.Datacenter.HostFolder)), r.hostsOf(recorded)
		refs := []vim.Ref{recorded.Self, r.refOr(recorded.ResourcePool, "resgroup-", "ha-root-pool", "ResourcePool")}
		if cluster, ok := r.objects[recorded.Self].(*mo.ClusterComputeResource); ok {
			l.Reserve(refs...)
			overlayCluster(inventory.AddCluster(l, folder, cluster.Name, true), cluster)
		} else {
			l.Reserve(append(refs, hosts[0].Self)...)
			r.overlayHost(inventory.AddLoneHost(l, folder, hosts[0].Name), hosts[0])
			hosts = hosts[1:]
		}
		compute := l.ComputeResource(recorded.Self)
		for _, host := range hosts {
			l.Reserve(host.Self)
			r.overlayHost(inventory.AddHost(l, compute, host.Name), host)
		}
		if recorded.Summary != nil {
			compute.Summary = recorded.Summary
		}
		r.copyEntity(l.Objects[compute.Self].(mo.Entity))
		r.overlayRootPool(l.Pool(*compute.ResourcePool))
		if l.Compute == nil && len(compute.Host) > 0 {
			l.Compute = compute
		}
	}
	for _, ref := range l.Compute.Host {
		l.Hosts = append(l.Hosts, kernel.Get[*mo.HostSystem](l, ref))
	}
}

// overlayCluster keeps the two forms of a cluster's configuration in step, as the server does.
func overlayCluster(cluster, recorded *mo.ClusterComputeResource) {
	if config, ok := recorded.ConfigurationEx.(*types.ClusterConfigInfoEx); ok {
		cluster.ConfigurationEx, cluster.Configuration = config, recorded.Configuration
		cluster.Configuration.DrsConfig = config.DrsConfig
	} else if recorded.Configuration.DrsConfig.Enabled != nil {
		cluster.Configuration = recorded.Configuration
		cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).DrsConfig = recorded.Configuration.DrsConfig
	}
}

func (r *Recording) overlayRootPool(pool *mo.ResourcePool) {
	if recorded := find[mo.ResourcePool](r, &pool.Self); recorded != nil {
		completePool(recorded)
		pool.Config, pool.Runtime = recorded.Config, recorded.Runtime
		r.copyEntity(pool)
	}
}

func completePool(pool *mo.ResourcePool) {
	stock := types.DefaultResourceConfigSpec()
	completeAllocation(&pool.Config.CpuAllocation, &stock.CpuAllocation)
	completeAllocation(&pool.Config.MemoryAllocation, &stock.MemoryAllocation)
	pool.Config.Entity = new(pool.Self)
}

func completeAllocation(a, stock *types.ResourceAllocationInfo) {
	a.Reservation, a.Limit = cmp.Or(a.Reservation, stock.Reservation), cmp.Or(a.Limit, stock.Limit)
	a.ExpandableReservation = cmp.Or(a.ExpandableReservation, stock.ExpandableReservation)
	a.Shares = cmp.Or(a.Shares, stock.Shares)
}

func (r *Recording) addPools() {
	for _, pool := range all[mo.ResourcePool](r) {
		r.pool(&pool.Self, cmp.Or(r.lab.ComputeResource(pool.Owner), r.lab.Compute))
	}
}

// pool returns the lab's pool or vApp that ref names, after adding it and those above it. The root pool of owner
// stands for one that is not recorded.
func (r *Recording) pool(ref *vim.Ref, owner *mo.ComputeResource) *mo.ResourcePool {
	l := r.lab
	if added := l.Pool(vim.OrZero(ref)); added != nil {
		return added
	}
	pool := find[mo.ResourcePool](r, ref)
	if pool == nil {
		if ref != nil {
			r.notes.add("put what is in these pools, which are not recorded, in the root pool", ref.Value)
		}
		return l.Pool(*owner.ResourcePool)
	}
	above := pool.Parent
	pool.Parent, pool.ResourcePool, pool.Vm = nil, nil, nil // which also ends a cycle of parents
	parent := r.pool(above, owner)
	if l.Pool(*ref) != nil {
		return pool
	}
	completePool(pool)
	pool.Owner, parent.ResourcePool = parent.Owner, append(parent.ResourcePool, pool.Self)
	r.place(r.objects[*ref].(mo.Entity), &parent.Self)
	if app, ok := r.objects[*ref].(*mo.VirtualApp); ok {
		r.completeVApp(app, parent)
	}
	return pool
}

// completeVApp lists a vApp in its folder, unless it is a member of another.
func (r *Recording) completeVApp(app *mo.VirtualApp, parent *mo.ResourcePool) {
	vim.Made(&app.VAppConfig)
	if vim.IsVApp(parent) {
		app.ParentFolder, app.ParentVApp = nil, new(parent.Self)
		return
	}
	folder := r.folder(app.ParentFolder, r.lab.Folder(&r.datacenterOf(&parent.Self).VmFolder))
	app.ParentFolder, app.ParentVApp = new(folder.Self), nil
	folder.ChildEntity = append(folder.ChildEntity, app.Self)
}
