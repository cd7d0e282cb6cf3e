package network

import (
	"cmp"
	"context"
	"fmt"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/module"
)

type portGroupArgs struct {
	module.Connection
	PortGroupOptions
}

type portGroupResult struct {
	module.Result
	PortGroup *PortGroup    `json:"portgroup" doc:"The port group as it now is, or null if it is absent. For a standard one, as it is on the first host that did not fail."`
	Hosts     []hostOutcome `json:"hosts,omitempty" doc:"For a standard port group, the outcome on each host."`
}

type hostOutcome struct {
	module.HostOutcome
	PortGroup any `json:"portgroup" doc:"The port group on this host, with the keys of I(portgroup)."`
}

var portGroupDoc = module.Doc{
	Name:    "vsphere_portgroup",
	Summary: "Manage a port group on a standard or distributed switch",
	Description: []string{
		"Creates, changes and deletes a port group on vCenter, a licensed host or a free host. " +
			"The kind of switch is found from I(switch_name).",
		"Takes the options of both C(vmware_portgroup) and C(vmware_dvs_portgroup), in either spelling. " +
			"One that this kind of switch lacks is refused.",
		"Only what the task names changes. C(inherited), as a value or as a key of a policy, " +
			"hands a setting back to the switch.",
	},
	Notes: []string{
		"A standard port group is written to its hosts in parallel. " +
			"What one host must refuse, such as an unknown uplink, is done on none. " +
			"A host that is disconnected or fails does not stop the others.",
		"With more than one host, each path in C(changes) starts with C(hosts[NAME].).",
		"A port group that a VM, running or not, or a VMkernel adapter uses is not deleted.",
		"The port group of a management adapter keeps its VLAN and at least one uplink that has a link. " +
			"The port group that holds a distributed switch's uplinks is not changed.",
		"The hosts of a datacenter share the permissions of a standard port group.",
	},
	Examples: `
- name: A VLAN on a lone host
  plumb.vmware.vsphere_portgroup:
    portgroup_name: web
    switch_name: vSwitch0
    vlan_id: 10

- name: A trunk on every host of a cluster, with the switch's teaming
  plumb.vmware.vsphere_portgroup:
    portgroup_name: nested
    switch_name: vSwitch0
    cluster_name: DC0_C0
    vlan_id: 4095
    security:
      promiscuous_mode: true
      forged_transmits: true
    teaming:
      inherited: true

- name: A distributed trunk that a group may use
  plumb.vmware.vsphere_portgroup:
    portgroup_name: routers
    switch_name: DVS0
    vlan_id: 10, 20-29
    vlan_trunk: true
    teaming_policy:
      active_uplinks: [Uplink 1]
      standby_uplinks: [Uplink 2]
    permissions:
      - group: LAB\devs
        role: NetworkConsumer

- name: Delete a port group that nothing uses
  plumb.vmware.vsphere_portgroup:
    portgroup_name: routers
    switch_name: DVS0
    state: absent
`,
}

// PortGroupModule is vsphere_portgroup.
var PortGroupModule = module.Define(portGroupDoc, runPortGroup)

func runPortGroup(ctx context.Context, s *module.Session, args *portGroupArgs) (portGroupResult, error) {
	survey := func(f *core.Facts) (Work, error) { return args.Survey(f, args.Hostname.Host) }
	work, err := core.Observe(ctx, s.Runner, survey)
	if err != nil {
		return portGroupResult{Result: s.Report()}, fmt.Errorf("%s: %w", groupText(args.Name), err)
	}
	if work.Hosts == nil && len(work.Jobs) == 1 {
		result, outcome := module.Converge(ctx, s, work.Jobs[0])
		return portGroupResult{Result: result, PortGroup: outcome.State}, outcome.Err
	}
	done, err := module.ConvergeHosts(ctx, s, work.Hosts, work.Jobs)
	result := portGroupResult{Result: done.Result}
	for i, state := range done.States {
		result.PortGroup = cmp.Or(result.PortGroup, state)
		result.Hosts = append(result.Hosts, hostOutcome{done.Hosts[i], state})
	}
	return result, err
}
