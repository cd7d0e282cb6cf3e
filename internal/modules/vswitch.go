package modules

import (
	"context"

	"plumb.vmware/internal/feature/network"
	"plumb.vmware/internal/modutil"
)

type vswitchArgs struct {
	Connection
	network.SwitchOptions
}

type vswitchResult struct {
	Result
	Switch *network.Switch `json:"vswitch" doc:"The switch as it now is, or null if it is absent. A dry run of a new one has null for the host's defaults."`
}

var vswitchDoc = modutil.Doc{
	Name:    "esxi_vswitch",
	Summary: "Manage a standard switch on a host",
	Description: []string{
		"Creates, changes and deletes a standard switch, through vCenter or on a licensed or free host.",
		"Takes the options of C(vmware_vswitch). Only what the task names changes, so leaving I(nics) out keeps the uplinks.",
	},
	Notes: []string{
		"A change is refused if it would leave a management adapter with no uplink that has a link, or with a larger MTU than its switch.",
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

// VSwitch is the module esxi_vswitch.
func VSwitch() modutil.Module {
	return modutil.Define(vswitchDoc, func(ctx context.Context, task *modutil.Task, args *vswitchArgs) (vswitchResult, error) {
		result, outcome, err := converge(ctx, task, &args.Connection, args.Job(args.Hostname.host))
		return vswitchResult{result, outcome.State}, err
	})
}
