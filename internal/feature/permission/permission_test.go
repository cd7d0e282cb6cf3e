package permission

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func TestPlan(t *testing.T) {
	entity, manager := site.Ref{Type: "ResourcePool", Value: "pool1"}, site.Ref{Type: "AuthorizationManager"}
	held := []types.Permission{
		{Entity: &entity, Principal: `LAB\ops`, RoleId: -2, Propagate: true},
		{Entity: &site.Ref{Value: "parent"}, Principal: "root", RoleId: -1},
	}
	const add = "vim-cmd vimsvc/auth/entity_permission_add vim.ResourcePool:pool1 "
	const remove = "vim-cmd vimsvc/auth/entity_permission_remove vim.ResourcePool:pool1 "
	one := func(e Entry) Options { return Options{Permissions: []Entry{e}} }
	for name, c := range map[string]struct {
		options  Options
		commands []string
		refusal  string
	}{
		"another spelling":   {options: one(Entry{Principal: "OPS@lab", Role: "readonly"})},
		"absent and unknown": {options: one(Entry{Principal: "nobody", State: "absent"})},
		"a new group": {
			options:  one(Entry{Group: "devs@lab", Role: "Admin"}),
			commands: []string{add + `LAB\devs true Admin true`},
		},
		"the role stays": {
			options:  one(Entry{Principal: `lab\ops`, Recursive: new(false)}),
			commands: []string{add + `LAB\ops false ReadOnly false`},
		},
		"grants come first, and what is inherited stays": {
			options:  Options{Permissions: []Entry{{Group: "devs@lab", Role: "Admin"}}, Exclusive: true},
			commands: []string{add + `LAB\devs true Admin true`, remove + `LAB\ops false`},
		},
		"no role":         {options: one(Entry{Group: "devs@lab"}), refusal: "role: is needed"},
		"a server's role": {options: one(Entry{Group: "devs@lab", Role: "View"}), refusal: `no role "View"`},
		"unknown user":    {options: one(Entry{Principal: "nobody", Role: "Admin"}), refusal: `no user "nobody"`},
		"twice": {
			options: Options{Permissions: []Entry{{Principal: "ops@lab"}, {Principal: `LAB\ops`}}},
			refusal: "listed twice",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var f core.Facts
			var p core.Plan
			core.Tell(&f, site.About{}, site.Server{Content: types.ServiceContent{AuthorizationManager: &manager}})
			core.Tell(&f, site.Object[mo.AuthorizationManager]{Ref: manager, Properties: "roleList"},
				&mo.AuthorizationManager{RoleList: []types.AuthorizationRole{
					{RoleId: -1, Name: "Admin"}, {RoleId: -2, Name: "ReadOnly"}, {RoleId: -3, Name: "View"},
				}})
			core.Tell(&f, site.Principal{Name: "devs@lab", Group: true}, `LAB\devs`)
			core.Tell(&f, site.Principal{Name: "nobody"}, "")
			c.options.Plan(&f, &p, entity, held)
			require.False(t, f.Waiting())
			require.Equal(t, c.refusal != "", len(p.Refusals) > 0, p.Refusals)
			require.Contains(t, strings.Join(p.Refusals, "\n"), c.refusal)
			var commands []string
			for _, s := range p.Writes() {
				commands = append(commands, strings.Join(s.(step.Call).Shell[0].Words(), " "))
			}
			require.Equal(t, c.commands, commands)
		})
	}
}
