package lab

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() { fixture(0, addBaseInventory) }

func addBaseInventory(l *Lab) error {
	if err := l.addService(); err != nil {
		return err
	}
	root := &mo.Folder{ChildType: []string{"Folder", "Datacenter"}}
	if l.isVCenter() {
		l.addEntity(root, l.content.RootFolder, "Datacenters", nil)
		l.dc = l.addDatacenter(root, "DC0")
		cluster := l.addCluster(l.folder(&l.dc.HostFolder), "DC0_C0", true)
		l.compute = &cluster.ComputeResource
		for i := range l.opts.Hosts {
			l.hosts = append(l.hosts, l.addHost(l.compute, fmt.Sprintf("DC0_C0_H%d", i)))
		}
		if f := l.equipSwitch(l.addSwitch(l.dc, "DVS0", l.hosts)); f != nil {
			return asError(f)
		}
	} else {
		l.addEntity(root, l.content.RootFolder, "ha-folder-root", nil)
		l.dc = l.addDatacenter(root, "ha-datacenter")
		l.hosts = append(l.hosts, l.addLoneHost(l.folder(&l.dc.HostFolder), "localhost.localdomain"))
		l.compute = l.computeResource(*l.hosts[0].Parent)
	}
	for _, ds := range [][2]string{{"datastore1", "VMFS"}, {"Fast SSD 1", "VMFS"}, {"nfs1", "NFS"}} {
		if _, err := l.addDatastore(ds[0], ds[1], l.hosts); err != nil {
			return err
		}
	}
	return nil
}

// fixedRef names an object of which a lone host has just one, under a well-known ID.
func (l *Lab) fixedRef(kind, prefix, onLoneHost string) ref {
	if l.isVCenter() {
		return l.newRef(kind, prefix)
	}
	return ref{Type: kind, Value: onLoneHost}
}

func (l *Lab) addDatacenter(parent *mo.Folder, name string) *mo.Datacenter {
	dc := &mo.Datacenter{}
	l.addEntity(dc, l.fixedRef("Datacenter", "datacenter-", "ha-datacenter"), name, &parent.Self)
	builtIn := func(name string, holds ...string) ref {
		folder := &mo.Folder{ChildType: append([]string{"Folder"}, holds...)}
		l.addEntity(folder, l.fixedRef("Folder", "group-"+name[:1], "ha-folder-"+name), name, &dc.Self)
		return folder.Self
	}
	dc.VmFolder = builtIn("vm", "VirtualMachine", "VirtualApp")
	dc.HostFolder = builtIn("host", "ComputeResource")
	dc.DatastoreFolder = builtIn("datastore", "Datastore", "StoragePod")
	dc.NetworkFolder = builtIn("network", "Network", "DistributedVirtualSwitch")
	return dc
}

func (l *Lab) addCluster(parent *mo.Folder, name string, drs bool) *mo.ClusterComputeResource {
	cluster := &mo.ClusterComputeResource{}
	l.addEntity(cluster, l.newRef("ClusterComputeResource", "domain-c"), name, &parent.Self)
	config := types.ClusterDrsConfigInfo{Enabled: &drs, DefaultVmBehavior: types.DrsBehaviorFullyAutomated}
	cluster.Configuration.DrsConfig = config
	cluster.ConfigurationEx = &types.ClusterConfigInfoEx{
		ComputeResourceConfigInfo: types.ComputeResourceConfigInfo{VmSwapPlacement: "vmDirectory"}, DrsConfig: config,
	}
	cluster.Summary = &types.ClusterComputeResourceSummary{}
	l.equipCompute(&cluster.ComputeResource)
	return cluster
}

func (l *Lab) addLoneHost(parent *mo.Folder, name string) *mo.HostSystem {
	compute := &mo.ComputeResource{Summary: &types.ComputeResourceSummary{}}
	l.addEntity(compute, l.fixedRef("ComputeResource", "domain-s", "ha-compute-res"), name, &parent.Self)
	l.equipCompute(compute)
	return l.addHost(compute, name)
}

// equipCompute gives a cluster or lone host its root pool and environment browser.
func (l *Lab) equipCompute(compute *mo.ComputeResource) {
	compute.Summary.GetComputeResourceSummary().OverallStatus = types.ManagedEntityStatusGreen
	pool := &mo.ResourcePool{Owner: compute.Self, Config: types.DefaultResourceConfigSpec()}
	l.addEntity(pool, l.fixedRef("ResourcePool", "resgroup-", "ha-root-pool"), "Resources", &compute.Self)
	pool.Config.Entity, pool.Runtime.OverallStatus = new(pool.Self), types.ManagedEntityStatusGreen
	pool.Summary = &types.ResourcePoolSummary{Name: pool.Name, Config: pool.Config, Runtime: pool.Runtime}
	browser := &mo.EnvironmentBrowser{Self: l.fixedRef("EnvironmentBrowser", "envbrowser-", "ha-env-browser")}
	l.objects[browser.Self] = browser
	compute.ResourcePool, compute.EnvironmentBrowser = new(pool.Self), new(browser.Self)
}

func (l *Lab) addSwitch(dc *mo.Datacenter, name string, hosts []*mo.HostSystem) *mo.VmwareDistributedVirtualSwitch {
	dvs := &mo.VmwareDistributedVirtualSwitch{}
	l.addEntity(dvs, l.newRef("VmwareDistributedVirtualSwitch", "dvs-"), name, &dc.NetworkFolder)
	dvs.Uuid = fmt.Sprintf("50 2a 6c 1e 9b 47 d3 08-7f 11 c4 5d e2 90 %02x %02x", l.serial>>8&0xff, l.serial&0xff)
	config := &types.VMwareDVSConfigInfo{DVSConfigInfo: types.DVSConfigInfo{
		Uuid: dvs.Uuid, Name: name, ConfigVersion: "1", DefaultPortConfig: &types.VMwareDVSPortSetting{},
		UplinkPortPolicy: &types.DVSNameArrayUplinkPortPolicy{UplinkPortName: []string{"Uplink 1", "Uplink 2"}},
		ProductInfo:      types.DistributedVirtualSwitchProductSpec{Name: "DVS", Vendor: "VMware, Inc.", Version: productVersion},
	}, MaxMtu: 1500}
	dvs.Config, dvs.Summary = config, types.DVSSummary{Name: name, Uuid: dvs.Uuid}
	for _, host := range hosts {
		dvs.Summary.HostMember = append(dvs.Summary.HostMember, host.Self)
		config.Host = append(config.Host, types.DistributedVirtualSwitchHostMember{Status: "up",
			Config: types.DistributedVirtualSwitchHostMemberConfigInfo{
				Host: new(host.Self), Backing: &types.DistributedVirtualSwitchHostMemberPnicBacking{},
			}})
	}
	return dvs
}
