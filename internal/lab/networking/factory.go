package networking

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/vim"
)

// FactoryNetwork is vSwitch0 on vmnic0 with VM Network, and the free vmnic1.
func FactoryNetwork() *types.HostNetworkInfo {
	const (
		switchKey = "key-vim.host.VirtualSwitch-vSwitch0"
		groupKey  = "key-vim.host.PortGroup-VM Network"
		uplinkKey = "key-vim.host.PhysicalNic-vmnic"
	)
	policy := types.HostNetworkPolicy{
		Security: &types.HostNetworkSecurityPolicy{
			AllowPromiscuous: new(false), MacChanges: new(false), ForgedTransmits: new(false),
		},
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
				NumPorts: 128, Mtu: 1500, Policy: &policy,
				Bridge: &types.HostVirtualSwitchBondBridge{NicDevice: []string{"vmnic0"}},
			},
		}},
		Portgroup: []types.HostPortGroup{{
			Key: groupKey, Vswitch: switchKey, ComputedPolicy: vim.Clone(policy),
			Spec: types.HostPortGroupSpec{Name: "VM Network", VswitchName: "vSwitch0"},
		}},
	}
	for i := range 2 {
		info.Pnic = append(info.Pnic, types.PhysicalNic{
			Key: fmt.Sprint(uplinkKey, i), Device: fmt.Sprint("vmnic", i), Pci: fmt.Sprintf("0000:0b:00.%d", i),
			Mac:       fmt.Sprintf("02:00:00:00:00:%02x", i+1),
			LinkSpeed: &types.PhysicalNicLinkInfo{SpeedMb: 10000, Duplex: true},
		})
	}
	return info
}

const managementNetwork = "Management Network"

// AddManagementNetwork gives a new host vmk0. A port group with a VMkernel adapter is no Network.
func AddManagementNetwork(host *mo.HostSystem) {
	n := &Switches{host.Config.Network}
	n.Portgroup = append(n.Portgroup, types.HostPortGroup{
		Spec: types.HostPortGroupSpec{Name: managementNetwork, VswitchName: "vSwitch0"},
	})
	n.Vnic = []types.HostVirtualNic{{
		Device: "vmk0", Key: "key-vim.host.VirtualNic-vmk0", Portgroup: managementNetwork,
		Spec: types.HostVirtualNicSpec{
			Ip: &types.HostIpConfig{IpAddress: "192.0.2.10", SubnetMask: "255.255.255.0"}, Mac: n.Pnic[0].Mac,
			Portgroup: managementNetwork, Mtu: 1500, NetStackInstanceKey: "defaultTcpipStack",
		},
	}}
	n.derive()
	candidate := vim.Clone(n.Vnic[0])
	candidate.Key = "management." + candidate.Key
	host.Config.VirtualNicManagerInfo = &types.HostVirtualNicManagerInfo{NetConfig: []types.VirtualNicManagerNetConfig{{
		NicType: "management", MultiSelectAllowed: true, CandidateVnic: []types.HostVirtualNic{candidate},
		SelectedVnic: []string{candidate.Key},
	}}}
}
