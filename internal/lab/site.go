package lab

import (
	"cmp"
	"fmt"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// Cluster describes a further cluster for AddCluster.
type Cluster struct {
	Name       string // its hosts are Name_H0, Name_H1...
	Datacenter string // DC0 unless set
	Hosts      int    // 1 unless set
	Switch     string // if set, a distributed switch for these hosts alone
}

// AddDatacenter adds a datacenter with the cluster name_C0, its host name_C0_H0, the VMFS datastore
// name_DS0 and a VM Network of its own. It returns the datacenter.
func (l *Lab) AddDatacenter(name string) (types.ManagedObjectReference, error) {
	defer l.lock()()
	if !l.isVCenter() {
		return ref{}, fmt.Errorf("add datacenter %s: it needs vCenter", name)
	}
	root := l.folder(&l.content.RootFolder)
	escaped, f := l.freeName(name, root.ChildEntity)
	if f != nil {
		return ref{}, asError(f)
	}
	dc := l.addDatacenter(root, escaped)
	cluster := l.addCluster(l.folder(&dc.HostFolder), escaped+"_C0", true)
	host := l.addHost(&cluster.ComputeResource, escaped+"_C0_H0")
	_, err := l.addDatastore(escaped+"_DS0", "VMFS", []*mo.HostSystem{host})
	return dc.Self, err
}

// AddCluster adds a DRS cluster whose hosts have VM Network and mount every datastore of the
// datacenter, but are not on DVS0. Its switch gets a network folder of the same name, so that its
// port groups may repeat the names of another switch's. It returns the cluster.
func (l *Lab) AddCluster(spec Cluster) (types.ManagedObjectReference, error) {
	defer l.lock()()
	dc, err := entityNamed[*mo.Datacenter](l, cmp.Or(spec.Datacenter, "DC0"))
	if err != nil {
		return ref{}, err
	}
	name, f := l.freeName(spec.Name, l.children(dc.HostFolder))
	if f != nil {
		return ref{}, asError(f)
	}
	cluster := l.addCluster(l.folder(&dc.HostFolder), name, true)
	var hosts []*mo.HostSystem
	for i := range cmp.Or(spec.Hosts, 1) {
		host := l.addHost(&cluster.ComputeResource, fmt.Sprintf("%s_H%d", name, i))
		for _, ds := range dc.Datastore {
			l.mount(get[*datastore](l, ds), host)
		}
		hosts = append(hosts, host)
	}
	if spec.Switch == "" {
		return cluster.Self, nil
	}
	folder := l.addFolder(l.folder(&dc.NetworkFolder), escapeLiteral(spec.Switch))
	dvs := l.addSwitch(dc, folder.Name, hosts)
	l.setParent(dvs, &folder.Self)
	return cluster.Self, asError(l.equipSwitch(dvs))
}

// AddStandardNetwork adds a port group with that literal name to vSwitch0 of the named hosts, or of
// all the lab's first hosts. It returns the Network of the last host's datacenter.
func (l *Lab) AddStandardNetwork(name string, hostNames ...string) (types.ManagedObjectReference, error) {
	defer l.lock()()
	hosts, err := l.hostsNamed(hostNames)
	if err != nil {
		return ref{}, err
	}
	spec := types.HostPortGroupSpec{Name: name, VswitchName: "vSwitch0"}
	for _, host := range hosts {
		if f := l.editNetwork(host, func(n *hostNetwork) fault { return n.addGroup(spec) }); f != nil {
			return ref{}, asError(f)
		}
	}
	return l.standardNetwork(l.datacenterOf(hosts[len(hosts)-1].Self), name).Self, nil
}

// AddDistributedNetwork adds a static port group with that literal name, 8 ports and no overrides.
// Every switch has the uplinks "Uplink 1" and "Uplink 2", the uplink group <switch>-DVUplinks, and
// private VLAN 100 with 101 (isolated) and 102 (community).
func (l *Lab) AddDistributedNetwork(switchName, name string) (types.ManagedObjectReference, error) {
	return l.addToSwitch(switchName, types.DVPortgroupConfigSpec{Name: escapeLiteral(name), Type: "earlyBinding", NumPorts: 8})
}

// AddNSXPortGroup adds a distributed port group that NSX backs. It may repeat a name on its switch,
// and cannot be reconfigured or destroyed.
func (l *Lab) AddNSXPortGroup(switchName, name string) (types.ManagedObjectReference, error) {
	id := newUUID()
	return l.addToSwitch(switchName, types.DVPortgroupConfigSpec{
		Name: escapeLiteral(name), Type: "ephemeral", BackingType: "nsx", LogicalSwitchUuid: id, SegmentId: "/infra/segments/" + id,
	})
}

func (l *Lab) addToSwitch(switchName string, spec types.DVPortgroupConfigSpec) (ref, error) {
	defer l.lock()()
	dvs, err := entityNamed[*dvSwitch](l, switchName)
	if err != nil {
		return ref{}, err
	}
	group, f := l.addDVPortgroup(dvs, spec)
	if f != nil {
		return ref{}, asError(f)
	}
	return group.Self, nil
}

// AddOpaqueNetwork adds an NSX logical switch to the named hosts, or to all the lab's first hosts.
// Its summary holds the ID and type that a NIC's backing needs.
func (l *Lab) AddOpaqueNetwork(name string, hostNames ...string) (types.ManagedObjectReference, error) {
	defer l.lock()()
	hosts, err := l.hostsNamed(hostNames)
	if err != nil {
		return ref{}, err
	}
	network := &mo.OpaqueNetwork{}
	l.addEntity(network, l.newRef("OpaqueNetwork", "network-o"), escapeLiteral(name), &l.datacenterOf(hosts[0].Self).NetworkFolder)
	info := types.HostOpaqueNetworkInfo{OpaqueNetworkId: newUUID(), OpaqueNetworkName: name, OpaqueNetworkType: "nsx.LogicalSwitch"}
	network.Summary = &types.OpaqueNetworkSummary{
		NetworkSummary:  types.NetworkSummary{Network: new(network.Self), Name: network.Name, Accessible: true},
		OpaqueNetworkId: info.OpaqueNetworkId, OpaqueNetworkType: info.OpaqueNetworkType,
	}
	for _, host := range hosts {
		host.Config.Network.OpaqueNetwork = append(host.Config.Network.OpaqueNetwork, info)
		l.joinNetwork(host, &network.Network)
	}
	return network.Self, nil
}

// DisconnectHost cuts a host off from vCenter: it reports no config, its network calls fail with
// HostNotConnected, and its VMs read as disconnected and refuse writes. No new VM is placed on it.
func (l *Lab) DisconnectHost(name string) error {
	defer l.lock()()
	host, err := entityNamed[*mo.HostSystem](l, name)
	if err != nil {
		return err
	}
	host.Runtime.ConnectionState, host.Runtime.PowerState = types.HostSystemConnectionStateDisconnected, types.HostSystemPowerStateUnknown
	for _, r := range host.Vm {
		get[*vm](l, r).Runtime.ConnectionState = types.VirtualMachineConnectionStateDisconnected
	}
	return nil
}

// SetDRS turns a cluster's DRS on or off. Without it placement needs a host, and no pool or vApp
// can be created; those that exist stay.
func (l *Lab) SetDRS(clusterName string, enabled bool) error {
	defer l.lock()()
	cluster, err := entityNamed[*mo.ClusterComputeResource](l, clusterName)
	if err != nil {
		return err
	}
	cluster.Configuration.DrsConfig.Enabled = &enabled
	cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).DrsConfig.Enabled = &enabled
	return nil
}

func (l *Lab) hostsNamed(names []string) (hosts []*mo.HostSystem, err error) {
	if len(names) == 0 {
		return l.hosts, nil
	}
	hosts = make([]*mo.HostSystem, len(names))
	for i, name := range names {
		if hosts[i], err = entityNamed[*mo.HostSystem](l, name); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

// entityNamed returns the oldest T with that literal name.
func entityNamed[T mo.Entity](l *Lab, name string) (none T, _ error) {
	for _, e := range all[T](l) {
		if e.Entity().Name == escapeLiteral(name) {
			return e, nil
		}
	}
	return none, fmt.Errorf("the lab has no %T named %q", none, name)
}
