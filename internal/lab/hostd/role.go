package hostd

import (
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// Authority is the host's authorization manager.
func (t *Tool) Authority() vim.Ref { return *t.Content.AuthorizationManager }

// HostRoles lists the roles that the host knows.
func (t *Tool) HostRoles() []types.AuthorizationRole {
	return kernel.Get[*mo.AuthorizationManager](t.Lab, t.Authority()).RoleList
}

// GrantRole takes a role's name, never its label or number.
func (t *Tool) GrantRole(entity vim.Ref, permission types.Permission, roleName string) vim.Fault {
	for _, role := range t.HostRoles() {
		if role.Name == roleName {
			permission.RoleId = role.RoleId
			_, f := t.Change(&types.SetEntityPermissions{
				This: t.Authority(), Entity: entity, Permission: []types.Permission{permission},
			})
			return f
		}
	}
	return vim.Because(&types.NotFound{}, "Role not found: %s", roleName)
}
