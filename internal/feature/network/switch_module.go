package network

import (
	"context"

	"plumb.vmware/internal/module"
)

type vswitchArgs struct {
	module.Connection
	SwitchOptions
}

type vswitchResult struct {
	module.Result
	Switch *Switch `json:"vswitch" doc:"The switch as it now is, or null if it is absent. A dry run of a new one has null for the host's defaults."`
}

var vswitchDoc = module.Doc{
	Name:    "esxi_vswitch",
	Summary: "Manage a standard switch on a host",
	Description: []string{
		"Creates, changes and deletes a standard switch, through vCenter or on a licensed or free host.",
		"Takes the options of C(vmware_vswitch). Only what the task names changes, " +
			"so leaving I(nics) out keeps the uplinks.",
	},
	Notes: []string{
		"A change is refused if it would leave a management adapter with no uplink that has a link, " +
			"or with a larger MTU than its switch.",
		"A switch that has port groups is not deleted.",
	},
	Examples: `
- name: A switch for storage, with jumbo frames
  plumb.vmware.esxi_vswitch:
    switch: storage
    nics: [vmnic1]
    mtu: 9000

- name: A second uplink, on standby, on a host of a vCenter
  plumb.vmware.esxi_vswitch:
    esxi_hostname: esx1.example.com
    switch: vSwitch0
    nics: [vmnic0, vmnic1]
    teaming:
      standby_adapters: [vmnic1]

- name: Delete a switch that has no port groups
  plumb.vmware.esxi_vswitch:
    switch: storage
    state: absent
`,
}

// SwitchModule is esxi_vswitch.
var SwitchModule = module.Define(vswitchDoc, runSwitch)

func runSwitch(ctx context.Context, s *module.Session, args *vswitchArgs) (vswitchResult, error) {
	result, outcome := module.Converge(ctx, s, args.Job(args.Hostname.Host))
	return vswitchResult{result, outcome.State}, outcome.Err
}
