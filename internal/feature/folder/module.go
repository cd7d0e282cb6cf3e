package folder

import (
	"context"

	"plumb.vmware/internal/module"
)

type folderArgs struct {
	module.Connection
	Spec
}

type folderResult struct {
	module.Result
	Folder *State `json:"folder" doc:"The folder as it now is, or in a dry run would be. Null if it is absent."`
}

// Module is vsphere_folder.
var Module = module.Define(folderDoc, run)

func run(ctx context.Context, s *module.Session, args *folderArgs) (folderResult, error) {
	result, outcome := module.Converge(ctx, s, args.Job())
	return folderResult{result, outcome.State}, outcome.Err
}

var folderDoc = module.Doc{
	Name:        "vsphere_folder",
	Summary:     "Manage an inventory folder on vCenter",
	Description: []string{"Creates a folder with its parents, sets its permissions, or deletes it."},
	Notes: []string{
		"A lone ESXi host has no folders. For a directory on a datastore, use C(vsphere_file).",
		"A folder that holds anything is not deleted, since the server would delete what is in it.",
	},
	Examples: `- name: Make a VM folder for a team
  plumb.vmware.vsphere_folder:
    path: teams/shop
    permissions:
      - group: LAB\devs
        role: ReadOnly

- name: Make a network folder
  plumb.vmware.vsphere_folder:
    path: /DC0/network/dmz

- name: Delete an empty folder
  plumb.vmware.vsphere_folder:
    datacenter: DC0
    path: teams/shop
    state: absent
`,
}
