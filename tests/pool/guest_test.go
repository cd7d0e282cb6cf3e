package pool_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/tests/rig"
)

func TestAVMMovesIntoAPoolWhichThenStays(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must("esxi_guest", `{name: web, template: golden}`)
		r.Must(module, `resource_pool: a/b`)
		r.Converge("esxi_guest", `{name: web, resource_pool: a/b}`)
		require.Equal(t, rig.Named[mo.ResourcePool](r, "b").Self, *r.VM("web").ResourcePool)
		r.Refused(module, `{resource_pool: a/b, state: absent}`, `holds "web"`)

		require.True(t, r.Rehearse("esxi_guest", `{name: web, state: absent}`).Changed)
		require.Equal(t, []any{`the removal of VM "web"`},
			r.Rehearse(module, `{resource_pool: a/b, state: absent}`).Get("relies_on"))
	})
}

func TestADryRunPutsAVMIntoAPoolThatDoesNotExist(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Rehearse(module, `resource_pool: a`)
		require.Contains(t, r.Rehearse("esxi_guest",
			`{name: web, template: golden, resource_pool: a}`).Get("relies_on"), `resource pool "a"`)
		require.Contains(t, r.Rehearse(module, `{resource_pool: a, state: absent}`).Msg, `holds "web"`)
	})
}
