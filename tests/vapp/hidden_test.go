package vapp_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestMemberThatTheAccountMayNotSeeIsNotDestroyed(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	r.Must("vsphere_vapp", `{name: shop}`)
	r.Must("vsphere_vapp", `{name: inner, parent_vapp: shop}`)
	r.Must("esxi_guest", `{name: db, template: golden, resource_pool: inner}`)
	db, inner := r.VM("db").Self, rig.Named[mo.VirtualApp](r, "inner").Self

	r.Hide(db)
	for _, fate := range []string{"", ", members_on_delete: keep", ", members_on_delete: destroy"} {
		r.Refused("vsphere_vapp", `{name: inner, state: absent`+fate+`}`, "may not see", db.Value)
	}
	r.Refused("vsphere_vapp", `{name: shop, state: absent, members_on_delete: destroy}`, "may not see", db.Value)
	r.Hide(db, inner)
	r.Refused("vsphere_vapp", `{name: shop, state: absent}`, "may not see", inner.Value)
	require.True(t, r.HasVM("db"))
}
