package scenario

import (
	"github.com/stretchr/testify/require"

	"plumb.vmware/tests/rig"
)

func init() {
	add(
		Scenario{
			Name: "a fleet builds a base and clones it",
			Task: Task{"esxi_fleet", `{defaults: {datastore: "${DATASTORE}", hardware: {memory_mb: 512}}, guests: [
				{name: "${PREFIX}web", template: "${PREFIX}base", hardware: {num_cpus: 2}, state: poweredon},
				{name: "${PREFIX}base", guest_id: ubuntu64Guest, disk: [{size_gb: 1, type: thin}]}]}`},
			Check: func(r *rig.Rig) {
				vm := r.VM(web)
				require.True(r.T, vm.Running())
				require.EqualValues(r.T, 2, vm.Config.Hardware.NumCPU)
				require.EqualValues(r.T, 512, vm.Config.Hardware.MemoryMB)
				require.Equal(r.T, []string{"1 thin"}, vm.DiskShapes())
				require.Empty(r.T, append(vm.Marks(), r.VM("${PREFIX}base").Marks()...))
			},
		},
		Scenario{
			Name: "a fleet restarts, deletes and leaves alone",
			Given: []Task{
				onWeb(running),
				{
					"esxi_fleet", `{defaults: {` + blank +
						`}, guests: [{name: "${PREFIX}old"}, {name: "${PREFIX}idle"}]}`,
				},
			},
			// One at a time, so that the requests come in one order.
			Task: Task{"esxi_fleet", `{parallel: 1, guests: [
				{name: "${PREFIX}web", allow_power_cycling: true, hardware: {num_cpus: 2}},
				{name: "${PREFIX}idle"}, {name: "${PREFIX}old", state: absent}]}`},
			Check: func(r *rig.Rig) {
				vm := r.VM(web)
				require.True(r.T, vm.Running())
				require.EqualValues(r.T, 2, vm.Config.Hardware.NumCPU)
				require.Empty(r.T, vm.Marks())
				require.True(r.T, r.HasVM("${PREFIX}idle"))
				require.False(r.T, r.HasVM("${PREFIX}old"))
			},
		},
	)
}
