package inventory

import (
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// AddDatacenter adds a datacenter with its four folders.
func AddDatacenter(l *kernel.Lab, parent *mo.Folder, name string) *mo.Datacenter {
	dc := &mo.Datacenter{}
	l.AddEntity(dc, l.FixedRef("Datacenter", "datacenter-", "ha-datacenter"), name, &parent.Self)
	builtIn := func(name string, holds ...string) vim.Ref {
		folder := &mo.Folder{ChildType: append([]string{"Folder"}, holds...)}
		l.AddEntity(folder, l.FixedRef("Folder", "group-"+name[:1], "ha-folder-"+name), name, &dc.Self)
		return folder.Self
	}
	dc.VmFolder = builtIn("vm", "VirtualMachine", "VirtualApp")
	dc.HostFolder = builtIn("host", "ComputeResource")
	dc.DatastoreFolder = builtIn("datastore", "Datastore", "StoragePod")
	dc.NetworkFolder = builtIn("network", "Network", "DistributedVirtualSwitch")
	return dc
}

// AddCluster adds a cluster with no hosts.
func AddCluster(l *kernel.Lab, parent *mo.Folder, name string, drs bool) *mo.ClusterComputeResource {
	cluster := &mo.ClusterComputeResource{}
	l.AddEntity(cluster, l.NewRef("ClusterComputeResource", "domain-c"), name, &parent.Self)
	config := types.ClusterDrsConfigInfo{Enabled: &drs, DefaultVmBehavior: types.DrsBehaviorFullyAutomated}
	cluster.Configuration.DrsConfig = config
	cluster.ConfigurationEx = &types.ClusterConfigInfoEx{
		ComputeResourceConfigInfo: types.ComputeResourceConfigInfo{VmSwapPlacement: "vmDirectory"}, DrsConfig: config,
	}
	cluster.Summary = &types.ClusterComputeResourceSummary{}
	equipCompute(l, &cluster.ComputeResource)
	return cluster
}

// AddLoneHost adds a host with a compute resource of its own.
func AddLoneHost(l *kernel.Lab, parent *mo.Folder, name string) *mo.HostSystem {
	compute := &mo.ComputeResource{Summary: &types.ComputeResourceSummary{}}
	l.AddEntity(compute, l.FixedRef("ComputeResource", "domain-s", "ha-compute-res"), name, &parent.Self)
	equipCompute(l, compute)
	return AddHost(l, compute, name)
}

// equipCompute gives a cluster or lone host its root pool and environment browser.
func equipCompute(l *kernel.Lab, compute *mo.ComputeResource) {
	compute.Summary.GetComputeResourceSummary().OverallStatus = types.ManagedEntityStatusGreen
	pool := &mo.ResourcePool{Owner: compute.Self, Config: types.DefaultResourceConfigSpec()}
	l.AddEntity(pool, l.FixedRef("ResourcePool", "resgroup-", "ha-root-pool"), "Resources", &compute.Self)
	pool.Config.Entity, pool.Runtime.OverallStatus = new(pool.Self), types.ManagedEntityStatusGreen
	pool.Summary = &types.ResourcePoolSummary{Name: pool.Name, Config: pool.Config, Runtime: pool.Runtime}
	browser := &mo.EnvironmentBrowser{Self: l.FixedRef("EnvironmentBrowser", "envbrowser-", "ha-env-browser")}
	l.Objects[browser.Self] = browser
	compute.ResourcePool, compute.EnvironmentBrowser = new(pool.Self), new(browser.Self)
}
