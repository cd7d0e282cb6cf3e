package lab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestPermissionsMergeUnderTheStoredName(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m, cluster := object.NewAuthorizationManager(s.Admin()), s.find("ClusterComputeResource", "DC0_C0")
	for _, p := range []types.Permission{
		{Principal: "OPS@lab.example", RoleId: -2}, {Principal: `lab\devs`, Group: true, RoleId: 4, Propagate: true},
		{Principal: `lab.example\ops`, RoleId: -1},
	} {
		require.NoError(t, m.SetEntityPermissions(s.ctx, cluster, []types.Permission{p}))
	}
	want := []types.Permission{
		{Entity: &cluster, Principal: `LAB\ops`, RoleId: -1}, {
			Entity: &cluster, Principal: `LAB\devs`, Group: true, RoleId: 4, Propagate: true,
		},
	}
	assert.Equal(t, want, held[mo.ClusterComputeResource](s, cluster).Permission)

	shared, err := m.RetrieveEntityPermissions(s.ctx, s.rootPool().Reference(), false)
	require.NoError(t, err)
	assert.Equal(t, want, shared)
	inherited, err := m.RetrieveEntityPermissions(s.ctx, s.find("HostSystem", "DC0_C0_H0"), true)
	require.NoError(t, err)
	assert.Contains(t, inherited, want[1])
	assert.NotContains(t, inherited, want[0])

	s.refused(&types.NotFound{}, m.RemoveEntityPermission(s.ctx, cluster, "ops@lab.example", false))
	require.NoError(t, m.RemoveEntityPermission(s.ctx, cluster, `lab\OPS`, false))
	assert.Equal(t, want[1:], held[mo.ClusterComputeResource](s, cluster).Permission)
	_, err = methods.ResetEntityPermissions(s.ctx, s.Admin(), &types.ResetEntityPermissions{
		This: m.Reference(), Entity: cluster,
	})
	require.NoError(t, err)
	assert.Empty(t, held[mo.ClusterComputeResource](s, cluster).Permission)
}

func TestBadPermissionsAreRefused(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m, dc := object.NewAuthorizationManager(s.Admin()), s.find("Datacenter", "DC0")
	set := func(on types.ManagedObjectReference, who string, role int32) error {
		return m.SetEntityPermissions(s.ctx, on, []types.Permission{{Principal: who, RoleId: role}})
	}
	s.refused(&types.UserNotFound{}, set(dc, "ops", -2))
	s.refused(&types.UserNotFound{}, set(dc, `LAB\devs`, -2))
	s.refused(&types.NotFound{}, set(dc, `LAB\ops`, 77))
	s.refused(&types.InvalidArgument{}, set(dc, `LAB\ops`, -3))
	s.refused(&types.InvalidArgument{}, set(s.folder("vm").Reference(), `LAB\ops`, -2))
	s.refused(&types.AuthMinimumAdminPermission{},
		set(s.Admin().ServiceContent.RootFolder, "administrator@vsphere.local", -2))
	assert.Empty(t, held[mo.Datacenter](s, dc).Permission)
}

func TestDirectoryAnswersWithTheDomainsAlias(t *testing.T) {
	for mode, tc := range map[lab.Mode]struct{ domain, want string }{
		lab.VCenter: {"lab.example", `LAB\ops`}, lab.ESXi: {"", "ops"},
	} {
		t.Run(string(mode), func(t *testing.T) {
			s := newSite(t, mode)
			found, err := methods.RetrieveUserGroups(s.ctx, s.Admin(), &types.RetrieveUserGroups{
				This: *s.Admin().ServiceContent.UserDirectory, Domain: tc.domain, SearchStr: "Ops", ExactMatch: true,
				FindUsers: true,
			})
			require.NoError(t, err)
			require.Len(t, found.Returnval, 1)
			assert.Equal(t, tc.want, found.Returnval[0].GetUserSearchResult().Principal)
			roles, err := object.NewAuthorizationManager(s.Admin()).RoleList(s.ctx)
			require.NoError(t, err)
			assert.Equal(t, "Read-only", roles.ByName("ReadOnly").Info.GetDescription().Label)
		})
	}
}
