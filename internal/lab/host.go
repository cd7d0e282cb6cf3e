package lab

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func (l *Lab) addHost(compute *mo.ComputeResource, name string) *mo.HostSystem {
	host := &mo.HostSystem{Summary: clone(esx.HostSystem.Summary), Capability: &types.HostCapability{}}
	l.addEntity(host, l.fixedRef("HostSystem", "host-", "ha-host"), name, &compute.Self)
	compute.Host = append(compute.Host, host.Self)
	compute.Summary.GetComputeResourceSummary().NumHosts++

	product := aboutProduct(esx.ServiceContent.About)
	host.Runtime = types.HostRuntimeInfo{
		ConnectionState: types.HostSystemConnectionStateConnected, PowerState: types.HostSystemPowerStatePoweredOn,
	}
	host.Summary.Host, host.Summary.Runtime, host.Summary.OverallStatus = new(host.Self), &host.Runtime, host.OverallStatus
	host.Summary.Config.Name, host.Summary.Config.Product = name, &product
	hardware := host.Summary.Hardware
	hardware.Uuid, hardware.MemorySize = newUUID(), 512<<30
	hardware.NumCpuPkgs, hardware.NumCpuCores, hardware.NumCpuThreads = 2, 32, 64
	host.Hardware = &types.HostHardwareInfo{
		SystemInfo: types.HostSystemInfo{Vendor: hardware.Vendor, Model: hardware.Model, Uuid: hardware.Uuid},
		CpuInfo:    types.HostCpuInfo{NumCpuPackages: 2, NumCpuCores: 32, NumCpuThreads: 64, Hz: int64(hardware.CpuMhz) * 1e6},
		MemorySize: hardware.MemorySize,
	}
	host.Config = &types.HostConfigInfo{Host: host.Self, Product: product, Network: factoryNetwork()}

	// The network system and the host share one HostNetworkInfo.
	networkSystem := &mo.HostNetworkSystem{NetworkInfo: host.Config.Network}
	networkSystem.Self = l.fixedRef("HostNetworkSystem", "networkSystem-", "networkSystem")
	browser := &mo.HostDatastoreBrowser{Self: l.fixedRef("HostDatastoreBrowser", "datastoreBrowser-host-", "ha-host-datastorebrowser")}
	l.objects[networkSystem.Self], l.objects[browser.Self] = networkSystem, browser
	host.ConfigManager.NetworkSystem, host.DatastoreBrowser = new(networkSystem.Self), browser.Self
	l.joinNetwork(host, l.standardNetwork(l.datacenterOf(host.Self), "VM Network"))
	addManagementNetwork(host)
	l.addAutoStarter(host)
	return host
}

func factoryNetwork() *types.HostNetworkInfo {
	const switchKey, groupKey, uplinkKey = "key-vim.host.VirtualSwitch-vSwitch0", "key-vim.host.PortGroup-VM Network", "key-vim.host.PhysicalNic-vmnic"
	policy := types.HostNetworkPolicy{
		Security: &types.HostNetworkSecurityPolicy{AllowPromiscuous: new(false), MacChanges: new(false), ForgedTransmits: new(false)},
		NicTeaming: &types.HostNicTeamingPolicy{
			Policy: "loadbalance_srcid", ReversePolicy: new(true), NotifySwitches: new(true), RollingOrder: new(false),
			FailureCriteria: &types.HostNicFailureCriteria{CheckBeacon: new(false)},
			NicOrder:        &types.HostNicOrderPolicy{ActiveNic: []string{"vmnic0"}},
		},
		ShapingPolicy: &types.HostNetworkTrafficShapingPolicy{Enabled: new(false)},
	}
	info := &types.HostNetworkInfo{
		Vswitch: []types.HostVirtualSwitch{{
			Name: "vSwitch0", Key: switchKey, NumPorts: 128, NumPortsAvailable: 120, Mtu: 1500,
			Portgroup: []string{groupKey}, Pnic: []string{uplinkKey + "0"},
			Spec: types.HostVirtualSwitchSpec{
				NumPorts: 128, Mtu: 1500, Policy: &policy, Bridge: &types.HostVirtualSwitchBondBridge{NicDevice: []string{"vmnic0"}},
			},
		}},
		Portgroup: []types.HostPortGroup{{
			Key: groupKey, Vswitch: switchKey, ComputedPolicy: clone(policy),
			Spec: types.HostPortGroupSpec{Name: "VM Network", VswitchName: "vSwitch0"},
		}},
	}
	for i := range 2 {
		info.Pnic = append(info.Pnic, types.PhysicalNic{
			Key: fmt.Sprint(uplinkKey, i), Device: fmt.Sprint("vmnic", i), Pci: fmt.Sprintf("0000:0b:00.%d", i),
			Mac: fmt.Sprintf("02:00:00:00:00:%02x", i+1), LinkSpeed: &types.PhysicalNicLinkInfo{SpeedMb: 10000, Duplex: true},
		})
	}
	return info
}

// standardNetwork returns the datacenter's Network for a port group's literal name, adding it if new.
func (l *Lab) standardNetwork(dc *mo.Datacenter, portGroup string) *mo.Network {
	name := escapeLiteral(portGroup)
	for _, r := range dc.Network {
		if network, ok := lookup[*mo.Network](l, r); ok && network.Name == name {
			return network
		}
	}
	network := &mo.Network{}
	l.addEntity(network, l.fixedRef("Network", "network-", "HaNetwork-"+portGroup), name, &dc.NetworkFolder)
	network.Summary = &types.NetworkSummary{Network: new(network.Self), Name: name, Accessible: true}
	dc.Network = append(dc.Network, network.Self)
	return network
}

// joinNetwork makes a network of any kind reachable from a host, and so from its cluster.
func (l *Lab) joinNetwork(host *mo.HostSystem, network *mo.Network) {
	network.Host = with(network.Host, host.Self)
	host.Network = with(host.Network, network.Self)
	compute, dc := l.computeResource(*host.Parent), l.datacenterOf(host.Self)
	compute.Network, dc.Network = with(compute.Network, network.Self), with(dc.Network, network.Self)
}

// with returns refs with r in it once.
func with(refs []ref, r ref) []ref {
	if slices.Contains(refs, r) {
		return refs
	}
	return append(refs, r)
}
