package lab

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type (
	dvSwitch    = mo.VmwareDistributedVirtualSwitch
	dvPortgroup = mo.DistributedVirtualPortgroup
)

func init() {
	onWrite(func(c *call, dvs *dvSwitch, req *types.CreateDVPortgroup_Task) (any, fault) {
		group, f := c.addDVPortgroup(dvs, req.Spec)
		if f != nil {
			return nil, f
		}
		return group.Self, nil
	})
	onWrite(func(c *call, dvs *dvSwitch, req *types.AddDVPortgroup_Task) (any, fault) {
		for _, spec := range req.Spec {
			if _, f := c.addDVPortgroup(dvs, spec); f != nil {
				return nil, f
			}
		}
		return nil, nil
	})
	onWrite(reconfigureDVPortgroup)
	onWrite(func(c *call, group *dvPortgroup, req *types.Rename_Task) (any, fault) {
		if req.NewName == "" {
			return nil, &types.InvalidName{}
		}
		return c.do(&types.ReconfigureDVPortgroup_Task{
			This: group.Self, Spec: types.DVPortgroupConfigSpec{Name: req.NewName, ConfigVersion: group.Config.ConfigVersion},
		})
	})
	onWrite(func(*call, *mo.Network, *types.Rename_Task) (any, fault) { return nil, &types.NotSupported{} })
	onWrite(destroyDVPortgroup)
	computed("summary", func(c *call, dvs *dvSwitch) any {
		summary := dvs.Summary
		summary.Name, summary.NumHosts = dvs.Name, int32(len(summary.HostMember))
		for _, r := range dvs.Portgroup {
			summary.PortgroupName = append(summary.PortgroupName, c.network(r).Name)
		}
		return summary
	})
}

// equipSwitch gives a new switch its port defaults, private VLANs and uplink port group.
func (l *Lab) equipSwitch(dvs *dvSwitch) fault {
	config := dvs.Config.(*types.VMwareDVSConfigInfo)
	config.DefaultPortConfig = switchPortDefaults(config.UplinkPortPolicy.(*types.DVSNameArrayUplinkPortPolicy).UplinkPortName)
	config.PvlanConfig = []types.VMwareDVSPvlanMapEntry{
		{PrimaryVlanId: 100, SecondaryVlanId: 100, PvlanType: "promiscuous"},
		{PrimaryVlanId: 100, SecondaryVlanId: 101, PvlanType: "isolated"},
		{PrimaryVlanId: 100, SecondaryVlanId: 102, PvlanType: "community"},
	}
	group, f := l.addDVPortgroup(dvs, types.DVPortgroupConfigSpec{
		Name: dvs.Name + "-DVUplinks", Type: "earlyBinding", NumPorts: int32(2 * len(config.Host)),
		DefaultPortConfig: &types.VMwareDVSPortSetting{
			Vlan: &types.VmwareDistributedVirtualSwitchTrunkVlanSpec{VlanId: []types.NumericRange{{End: 4094}}},
		},
	})
	if f == nil {
		group.Config.Uplink, group.Tag = new(true), []types.Tag{{Key: "SYSTEM/DVS.UPLINKPG"}}
		config.UplinkPortgroup = []ref{group.Self}
	}
	return f
}

func (l *Lab) addDVPortgroup(dvs *dvSwitch, spec types.DVPortgroupConfigSpec) (*dvPortgroup, fault) {
	if spec.Name == "" {
		return nil, &types.InvalidName{}
	}
	group := &dvPortgroup{Config: types.DVPortgroupConfigInfo{
		DistributedVirtualSwitch: new(dvs.Self), BackingType: cmp.Or(spec.BackingType, "standard"), ConfigVersion: "0",
		AutoExpand: new(true), Uplink: new(false), DefaultPortConfig: inheritedSettings(dvs.Config.(*types.VMwareDVSConfigInfo)),
		LogicalSwitchUuid: spec.LogicalSwitchUuid, SegmentId: spec.SegmentId,
		Policy: &types.VMwareDVSPortgroupPolicy{
			DVPortgroupPolicy: types.DVPortgroupPolicy{
				BlockOverrideAllowed: true, PortConfigResetAtDisconnect: true,
				NetworkResourcePoolOverrideAllowed: new(false), TrafficFilterOverrideAllowed: new(false),
			},
			IpfixOverrideAllowed: new(false), MacManagementOverrideAllowed: new(false),
		},
	}}
	config, f := l.configureDVPortgroup(group, spec)
	if f != nil {
		return nil, f
	}
	l.addEntity(group, l.newRef("DistributedVirtualPortgroup", "dvportgroup-"), config.Name, dvs.Parent)
	config.Key = group.Self.Value
	group.Key, group.Config = config.Key, config
	group.Summary = &types.NetworkSummary{Network: new(group.Self), Name: config.Name, Accessible: true}
	dvs.Portgroup = append(dvs.Portgroup, group.Self)
	for _, host := range dvs.Summary.HostMember {
		l.joinNetwork(get[*mo.HostSystem](l, host), &group.Network)
	}
	return group, nil
}

