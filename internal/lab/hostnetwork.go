package lab

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const managementNetwork = "Management Network"

func init() {
	onNetworkEdit(func(n *hostNetwork, req *types.AddPortGroup) fault { return n.addGroup(req.Portgrp) })
	onNetworkEdit(func(n *hostNetwork, req *types.UpdatePortGroup) fault { return n.updateGroup(req.PgName, req.Portgrp) })
	onNetworkEdit(func(n *hostNetwork, req *types.RemovePortGroup) fault { return n.removeGroup(req.PgName) })
	onNetworkEdit(func(n *hostNetwork, req *types.AddVirtualSwitch) fault { return n.addSwitch(req.VswitchName, req.Spec) })
	onNetworkEdit(func(n *hostNetwork, req *types.UpdateVirtualSwitch) fault {
		return n.updateSwitch(req.VswitchName, req.Spec)
	})
	onNetworkEdit(func(n *hostNetwork, req *types.RemoveVirtualSwitch) fault { return n.removeSwitch(req.VswitchName) })
	onWrite(func(c *call, system *mo.HostNetworkSystem, req *types.UpdateNetworkConfig) (any, fault) {
		return types.HostNetworkConfigResult{}, c.editNetwork(c.hostOfSystem(system), func(n *hostNetwork) fault { return n.modify(req) })
	})
	onRead(func(*call, *mo.HostNetworkSystem, *types.RefreshNetworkSystem) (any, fault) { return nil, nil })

	computed("config", func(c *call, host *mo.HostSystem) any {
		if !isConnected(host) {
			return nil
		}
		c.listPorts(host)
		forgetDepartedVMs(host)
		return host.Config
	})
	computed("networkInfo", func(c *call, system *mo.HostNetworkSystem) any {
		host := c.hostOfSystem(system)
		if !isConnected(host) {
			return nil
		}
		c.listPorts(host)
		return host.Config.Network
	})
	computed("networkConfig", networkConfig)
}

func onNetworkEdit[Req any](edit func(*hostNetwork, *Req) fault) {
	onWrite(func(c *call, system *mo.HostNetworkSystem, req *Req) (any, fault) {
		return nil, c.editNetwork(c.hostOfSystem(system), func(n *hostNetwork) fault { return edit(n, req) })
	})
}

func (l *Lab) hostOfSystem(system *mo.HostNetworkSystem) *mo.HostSystem {
	hosts := all[*mo.HostSystem](l)
	return hosts[slices.IndexFunc(hosts, func(h *mo.HostSystem) bool { return *h.ConfigManager.NetworkSystem == system.Self })]
}

func isConnected(host *mo.HostSystem) bool {
	return host.Runtime.ConnectionState == types.HostSystemConnectionStateConnected
}

func hostNotConnected() fault {
	return because(&types.HostNotConnected{}, "Unable to communicate with the remote host, since it is disconnected.")
}

// addManagementNetwork gives a new host vmk0. A port group with a VMkernel adapter is no Network.
func addManagementNetwork(host *mo.HostSystem) {
	n := &hostNetwork{host.Config.Network}
	n.Portgroup = append(n.Portgroup, types.HostPortGroup{Spec: types.HostPortGroupSpec{Name: managementNetwork, VswitchName: "vSwitch0"}})
	n.Vnic = []types.HostVirtualNic{{
		Device: "vmk0", Key: "key-vim.host.VirtualNic-vmk0", Portgroup: managementNetwork,
		Spec: types.HostVirtualNicSpec{
			Ip: &types.HostIpConfig{IpAddress: "192.0.2.10", SubnetMask: "255.255.255.0"}, Mac: n.Pnic[0].Mac,
			Portgroup: managementNetwork, Mtu: 1500, NetStackInstanceKey: "defaultTcpipStack",
		},
	}}
	n.derive()
	candidate := clone(n.Vnic[0])
	candidate.Key = "management." + candidate.Key
	host.Config.VirtualNicManagerInfo = &types.HostVirtualNicManagerInfo{NetConfig: []types.VirtualNicManagerNetConfig{{
		NicType: "management", MultiSelectAllowed: true, CandidateVnic: []types.HostVirtualNic{candidate}, SelectedVnic: []string{candidate.Key},
	}}}
}

