package networking

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

// StandardNetwork returns the datacenter's Network for a port group's literal name, adding it if new.
func StandardNetwork(l *kernel.Lab, dc *mo.Datacenter, portGroup string) *mo.Network {
	name := vim.EscapeLiteral(portGroup)
	for _, r := range dc.Network {
		if network, ok := kernel.Lookup[*mo.Network](l, r); ok && network.Name == name {
			return network
		}
	}
	network := &mo.Network{}
	l.AddEntity(network, l.FixedRef("Network", "network-", "HaNetwork-"+portGroup), name, &dc.NetworkFolder)
	network.Summary = &types.NetworkSummary{Network: new(network.Self), Name: name, Accessible: true}
	dc.Network = append(dc.Network, network.Self)
	return network
}

// JoinNetwork makes a network of any kind reachable from a host, and so from its cluster.
func JoinNetwork(l *kernel.Lab, host *mo.HostSystem, network *mo.Network) {
	network.Host = vim.With(network.Host, host.Self)
	host.Network = vim.With(host.Network, network.Self)
	compute, dc := l.ComputeResource(*host.Parent), l.DatacenterOf(host.Self)
	compute.Network, dc.Network = vim.With(compute.Network, network.Self), vim.With(dc.Network, network.Self)
}

// publishNetworks keeps the Network entities in step with a host's port groups. One that no host
// has stays in the inventory, inaccessible, while a VM names it.
func publishNetworks(l *kernel.Lab, host *mo.HostSystem) {
	n, dc := &Switches{host.Config.Network}, l.DatacenterOf(host.Self)
	var current []vim.Ref
	for _, group := range n.Portgroup {
		if !slices.ContainsFunc(n.Vnic, func(vmk types.HostVirtualNic) bool {
			return vmk.Portgroup == group.Spec.Name
		}) {
			network := StandardNetwork(l, dc, group.Spec.Name)
			network.Summary.GetNetworkSummary().Accessible = true
			JoinNetwork(l, host, network)
			current = append(current, network.Self)
		}
	}
	for _, r := range host.Network {
		network, standard := kernel.Lookup[*mo.Network](l, r)
		if !standard || slices.Contains(current, r) {
			continue
		}
		leaveNetwork(l, host, network)
		network.Summary.GetNetworkSummary().Accessible = len(network.Host) > 0
		if len(network.Host) == 0 && len(network.Vm) == 0 {
			dc.Network = vim.Without(dc.Network, r)
			l.RemoveEntity(network)
		}
	}
}

func leaveNetwork(l *kernel.Lab, host *mo.HostSystem, network *mo.Network) {
	network.Host, host.Network = vim.Without(network.Host, host.Self), vim.Without(host.Network, network.Self)
	compute := l.ComputeResource(*host.Parent)
	if !slices.ContainsFunc(compute.Host, func(r vim.Ref) bool { return slices.Contains(network.Host, r) }) {
		compute.Network = vim.Without(compute.Network, network.Self)
	}
}

// NetworkOf returns the network that a backing names among those that a host reaches, or nil.
func NetworkOf(l *kernel.Lab, host *mo.HostSystem, backing types.BaseVirtualDeviceBackingInfo) *mo.Network {
	for _, r := range host.Network {
		if Backs(l, l.Objects[r], backing) {
			return l.Network(r)
		}
	}
	return nil
}

// Backs reports whether a NIC's backing names this network.
func Backs(l *kernel.Lab, network mo.Reference, backing types.BaseVirtualDeviceBackingInfo) bool {
	switch backing := backing.(type) {
	case *types.VirtualEthernetCardNetworkBackingInfo:
		return network != nil && network.Reference().Type == "Network" &&
			vim.Part[mo.Network](network).Name == vim.EscapeLiteral(backing.DeviceName)
	case *machine.PortBacking:
		group := vim.Part[mo.DistributedVirtualPortgroup](network)
		if group == nil || group.Key != backing.Port.PortgroupKey || vim.IsTrue(group.Config.Uplink) ||
			group.Config.DistributedVirtualSwitch == nil {
			return false
		}
		return vim.Part[mo.DistributedVirtualSwitch](
			l.Objects[*group.Config.DistributedVirtualSwitch],
		).Uuid == backing.Port.SwitchUuid
	case *types.VirtualEthernetCardOpaqueNetworkBackingInfo:
		if opaque := vim.Part[mo.OpaqueNetwork](network); opaque != nil {
			summary, ok := opaque.Summary.(*types.OpaqueNetworkSummary)
			return ok && summary.OpaqueNetworkId == backing.OpaqueNetworkId &&
				summary.OpaqueNetworkType == backing.OpaqueNetworkType
		}
	}
	return false
}

// BackingFor returns the backing that puts a NIC on a network of any kind.
func BackingFor(l *kernel.Lab, r vim.Ref) types.BaseVirtualDeviceBackingInfo {
	switch network := l.Objects[r].(type) {
	case *DVPortgroup:
		return &types.VirtualEthernetCardDistributedVirtualPortBackingInfo{
			Port: types.DistributedVirtualSwitchPortConnection{
				SwitchUuid:   kernel.Get[*DVSwitch](l, *network.Config.DistributedVirtualSwitch).Uuid,
				PortgroupKey: network.Key,
			},
		}
	case *mo.OpaqueNetwork:
		summary := network.Summary.(*types.OpaqueNetworkSummary)
		return &types.VirtualEthernetCardOpaqueNetworkBackingInfo{
			OpaqueNetworkId: summary.OpaqueNetworkId, OpaqueNetworkType: summary.OpaqueNetworkType,
		}
	}
	return &types.VirtualEthernetCardNetworkBackingInfo{
		VirtualDeviceDeviceBackingInfo: types.VirtualDeviceDeviceBackingInfo{
			DeviceName: vim.UnescapeName(l.Network(r).Name),
		}, Network: &r,
	}
}
