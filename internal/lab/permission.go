package lab

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	adminRole     = -1
	readOnlyRole  = -2
	viewRole      = -3
	anonymousRole = -4
)

func init() {
	fixture(3, addRoles)
	onWrite(addRole)
	onWrite(func(c *call, m *mo.AuthorizationManager, req *types.SetEntityPermissions) (any, fault) {
		return nil, c.editPermissions(req.Entity, func(held *[]types.Permission) fault {
			return c.grant(m, req.Entity, held, req.Permission)
		})
	})
	onWrite(func(c *call, m *mo.AuthorizationManager, req *types.ResetEntityPermissions) (any, fault) {
		return nil, c.editPermissions(req.Entity, func(held *[]types.Permission) fault {
			var fresh []types.Permission
			f := c.grant(m, req.Entity, &fresh, req.Permission)
			if f == nil {
				*held = fresh
			}
			return f
		})
	})
	onWrite(revokePermission)
	onRead(retrievePermissions)
	onRead(func(c *call, _ *mo.AuthorizationManager, _ *types.RetrieveAllPermissions) (any, fault) {
		var found []types.Permission
		for _, e := range all[mo.Entity](c.Lab) {
			found = append(found, e.Entity().Permission...)
		}
		return found, nil
	})
}

func addRoles(l *Lab) error {
	m := get[*mo.AuthorizationManager](l, *l.content.AuthorizationManager)
	m.RoleList = slices.Clone(esx.RoleList)
	admin := "root"
	if l.isVCenter() {
		admin = `VSPHERE.LOCAL\Administrator`
		m.RoleList = append(m.RoleList,
			customRole(4, "VirtualMachinePowerUser", "Virtual machine power user (sample)", "VirtualMachine.Interact.PowerOn", "VirtualMachine.Config.CPUCount"),
			customRole(5, "VirtualMachineUser", "Virtual machine user (sample)", "VirtualMachine.Interact.PowerOn"),
			customRole(6, "ResourcePoolAdministrator", "Resource pool administrator (sample)", "Resource.CreatePool"),
			customRole(8, "DatastoreConsumer", "Datastore consumer (sample)", "Datastore.AllocateSpace"),
			customRole(9, "NetworkConsumer", "Network administrator (sample)", "Network.Assign"),
		)
	}
	root := l.folder(&l.content.RootFolder)
	return asError(l.grant(m, root.Self, &root.Permission, []types.Permission{
		{Principal: admin, RoleId: adminRole, Propagate: true}, {Principal: ReadOnlyUser, RoleId: readOnlyRole, Propagate: true},
	}))
}

func customRole(id int32, name, label string, privileges ...string) types.AuthorizationRole {
	return types.AuthorizationRole{
		RoleId: id, Name: name, Info: &types.Description{Label: label, Summary: label},
		Privilege: append([]string{"System.Anonymous", "System.Read", "System.View"}, privileges...),
	}
}

func addRole(_ *call, m *mo.AuthorizationManager, req *types.AddAuthorizationRole) (any, fault) {
	if req.Name == "" {
		return nil, &types.InvalidName{}
	}
	if slices.ContainsFunc(m.RoleList, func(r types.AuthorizationRole) bool { return r.Name == req.Name }) {
		return nil, alreadyExists(req.Name)
	}
	id := int32(1000 + len(m.RoleList))
	m.RoleList = append(m.RoleList, customRole(id, req.Name, req.Name, req.PrivIds...))
	return id, nil
}

// permissionHolder returns e, or its parent where the two share one set of permissions.
func (l *Lab) permissionHolder(e mo.Entity) mo.Entity {
	if e.Entity().Parent == nil {
		return e
	}
	switch parent := l.objects[*e.Entity().Parent].(type) {
	case *mo.Datacenter:
		return parent
	case *mo.ComputeResource:
		return parent
	case *mo.ClusterComputeResource:
		if _, isRootPool := e.(*mo.ResourcePool); isRootPool {
			return parent
		}
	}
	return e
}