// editNetwork applies all of an edit or none of it. Cutting off the management network is a
// violation: vCenter rolls it back, and a lone host obeys.
func (l *Lab) editNetwork(host *mo.HostSystem, edit func(*hostNetwork) fault) fault {
	if !isConnected(host) {
		return hostNotConnected()
	}
	l.listPorts(host)
	before, n := &hostNetwork{host.Config.Network}, &hostNetwork{clone(host.Config.Network)}
	if f := edit(n); f != nil {
		return f
	}
	n.derive()
	if before.isManageable() && !n.isManageable() {
		l.violate("the management network of %s lost its last uplink", host.Name)
		if l.isVCenter() {
			return because(&types.NetworkDisruptedAndConfigRolledBack{Host: host.Name},
				"Network configuration change disconnected the host '%s' from vCenter server and has been rolled back.", host.Name)
		}
	}
	*host.Config.Network = *n.HostNetworkInfo
	l.publishNetworks(host)
	return nil
}

// publishNetworks keeps the Network entities in step with a host's port groups. One that no host
// has stays in the inventory, inaccessible, while a VM names it.
func (l *Lab) publishNetworks(host *mo.HostSystem) {
	n, dc := &hostNetwork{host.Config.Network}, l.datacenterOf(host.Self)
	var current []ref
	for _, group := range n.Portgroup {
		if !slices.ContainsFunc(n.Vnic, func(vmk types.HostVirtualNic) bool { return vmk.Portgroup == group.Spec.Name }) {
			network := l.standardNetwork(dc, group.Spec.Name)
			network.Summary.GetNetworkSummary().Accessible = true
			l.joinNetwork(host, network)
			current = append(current, network.Self)
		}
	}
	for _, r := range host.Network {
		network, standard := lookup[*mo.Network](l, r)
		if !standard || slices.Contains(current, r) {
			continue
		}
		l.leaveNetwork(host, network)
		network.Summary.GetNetworkSummary().Accessible = len(network.Host) > 0
		if len(network.Host) == 0 && len(network.Vm) == 0 {
			dc.Network = without(dc.Network, r)
			l.removeEntity(network)
		}
	}
}

func (l *Lab) leaveNetwork(host *mo.HostSystem, network *mo.Network) {
	network.Host, host.Network = without(network.Host, host.Self), without(host.Network, network.Self)
	compute := l.computeResource(*host.Parent)
	if !slices.ContainsFunc(compute.Host, func(r ref) bool { return slices.Contains(network.Host, r) }) {
		compute.Network = without(compute.Network, network.Self)
	}
}

// listPorts fills in who is on each port group: VMkernel adapters, and the NICs of running VMs.
func (l *Lab) listPorts(host *mo.HostSystem) {
	ports := map[string][]types.HostPortGroupPort{}
	connect := func(group, kind, mac string) {
		ports[group] = append(ports[group], types.HostPortGroupPort{Key: "key-vim.host.PortGroup.Port-" + mac, Mac: []string{mac}, Type: kind})
	}
	info := host.Config.Network
	for _, vmk := range info.Vnic {
		connect(vmk.Portgroup, "host", vmk.Spec.Mac)
	}
	for _, r := range host.Vm {
		if v := get[*vm](l, r); v.isRunning() {
			for _, nic := range nicsOf(v.devices()) {
				if backing, ok := nic.Backing.(*types.VirtualEthernetCardNetworkBackingInfo); ok {
					connect(backing.DeviceName, "virtualMachine", nic.MacAddress)
				}
			}
		}
	}
	for i := range info.Portgroup {
		info.Portgroup[i].Port = ports[info.Portgroup[i].Spec.Name]
	}
}

func networkConfig(_ *call, system *mo.HostNetworkSystem) any {
	var config types.HostNetworkConfig
	for _, s := range system.NetworkInfo.Vswitch {
		config.Vswitch = append(config.Vswitch, types.HostVirtualSwitchConfig{Name: s.Name, Spec: &s.Spec})
	}
	for _, group := range system.NetworkInfo.Portgroup {
		config.Portgroup = append(config.Portgroup, types.HostPortGroupConfig{Spec: &group.Spec})
	}
	for _, vmk := range system.NetworkInfo.Vnic {
		config.Vnic = append(config.Vnic, types.HostVirtualNicConfig{Device: vmk.Device, Portgroup: vmk.Portgroup, Spec: &vmk.Spec})
	}
	return config
}
