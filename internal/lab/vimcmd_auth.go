package lab

import (
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/printout"
)

func init() {
	addVerb("vimsvc/auth/roles", "", func(t *tool, _ verbArgs) int { return t.dump("", t.hostRoles()) })
	addVerb("vimsvc/auth/role_add", "sS...", func(t *tool, args verbArgs) int {
		return t.apply(&types.AddAuthorizationRole{This: t.authority(), Name: args.text(0), PrivIds: args.operands[1:]})
	})
	addVerb("vimsvc/auth/entity_permissions", "s", func(t *tool, args verbArgs) int {
		granted, f := t.do(&types.RetrieveEntityPermissions{This: t.authority(), Entity: entityOperand(args)})
		if f != nil {
			return t.report(f)
		}
		return t.dump("", granted)
	})
	addVerb("vimsvc/auth/entity_permission_add", "ssbsb", func(t *tool, args verbArgs) int {
		permission := types.Permission{Principal: args.text(1), Group: args.flag(2), Propagate: args.flag(4)}
		return t.report(t.grantRole(entityOperand(args), permission, args.text(3)))
	})
	addVerb("vimsvc/auth/entity_permission_remove", "ssb", func(t *tool, args verbArgs) int {
		return t.apply(&types.RemoveEntityPermission{This: t.authority(), Entity: entityOperand(args), User: args.text(1), IsGroup: args.flag(2)})
	})

	// esxcli knows only the permissions on the host as a whole.
	id, group := cliOption{"i", "id", "text", true}, cliOption{"g", "group", "switch", false}
	addCLIRead("system permission list", cliListPermissions)
	addCLIWrite("system permission set", func(t *tool, given cliOptions) error {
		permission := types.Permission{Principal: given["id"], Group: given.flag("group"), Propagate: true}
		return cliFault(t.grantRole(t.content.RootFolder, permission, given["role"]))
	}, id, group, cliOption{"r", "role", "text", true})
	addCLIWrite("system permission unset", func(t *tool, given cliOptions) error {
		return t.submit(&types.RemoveEntityPermission{This: t.authority(), Entity: t.content.RootFolder, User: given["id"], IsGroup: given.flag("group")})
	}, id, group)
}

func (t *tool) authority() ref { return *t.content.AuthorizationManager }

func (t *tool) hostRoles() []types.AuthorizationRole {
	return get[*mo.AuthorizationManager](t.Lab, t.authority()).RoleList
}

// entityOperand reads "vim.VirtualMachine:41". Any other spelling names nothing.
func entityOperand(args verbArgs) (entity ref) {
	if name, ok := strings.CutPrefix(args.text(0), "vim."); ok {
		entity.FromString(name)
	}
	return entity
}

// grantRole takes a role's name, never its label or number.
func (t *tool) grantRole(entity ref, permission types.Permission, roleName string) fault {
	for _, role := range t.hostRoles() {
		if role.Name == roleName {
			permission.RoleId = role.RoleId
			_, f := t.change(&types.SetEntityPermissions{This: t.authority(), Entity: entity, Permission: []types.Permission{permission}})
			return f
		}
	}
	return because(&types.NotFound{}, "Role not found: %s", roleName)
}

func cliListPermissions(t *tool, _ cliOptions) (*printout.Result, error) {
	granted, f := t.do(&types.RetrieveEntityPermissions{This: t.authority(), Entity: t.content.RootFolder})
	if f != nil {
		return nil, cliFault(f)
	}
	result := &printout.Result{Type: "Permission", List: true, Table: true}
	for _, permission := range granted.([]types.Permission) {
		for _, role := range t.hostRoles() {
			if role.RoleId == permission.RoleId {
				result.Records = append(result.Records, record("Principal", permission.Principal, "Is Group", permission.Group,
					"Role", role.Name, "Role Description", role.Info.GetDescription().Summary))
			}
		}
	}
	return result, nil
}
