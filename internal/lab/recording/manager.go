package recording

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/permission"
	"plumb.vmware/internal/lab/vim"
)

func (r *Recording) addCustomFields() {
	for _, recorded := range all[mo.CustomFieldsManager](r) {
		if ref := r.lab.Content.CustomFieldsManager; ref != nil {
			kernel.Get[*mo.CustomFieldsManager](r.lab, *ref).Field = recorded.Field
		}
	}
}

// addCustomizationSpecs makes up the content of each named spec: one card, with DHCP.
func (r *Recording) addCustomizationSpecs() error {
	manager := r.lab.Content.CustomizationSpecManager
	for _, recorded := range all[mo.CustomizationSpecManager](r) {
		for _, info := range recorded.Info {
			if manager == nil {
				return nil
			}
			r.notes.add("made up the content of customization specs", info.Name)
			item := types.CustomizationSpecItem{Info: info, Spec: stockSpec(info.Type)}
			if _, f := r.lab.Do(&types.CreateCustomizationSpec{This: *manager, Item: item}); f != nil {
				return r.damaged(vim.AsError(f))
			}
		}
	}
	return nil
}

func stockSpec(kind string) types.CustomizationSpec {
	spec := types.CustomizationSpec{
		Identity: &types.CustomizationLinuxPrep{
			HostName: &types.CustomizationVirtualMachineName{}, Domain: "lab.example",
		},
		NicSettingMap: []types.CustomizationAdapterMapping{
			{Adapter: types.CustomizationIPSettings{Ip: &types.CustomizationDhcpIpGenerator{}}},
		},
	}
	if kind == "Windows" {
		spec.Identity = &types.CustomizationSysprep{
			UserData: types.CustomizationUserData{
				FullName: "Lab", OrgName: "Lab", ComputerName: &types.CustomizationVirtualMachineName{},
			},
			Identification: types.CustomizationIdentification{JoinWorkgroup: "WORKGROUP"},
		}
	}
	return spec
}

// AddPermissions adds the recorded roles and permissions to the lab's own, which its logins need.
// The directory learns the users and groups that they name.
func (r *Recording) AddPermissions(l *kernel.Lab) error {
	manager := kernel.Get[*mo.AuthorizationManager](l, *l.Content.AuthorizationManager)
	for _, recorded := range all[mo.AuthorizationManager](r) {
		if len(recorded.RoleList) > 0 {
			manager.RoleList, manager.PrivilegeList = recorded.RoleList, recorded.PrivilegeList
		}
	}
	for _, recorded := range all[mo.ManagedEntity](r) {
		e, ok := kernel.Lookup[mo.Entity](l, recorded.Self)
		if !ok {
			continue
		}
		// A host lists inherited permissions too.
		held := slices.DeleteFunc(slices.Clone(recorded.Permission), func(p types.Permission) bool {
			return p.Entity != nil && *p.Entity != recorded.Self
		})
		for _, p := range held {
			permission.AddPrincipal(l, p.Principal, p.Group)
		}
		if recorded.Self == l.Content.RootFolder {
			held = withMissing(held, e.Entity().Permission)
		}
		e.Entity().Permission = held
	}
	return nil
}

func withMissing(held, more []types.Permission) []types.Permission {
	for _, p := range more {
		if !slices.ContainsFunc(held, func(other types.Permission) bool {
			return other.Group == p.Group && strings.EqualFold(other.Principal, p.Principal)
		}) {
			held = append(held, p)
		}
	}
	return held
}
