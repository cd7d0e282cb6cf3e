package recording

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/tests/rig"
)

var plainName = strings.NewReplacer("%2f", "/", "%5c", `\`, "%25", "%")

// connectedHosts leaves out those that report no configuration.
func connectedHosts(r *rig.Rig) []mo.HostSystem {
	return slices.DeleteFunc(rig.All[mo.HostSystem](r), func(host mo.HostSystem) bool { return host.Config == nil })
}

// given turns a part of a result into options, which have no nulls.
func given(value any) any {
	part, isMap := value.(options)
	if !isMap {
		return value
	}
	kept := options{}
	for key, inner := range part {
		if inner != nil {
			kept[key] = given(inner)
		}
	}
	return kept
}

// describedPortGroup is a task with all that a result says of a port group, but for the settings that the server marks
// as inherited: to give such a value would make it the port group's own.
func describedPortGroup(r *rig.Rig, task options, inherited map[string]bool) options {
	group := given(r.Must("vsphere_portgroup", task).Get("portgroup")).(options)
	described := maps.Clone(task)
	keys := []any{
		"vlan_id", "vlan_trunk", "vlan_private", "description", "port_binding", "port_allocation", "num_ports",
		"port_policy",
	}
	for _, key := range append(keys, group["overrides"].([]any)...) {
		if value, ok := group[key.(string)]; ok {
			described[key.(string)] = value
		}
	}
	for path, isInherited := range inherited {
		policy, setting, _ := strings.Cut(path, ".")
		if part, ok := described[policy].(options); ok && isInherited {
			delete(part, setting)
		} else if isInherited {
			delete(described, path)
		}
	}
	return described
}

func inheritedByStandard(own types.HostNetworkPolicy) map[string]bool {
	security, teaming := core.Copy(own.Security), core.Copy(own.NicTeaming)
	return map[string]bool{
		"security.promiscuous_mode":         security.AllowPromiscuous == nil,
		"security.forged_transmits":         security.ForgedTransmits == nil,
		"security.mac_changes":              security.MacChanges == nil,
		"teaming.load_balancing":            teaming.Policy == "",
		"teaming.notify_switches":           teaming.NotifySwitches == nil,
		"teaming.failback":                  teaming.RollingOrder == nil,
		"teaming.network_failure_detection": core.Copy(teaming.FailureCriteria).CheckBeacon == nil,
		"teaming.active_adapters":           teaming.NicOrder == nil,
		"teaming.standby_adapters":          teaming.NicOrder == nil,
	}
}

func inheritedByDistributed(own *types.VMwareDVSPortSetting) map[string]bool {
	teaming := core.Copy(own.UplinkTeamingPolicy)
	policies := map[string]types.BaseInheritablePolicy{
		"teaming.load_balancing":            teaming.Policy,
		"teaming.notify_switches":           teaming.NotifySwitches,
		"teaming.failback":                  teaming.RollingOrder,
		"teaming.inbound_policy":            teaming.ReversePolicy,
		"teaming.network_failure_detection": core.Copy(teaming.FailureCriteria).CheckBeacon,
		"teaming.active_adapters":           teaming.UplinkPortOrder,
		"teaming.standby_adapters":          teaming.UplinkPortOrder,
	}
	for name, shaping := range map[string]*types.DVSTrafficShapingPolicy{
		"in_traffic_shaping": core.Copy(own.InShapingPolicy), "out_traffic_shaping": core.Copy(own.OutShapingPolicy),
	} {
		policies[name+".enabled"], policies[name+".burst_size"] = shaping.Enabled, shaping.BurstSize
		policies[name+".average_bandwidth"] = shaping.AverageBandwidth
		policies[name+".peak_bandwidth"] = shaping.PeakBandwidth
	}
	vlan := own.Vlan == nil || own.Vlan.GetVmwareDistributedVirtualSwitchVlanSpec().Inherited
	inherited := map[string]bool{"vlan_id": vlan, "vlan_trunk": vlan, "vlan_private": vlan}
	for path, policy := range policies {
		inherited[path] = reflect.ValueOf(policy).IsNil() || policy.GetInheritablePolicy().Inherited
	}
	return inherited
}

func checkStandardNetworks(r *rig.Rig) {
	for _, host := range connectedHosts(r) {
		for _, vswitch := range host.Config.Network.Vswitch {
			task := options{"switch": vswitch.Name, "esxi_hostname": host.Name}
			described := given(r.Must("esxi_vswitch", task).Get("vswitch")).(options)
			require.EqualValues(r.T, vswitch.Mtu, described["mtu"])
			delete(described, "name")
			delete(described, "portgroups")
			maps.Copy(task, described)
			r.Unchanged("esxi_vswitch", task)
		}
		for _, group := range host.Config.Network.Portgroup {
			spec := group.Spec
			task := options{"portgroup_name": spec.Name, "switch_name": spec.VswitchName, "hosts": []any{host.Name}}
			described := describedPortGroup(r, task, inheritedByStandard(spec.Policy))
			require.EqualValues(r.T, spec.VlanId, described["vlan_id"])
			r.Unchanged("vsphere_portgroup", described)
		}
	}
}

func checkDistributedNetworks(r *rig.Rig) {
	switches := map[types.ManagedObjectReference]string{}
	for _, dvs := range rig.All[mo.DistributedVirtualSwitch](r) {
		switches[dvs.Self] = plainName.Replace(dvs.Name)
	}
	for _, group := range rig.All[mo.DistributedVirtualPortgroup](r) {
		task := options{
			"portgroup_name": plainName.Replace(group.Name),
			"switch_name":    switches[*group.Config.DistributedVirtualSwitch],
		}
		inherited := inheritedByDistributed(group.Config.DefaultPortConfig.(*types.VMwareDVSPortSetting))
		r.Unchanged("vsphere_portgroup", describedPortGroup(r, task, inherited))
	}
}

func checkNetworkWrites(r *rig.Rig) {
	for _, dvs := range rig.All[mo.DistributedVirtualSwitch](r) {
		task := options{"portgroup_name": "rehearsed", "switch_name": plainName.Replace(dvs.Name), "vlan_id": 3001}
		r.Converge("vsphere_portgroup", task)
		_, setting := r.DVPortGroup("rehearsed")
		require.EqualValues(r.T, 3001, setting.Vlan.(*types.VmwareDistributedVirtualSwitchVlanIdSpec).VlanId)
		task["security"] = options{"promiscuous_mode": true}
		if setting.MacManagementPolicy != nil {
			task["mac_learning"] = options{"enabled": true, "limit": 8}
		}
		r.Converge("vsphere_portgroup", task)
		task["state"] = "absent"
		r.Converge("vsphere_portgroup", task)
	}
	for _, host := range connectedHosts(r) {
		r.Converge("esxi_vswitch", options{"switch": "rehearsed", "esxi_hostname": host.Name, "mtu": 9000})
		r.Converge("vsphere_portgroup", options{
			"portgroup_name": "rehearsed", "switch_name": "rehearsed", "hosts": []any{host.Name}, "vlan_id": 3001,
		})
		require.EqualValues(r.T, 3001, r.PortGroup(host.Name, "rehearsed").Spec.VlanId)
	}
}
