package vapp

import (
	"context"
	"slices"

	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/module"
)

type vAppArgs struct {
	module.Connection
	Spec
}

type vAppResult struct {
	module.Result
	VApp      *State   `json:"vapp" doc:"The vApp as it now is, or in a dry run would be. Null if it is absent."`
	KeptDisks []string `json:"kept_disks" doc:"The files of the disks that were detached from destroyed members and kept, since they are not their own or another VM uses them."`
}

// Module is vsphere_vapp.
var Module = module.Define(vAppDoc, run)

func run(ctx context.Context, s *module.Session, args *vAppArgs) (vAppResult, error) {
	result, outcome := module.Converge(ctx, s, args.Job())
	kept := hardware.Detached(outcome.Done)
	slices.Sort(kept)
	return vAppResult{result, outcome.State, slices.Compact(kept)}, outcome.Err
}

var vAppDoc = module.Doc{
	Name:    "vsphere_vapp",
	Summary: "Manage a vApp on vCenter",
	Description: []string{
		"Creates a vApp, empty or as a clone of another, and keeps its members, " +
			"their start order, its properties, its allocation and its power as the task says.",
		"Only what the task names changes. Nothing is stopped unless I(state) asks for it.",
	},
	Notes: []string{
		"vApps need vCenter, and in a cluster they need DRS.",
		"A clone has \"(unfinished)\" after its name until its disks have been read back and its properties are set. " +
			"If the task is cut short, run it again.",
		"vCenter cannot clone a vApp to eager-zeroed disks, so those are zeroed afterwards. " +
			"On NFS and vSAN the storage decides the format, and a difference is a warning.",
		"C(state=poweredon) on a vApp that runs in part starts the remaining members, in their order.",
		"An option that is read only at creation gives a warning if the vApp is seen to differ from it.",
		"I(timeout) must be longer than the longest start or stop delay.",
		"To create a VM inside a vApp, give the vApp's name to C(esxi_guest) as C(resource_pool).",
		"A member is in the vApp's folder, and the vApp is its resource pool. " +
			"An C(esxi_guest) task for it must name those, or neither.",
		"The members of a clone keep their names. Other modules tell them from the originals " +
			"by the vApp's name at the end of C(folder), as in C(/DC0/vm/staging).",
	},
	Examples: `- name: Group three VMs, and start them in order
  plumb.vmware.vsphere_vapp:
    name: shop
    state: poweredon
    members:
      - {name: shop-db, start_order: 1, start_delay: 120, wait_for_guest: true, stop_action: guestShutdown}
      - {name: shop-app, start_order: 2, start_delay: 0, stop_action: guestShutdown}
      - {name: shop-web, start_order: 3, start_delay: 0, stop_action: guestShutdown}

- name: Import a package of several VMs
  plumb.vmware.vsphere_vapp:
    name: training
    ovf: training.ova
    datastore: datastore1
    ovf_networks:
      frontend: VM Network

- name: Clone a vApp onto another network
  plumb.vmware.vsphere_vapp:
    name: staging
    template: golden-app
    datastore: Fast SSD 1
    disk_provisioning: thin
    network_mapping:
      VM Network: staging-net
    properties:
      tier: qa

- name: Delete the vApp, and keep its VMs
  plumb.vmware.vsphere_vapp:
    name: shop
    state: absent
    members_on_delete: keep
`,
}
