package scenario

import (
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/tests/rig"
)

func poolTask(args string) Task { return Task{"esxi_resource_pool", args} }

func init() {
	removePool := poolTask(`{resource_pool: "${PREFIX}pool", state: absent}`)
	add(Scenario{
		Name: "pool with its parent",
		Task: poolTask(`{resource_pool: "${PREFIX}pool/${PREFIX}inner", cpu_limit: 900, mem_allocation_shares: 77, ` +
			`permissions: [{principal: '${USER}', role: ReadOnly}]}`),
		Check: func(r *rig.Rig) {
			outer, inner := rig.Named[mo.ResourcePool](r, "${PREFIX}pool"),
				rig.Named[mo.ResourcePool](r, "${PREFIX}inner")
			require.Equal(r.T, outer.Self, *inner.Parent)
			require.EqualValues(r.T, -1, *outer.Config.CpuAllocation.Limit)
			require.EqualValues(r.T, 900, *inner.Config.CpuAllocation.Limit)
			require.Equal(r.T, types.SharesInfo{Level: "custom", Shares: 77}, *inner.Config.MemoryAllocation.Shares)
			require.Empty(r.T, outer.Permission)
			require.Len(r.T, inner.Permission, 1)
		},
		Undo: []Task{poolTask(`{resource_pool: "${PREFIX}pool/${PREFIX}inner", state: absent}`), removePool},
	}, Scenario{
		Name: "pool allocation",
		Given: []Task{
			poolTask(`{resource_pool: "${PREFIX}pool", cpu_limit: 900, cpu_reservation: 100, mem_limit: 512, ` +
				`mem_shares: high}`),
		},
		Task: poolTask(`{resource_pool: "${PREFIX}pool", cpu_limit: -1, cpu_reservation: 0, ` +
			`cpu_expandable_reservations: false}`),
		Check: func(r *rig.Rig) {
			config := rig.Named[mo.ResourcePool](r, "${PREFIX}pool").Config
			require.EqualValues(r.T, -1, *config.CpuAllocation.Limit)
			require.Zero(r.T, *config.CpuAllocation.Reservation)
			require.False(r.T, *config.CpuAllocation.ExpandableReservation)
			require.EqualValues(r.T, 512, *config.MemoryAllocation.Limit)
			require.EqualValues(r.T, "high", config.MemoryAllocation.Shares.Level)
		},
		Undo: []Task{removePool},
	}, Scenario{
		Name:  "pool deleted",
		Given: []Task{poolTask(`resource_pool: ${PREFIX}pool`)},
		Task:  removePool,
		Check: func(r *rig.Rig) { require.Nil(r.T, rig.Named[mo.ResourcePool](r, "${PREFIX}pool")) },
	})
}
