package recording

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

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

// describedPortGroup is a task with all that a result says of a port group, but for what it inherits: to give such a
// value would make it the port group's own.
func describedPortGroup(r *rig.Rig, task options) options {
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
	for _, change := range r.DryRun("vsphere_portgroup", described).Changes {
		require.Equal(r.T, "inherited", change.Before, "%v would change: %v", task, change)
		if policy, setting, isPart := strings.Cut(change.Path, "."); isPart {
			delete(described[policy].(options), setting)
		} else {
			described[policy] = "inherited"
		}
		if change.Path == "vlan_id" {
			delete(described, "vlan_trunk")
			delete(described, "vlan_private")
		}
	}
	return described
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
			described := describedPortGroup(r, task)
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
		r.Unchanged("vsphere_portgroup", describedPortGroup(r, options{
			"portgroup_name": plainName.Replace(group.Name), "switch_name": switches[*group.Config.DistributedVirtualSwitch],
		}))
	}
}

func checkNetworkWrites(r *rig.Rig) {
	for _, dvs := range rig.All[mo.DistributedVirtualSwitch](r) {
		task := options{"portgroup_name": "rehearsed", "switch_name": plainName.Replace(dvs.Name), "vlan_id": 3001}
		r.Converge("vsphere_portgroup", task)
		_, setting := r.DVPortGroup("rehearsed")
		require.EqualValues(r.T, 3001, setting.Vlan.(*types.VmwareDistributedVirtualSwitchVlanIdSpec).VlanId)
		task["security"] = options{"promiscuous_mode": true, "mac_learning": options{"enabled": true, "limit": 8}}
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
