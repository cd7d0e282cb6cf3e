package network

import (
	"context"
	"errors"
	"fmt"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/module"
)

// hostsAtOnce is how many hosts a standard port group is written to at a time.
const hostsAtOnce = 16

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
	Name      string        `json:"name" doc:"The host."`
	Changed   bool          `json:"changed" doc:"Whether anything changed on it."`
	Failed    bool          `json:"failed" doc:"Whether the task failed on it."`
	Msg       string        `json:"msg,omitempty" doc:"Why it failed."`
	Changes   []core.Change `json:"changes" doc:"What changed on it."`
	PortGroup any           `json:"portgroup" doc:"The port group on this host, with the keys of I(portgroup)."`
}

var portGroupDoc = module.Doc{
	Name:    "vsphere_portgroup",
	Summary: "Manage a port group on a standard or distributed switch",
	Description: []string{
		"Creates, changes and deletes a port group on vCenter, a licensed host or a free host. The kind of switch is found from I(switch_name).",
		"Takes the options of both C(vmware_portgroup) and C(vmware_dvs_portgroup), in either spelling. One that this kind of switch lacks is refused.",
		"Only what the task names changes. C(inherited), as a value or as a key of a policy, hands a setting back to the switch.",
	},
	Notes: []string{
		"A standard port group is written to its hosts in parallel. What one host must refuse, such as an unknown uplink, is done on none. A host that is disconnected or fails does not stop the others.",
		"With more than one host, each path in C(changes) starts with C(hosts[NAME].).",
		"A port group that a VM, running or not, or a VMkernel adapter uses is not deleted.",
		"The port group of a management adapter keeps its VLAN and at least one uplink that has a link. The port group that holds a distributed switch's uplinks is not changed.",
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
	work, err := core.Observe(ctx, s.Runner, func(f *core.Facts) (Work, error) { return args.Survey(f, args.Hostname.Host) })
	if err != nil {
		return portGroupResult{Result: s.Report()}, fmt.Errorf("port group %q: %w", args.Name, err)
	}
	s.Parallel = hostsAtOnce
	return reportPortGroup(s, work.Hosts, core.Converge(ctx, s.Runner, work.Jobs...))
}

func reportPortGroup(s *module.Session, hosts []string, outcomes []core.Outcome[*PortGroup]) (result portGroupResult, err error) {
	var reports []core.Report
	var changes []core.Change
	for i, outcome := range outcomes {
		reports, err = append(reports, outcome.Report), errors.Join(err, outcome.Err)
		if result.PortGroup == nil {
			result.PortGroup = outcome.State
		}
		if hosts == nil {
			continue
		}
		host := hostOutcome{Name: hosts[i], Changed: outcome.Changed, Changes: outcome.Changes, PortGroup: outcome.State}
		if outcome.Err != nil {
			host.Failed, host.Msg = true, outcome.Err.Error()
		}
		result.Hosts = append(result.Hosts, host)
		for _, change := range outcome.Changes {
			change.Path = "hosts[" + host.Name + "]." + change.Path
			changes = append(changes, change)
		}
	}
	if result.Result = s.Report(reports...); len(hosts) > 1 && changes != nil {
		result.Changes = changes
	}
	return result, err
}
