package esxcli

import (
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/printout"
)

// installPermission adds the commands for the permissions on the host as a whole, the only ones that esxcli knows.
func installPermission(l *kernel.Lab) {
	id, group := cliOption{"i", "id", "text", true}, cliOption{"g", "group", "switch", false}
	addCLIRead(l, "system permission list", cliListPermissions)
	addCLIWrite(l, "system permission set", func(t *hostd.Tool, given cliOptions) error {
		permission := types.Permission{Principal: given["id"], Group: given.flag("group"), Propagate: true}
		return cliFault(t.GrantRole(t.Content.RootFolder, permission, given["role"]))
	}, id, group, cliOption{"r", "role", "text", true})
	addCLIWrite(l, "system permission unset", func(t *hostd.Tool, given cliOptions) error {
		return submit(t, &types.RemoveEntityPermission{
			This: t.Authority(), Entity: t.Content.RootFolder, User: given["id"], IsGroup: given.flag("group"),
		})
	}, id, group)
}

func cliListPermissions(t *hostd.Tool, _ cliOptions) (*printout.Result, error) {
	granted, f := t.Do(&types.RetrieveEntityPermissions{This: t.Authority(), Entity: t.Content.RootFolder})
	if f != nil {
		return nil, cliFault(f)
	}
	result := &printout.Result{Type: "Permission", List: true, Table: true}
	for _, permission := range granted.([]types.Permission) {
		for _, role := range t.HostRoles() {
			if role.RoleId == permission.RoleId {
				result.Records = append(result.Records,
					record("Principal", permission.Principal, "Is Group", permission.Group,
						"Role", role.Name, "Role Description", role.Info.GetDescription().Summary))
			}
		}
	}
	return result, nil
}
