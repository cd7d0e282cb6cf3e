package guest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func roles(r *rig.Rig) map[string]int32 {
	held := map[string]int32{}
	for _, p := range r.VM("web").Permission {
		held[p.Principal] = p.RoleId
	}
	return held
}

func TestSpellingsOfAPrincipalAreOne(t *testing.T) {
	r := vCenter(t)
	r.Converge(guest, web(cloned+`permissions: [{principal: ops@lab.example, role: Read-only}, `+
		`{group: 'lab\DEVS', role: Administrator}, {principal: backup@lab, role: noaccess}]`))
	require.Equal(t, map[string]int32{`LAB\ops`: -2, `LAB\devs`: -1, `LAB\backup`: -5}, roles(r))
	for _, spelling := range []string{`LAB\ops`, `lab\OPS`, `ops@LAB`, `lab.example\ops`} {
		r.Unchanged(guest, web(`permissions: [{principal: '`+spelling+`', role: ReadOnly}]`))
	}
	r.Refused(guest, web(`permissions: [{principal: ops@lab.example, role: Admin}, `+
		`{principal: 'LAB\ops', role: ReadOnly}]`), "listed twice")
	r.Refused(guest, web(`permissions: [{principal: 'LAB\devs', role: Admin}]`), "whether it is a group")

	require.Len(t, r.Converge(guest, web(`permissions: [{principal: ops@lab.example, recursive: false}]`)).Writes(), 1)
	r.Converge(guest, web(`permissions: [{principal: ops@lab.example, state: absent}]`))
	require.Equal(t, map[string]int32{`LAB\devs`: -1, `LAB\backup`: -5}, roles(r))
	r.Converge(guest, web(`permissions_exclusive: true, permissions: [{group: devs@lab.example, role: ReadOnly}]`))
	require.Equal(t, map[string]int32{`LAB\devs`: -2}, roles(r))
}

func TestPermissionsAndAutostartOnALoneHost(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Refused(guest, web(cloned+`autostart: {order: 5}`), "can have no gap")
		r.Converge(guest, web(cloned+`permissions: [{principal: ops, role: ReadOnly}], `+
			`autostart: {order: 1, start_delay: 0, stop_action: guest_shutdown}`))
		require.Equal(t, map[string]int32{"ops": -2}, roles(r))
		list := rig.All[mo.HostSystem](r)[0].Config.AutoStart
		require.True(t, *list.Defaults.Enabled)
		require.EqualValues(t, 1, list.PowerInfo[0].StartOrder)
		require.Zero(t, list.PowerInfo[0].StartDelay)

		r.Converge(guest, web(`permissions: [], permissions_exclusive: true, autostart: {enabled: false}`))
		require.Empty(t, roles(r))
	}, lab.ESXi, lab.Free)
}