// editPermissions keeps what edit did before it failed, as the server does.
func (l *Lab) editPermissions(entity ref, edit func(held *[]types.Permission) fault) fault {
	e, ok := lookup[mo.Entity](l, entity)
	if !ok {
		return notFound(entity)
	}
	if l.permissionHolder(e) != e {
		return because(invalidArgument("entity"), "%s shares the permissions of its parent.", e.Entity().Name)
	}
	held := slices.Clone(e.Entity().Permission)
	f := edit(&held)
	if entity == l.content.RootFolder && !slices.ContainsFunc(held, func(p types.Permission) bool { return p.RoleId == adminRole }) {
		return because(&types.AuthMinimumAdminPermission{}, "The requested change could leave the system without full administrative privileges for a user or group.")
	}
	e.Entity().Permission = held
	return f
}

func (l *Lab) grant(m *mo.AuthorizationManager, entity ref, held *[]types.Permission, sent []types.Permission) fault {
	for _, p := range sent {
		who, known := state[directory](l).find(p.Principal, p.Group)
		switch {
		case !known:
			return because(&types.UserNotFound{Principal: p.Principal}, "The user or group named '%s' does not exist.", p.Principal)
		case p.RoleId == viewRole || p.RoleId == anonymousRole:
			return invalidArgument("permission.roleId")
		case !slices.ContainsFunc(m.RoleList, func(r types.AuthorizationRole) bool { return r.RoleId == p.RoleId }):
			return missingItem("role", p.RoleId)
		}
		p.Principal, p.Entity = who.String(), &entity
		if i := permissionIndex(*held, p.Principal, p.Group); i >= 0 {
			(*held)[i] = p
		} else {
			*held = append(*held, p)
		}
	}
	return nil
}

func permissionIndex(held []types.Permission, stored string, group bool) int {
	return slices.IndexFunc(held, func(p types.Permission) bool { return p.Group == group && strings.EqualFold(p.Principal, stored) })
}

// revokePermission knows a principal only as it is stored: user@domain grants, but does not revoke.
func revokePermission(c *call, _ *mo.AuthorizationManager, req *types.RemoveEntityPermission) (any, fault) {
	return nil, c.editPermissions(req.Entity, func(held *[]types.Permission) fault {
		i := permissionIndex(*held, req.User, req.IsGroup)
		if i < 0 {
			return missingItem("permission of", req.User)
		}
		*held = slices.Delete(*held, i, i+1)
		return nil
	})
}

func retrievePermissions(c *call, _ *mo.AuthorizationManager, req *types.RetrieveEntityPermissions) (any, fault) {
	e, ok := lookup[mo.Entity](c.Lab, req.Entity)
	if !ok {
		return nil, notFound(req.Entity)
	}
	e = c.permissionHolder(e)
	found := slices.Clone(e.Entity().Permission)
	if !req.Inherited {
		return found, nil
	}
	for _, ancestor := range c.ancestry(e) {
		for _, p := range ancestor.Entity().Permission {
			if p.Propagate && permissionIndex(found, p.Principal, p.Group) < 0 {
				found = append(found, p)
			}
		}
	}
	return found, nil
}

// ancestry lists what is above an entity, nearest first. A VM or vApp is below a folder and a pool.
func (l *Lab) ancestry(e mo.Entity) []mo.Entity {
	var found []mo.Entity
	for queue := []mo.Entity{e}; len(queue) > 0; queue = queue[1:] {
		parents := []*ref{queue[0].Entity().Parent}
		switch child := queue[0].(type) {
		case *vm:
			parents = append(parents, child.ResourcePool)
		case *mo.VirtualApp:
			parents = append(parents, child.ParentFolder)
		}
		for _, r := range parents {
			if r == nil {
				continue
			}
			if parent, ok := lookup[mo.Entity](l, *r); ok && !slices.Contains(found, parent) {
				found, queue = append(found, parent), append(queue, parent)
			}
		}
	}
	return found
}

func alreadyExists(name string) fault {
	return because(&types.AlreadyExists{Name: name}, "The specified key, name, or identifier '%s' already exists.", name)
}

func missingItem(kind string, name any) fault {
	return because(&types.NotFound{}, "The object or item referred to could not be found: %s %v.", kind, name)
}

func resourceInUse(name string) fault {
	return because(&types.ResourceInUse{Name: name}, "The resource '%s' is in use.", name)
}
