package networking

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

type (
	DVSwitch    = mo.VmwareDistributedVirtualSwitch
	DVPortgroup = mo.DistributedVirtualPortgroup
)

// EquipDVSwitch gives a new switch its port defaults, private VLANs and uplink port group.
func EquipDVSwitch(l *kernel.Lab, dvs *DVSwitch) vim.Fault {
	config := dvs.Config.(*types.VMwareDVSConfigInfo)
	config.DefaultPortConfig = switchPortDefaults(
		config.UplinkPortPolicy.(*types.DVSNameArrayUplinkPortPolicy).UplinkPortName,
	)
	config.PvlanConfig = []types.VMwareDVSPvlanMapEntry{
		{PrimaryVlanId: 100, SecondaryVlanId: 100, PvlanType: "promiscuous"},
		{PrimaryVlanId: 100, SecondaryVlanId: 101, PvlanType: "isolated"},
		{PrimaryVlanId: 100, SecondaryVlanId: 102, PvlanType: "community"},
	}
	group, f := AddDVPortgroup(l, dvs, types.DVPortgroupConfigSpec{
		Name: dvs.Name + "-DVUplinks", Type: "earlyBinding", NumPorts: int32(2 * len(config.Host)),
		DefaultPortConfig: &types.VMwareDVSPortSetting{
			Vlan: &types.VmwareDistributedVirtualSwitchTrunkVlanSpec{VlanId: []types.NumericRange{{End: 4094}}},
		},
	})
	if f == nil {
		group.Config.Uplink, group.Tag = new(true), []types.Tag{{Key: "SYSTEM/DVS.UPLINKPG"}}
		config.UplinkPortgroup = []vim.Ref{group.Self}
	}
	return f
}

// AddDVSwitch adds a bare distributed switch, which EquipDVSwitch completes.
func AddDVSwitch(
	l *kernel.Lab, dc *mo.Datacenter, name string, hosts []*mo.HostSystem,
) *mo.VmwareDistributedVirtualSwitch {
	dvs := &mo.VmwareDistributedVirtualSwitch{}
	l.AddEntity(dvs, l.NewRef("VmwareDistributedVirtualSwitch", "dvs-"), name, &dc.NetworkFolder)
	dvs.Uuid = fmt.Sprintf("50 2a 6c 1e 9b 47 d3 08-7f 11 c4 5d e2 90 %02x %02x", l.Serial>>8&0xff, l.Serial&0xff)
	config := &types.VMwareDVSConfigInfo{DVSConfigInfo: types.DVSConfigInfo{
		Uuid: dvs.Uuid, Name: name, ConfigVersion: "1", DefaultPortConfig: &types.VMwareDVSPortSetting{},
		UplinkPortPolicy: &types.DVSNameArrayUplinkPortPolicy{UplinkPortName: []string{"Uplink 1", "Uplink 2"}},
		ProductInfo: types.DistributedVirtualSwitchProductSpec{
			Name: "DVS", Vendor: "VMware, Inc.", Version: l.Version.Product,
		},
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