// configureDVPortgroup returns what a spec would make of a group's configuration.
func (l *Lab) configureDVPortgroup(group *dvPortgroup, spec types.DVPortgroupConfigSpec) (types.DVPortgroupConfigInfo, fault) {
	config := clone(group.Config)
	dvs := get[*dvSwitch](l, *config.DistributedVirtualSwitch)
	overlay(&config, &types.DVPortgroupConfigInfo{
		NumPorts: spec.NumPorts, Description: spec.Description, Type: spec.Type, PortNameFormat: spec.PortNameFormat,
		AutoExpand: spec.AutoExpand, Policy: spec.Policy, VmVnicNetworkResourcePoolKey: spec.VmVnicNetworkResourcePoolKey,
	})
	if spec.Name != "" {
		var f fault
		if config.Name, f = l.freeName(spec.Name, l.rivalGroups(dvs, group)); f != nil {
			return config, f
		}
	}
	switch {
	case !slices.Contains([]string{"earlyBinding", "lateBinding", "ephemeral"}, config.Type):
		return config, invalidArgument("spec.type")
	case config.Type != "earlyBinding" && isTrue(spec.AutoExpand):
		return config, invalidArgument("spec.autoExpand")
	case config.Type != group.Config.Type && len(group.Vm) > 0:
		return config, resourceInUse(group.Name)
	case config.Type == "ephemeral":
		config.NumPorts, config.AutoExpand = 0, new(false)
	case spec.NumPorts < 0 || spec.NumPorts > 60000:
		return config, invalidArgument("spec.numPorts")
	case spec.NumPorts > 0 && spec.NumPorts < l.portsInUse(group):
		return config, resourceInUse(group.Name)
	}
	switchConfig, held := dvs.Config.(*types.VMwareDVSConfigInfo), config.DefaultPortConfig.(*types.VMwareDVSPortSetting)
	if spec.DefaultPortConfig != nil {
		sent, ok := spec.DefaultPortConfig.(*types.VMwareDVSPortSetting)
		if !ok {
			sent = &types.VMwareDVSPortSetting{DVPortSetting: *spec.DefaultPortConfig.GetDVPortSetting()}
		}
		mergePolicies(reflect.ValueOf(held).Elem(), reflect.ValueOf(sent).Elem(), reflect.ValueOf(inheritedSettings(switchConfig)).Elem())
	}
	return config, checkPortSettings(held, switchConfig)
}

// rivalGroups lists the distributed groups in the switch's folder. NSX may repeat any name.
func (l *Lab) rivalGroups(dvs *dvSwitch, group *dvPortgroup) []ref {
	return slices.DeleteFunc(slices.Clone(l.children(*dvs.Parent)), func(r ref) bool {
		return r.Type != "DistributedVirtualPortgroup" || r == group.Self || group.Config.BackingType == "nsx"
	})
}

func (l *Lab) portsInUse(group *dvPortgroup) (ports int32) {
	for _, r := range group.Vm {
		for _, nic := range nicsOf(get[*vm](l, r).devices()) {
			if l.backs(group, nic.Backing) {
				ports++
			}
		}
	}
	return ports
}

func reconfigureDVPortgroup(c *call, group *dvPortgroup, req *types.ReconfigureDVPortgroup_Task) (any, fault) {
	if group.Config.BackingType == "nsx" {
		return nil, managedByNSX(group)
	}
	if req.Spec.ConfigVersion != group.Config.ConfigVersion {
		return nil, &types.ConcurrentAccess{}
	}
	config, f := c.configureDVPortgroup(group, req.Spec)
	if f != nil {
		return nil, f
	}
	var explicit struct {
		Description *string `xml:"Body>ReconfigureDVPortgroup_Task>spec>description"`
		NumPorts    *int32  `xml:"Body>ReconfigureDVPortgroup_Task>spec>numPorts"`
	}
	c.decodeRaw(&explicit)
	assign(&config.Description, explicit.Description)
	if explicit.NumPorts != nil && *explicit.NumPorts == 0 && config.Type != "ephemeral" {
		if len(group.Vm) > 0 {
			return nil, resourceInUse(group.Name)
		}
		config.NumPorts = 0
	}
	version, _ := strconv.Atoi(config.ConfigVersion)
	config.ConfigVersion = strconv.Itoa(version + 1)
	group.Config, group.Summary.GetNetworkSummary().Name = config, config.Name
	setName(group, config.Name)
	return nil, nil
}

// destroyDVPortgroup counts a VM that is off as a user, unlike a standard switch.
func destroyDVPortgroup(c *call, group *dvPortgroup, _ *types.Destroy_Task) (any, fault) {
	if group.Config.BackingType == "nsx" {
		return nil, managedByNSX(group)
	}
	if len(group.Vm) > 0 || isTrue(group.Config.Uplink) {
		return nil, resourceInUse(group.Name)
	}
	for _, host := range group.Host {
		c.leaveNetwork(get[*mo.HostSystem](c.Lab, host), &group.Network)
	}
	dvs, dc := get[*dvSwitch](c.Lab, *group.Config.DistributedVirtualSwitch), c.datacenterOf(group.Self)
	dvs.Portgroup, dc.Network = without(dvs.Portgroup, group.Self), without(dc.Network, group.Self)
	c.removeEntity(group)
	return nil, nil
}

func managedByNSX(group *dvPortgroup) fault {
	return because(&types.NotSupported{}, "The port group %s is managed by NSX.", group.Name)
}
