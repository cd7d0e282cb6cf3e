package pool_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const module = "esxi_resource_pool"

func vCenter(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t, lab.Options{})
}

func TestNamesAreText(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for path, name := range map[string]string{"50%": "50%", "a%2fb": "a/b", "-x 'y' $(z) *": "-x 'y' $(z) *",
			`é\<&>`: `é\<&>`} {
			result := r.Converge(module, map[string]any{"resource_pool": path})
			require.Equal(t, rig.Named[mo.ResourcePool](r, name).Self.Value, result.Get("resource_pool.moid"))
			r.Converge(module, map[string]any{"resource_pool": result.Get("resource_pool.path"), "state": "absent"})
			require.Nil(t, rig.Named[mo.ResourcePool](r, name))
		}
	})
}

func TestEverySpellingOfAPathIsOnePool(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `resource_pool: a/b`)
	for _, task := range []string{
		`resource_pool: /a/b/`, `resource_pool: Resources/a/b`, `resource_pool: DC0_C0/Resources/a/b`,
		`resource_pool: /DC0/host/DC0_C0/Resources/a/b`,
		`{resource_pool: b, parent_resource_pool: a}`, `{resource_pool: a/b, parent_resource_pool: Resources}`,
		`{name: a/b, datacenter: DC0, cluster: DC0_C0}`,
	} {
		require.Equal(t, "/DC0/host/DC0_C0/Resources/a/b", r.Unchanged(module, task).Get("resource_pool.path"), task)
	}
	r.Refused(module, `resource_pool: /DC0/host/DC0_C9/Resources/a`, "lies in no cluster")
}

func TestDriftShowsInTheTasksTerms(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(module, `{resource_pool: p, cpu_shares: custom, cpu_allocation_shares: 10, mem_limit: 100}`)
		result := r.Converge(module, `{resource_pool: p, cpu_shares: High, mem_limit: "200"}`)
		require.Equal(t, []core.Change{{Path: "cpu_shares", Before: "custom", After: "high"},
			{Path: "mem_limit", Before: 100.0, After: 200.0}}, result.Changes)
		require.Len(t, result.Writes(), 1)
		require.EqualValues(t, 8000, rig.Named[mo.ResourcePool](r, "p").Config.CpuAllocation.Shares.Shares)
		require.LessOrEqual(t, len(r.Unchanged(module, `resource_pool: p`).Requests), 8)
	})
}

func TestBadInputChangesNothing(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		r.Must(module, `{resource_pool: p/q, mem_reservation: 100}`)
		for task, text := range map[string]string{
			`{resource_pool: p/q, mem_limit: 50}`: "mem_limit (50) would be below mem_reservation (100)",

			`{resource_pool: x/y, cpu_limit: 5, cpu_reservation: 6}`:        "cpu_limit (5)",
			`{resource_pool: x, cpu_shares: low, cpu_allocation_shares: 5}`: "cpu_allocation_shares",
			`{resource_pool: x, cpu_limit: -2}`:                             "cpu_limit",

			`{resource_pool: x, parent_resource_pool: nope}`: `parent_resource_pool: no resource pool "nope"`,

			`{resource_pool: x, permissions: [{principal: '${USER}', role: Nothing}]}`: `no role "Nothing"`,
			`{resource_pool: p, datacenter: nope, state: absent}`:                      "datacenter",
			`{resource_pool: p, state: absent}`:                                        `holds "q"`,
			`{resource_pool: Resources, state: absent}`:                                "root pool",
			`{resource_pool: Resources, cpu_shares: low}`:                              "root pool",
			`resource_pool: /`:      "is empty",
			`resource_pool: p/../x`: `".."`,
		} {
			r.Refused(module, task, text)
		}
	})
}

func TestScopeBinds(t *testing.T) {
	r := vCenter(t)
	r.Refused(module, `{resource_pool: p, esxi_hostname: DC0_C0_H0}`, "Give cluster instead")
	r.Refused(module, `{resource_pool: golden-app, state: absent}`, "is a vApp")
	_, err := r.Lab.AddDatacenter("DC1")
	require.NoError(t, err)
	r.Refused(module, `resource_pool: p`, "cluster: is needed", "DC0_C0", "DC1_C0")
	r.Converge(module, `{resource_pool: p, datacenter: DC1}`)
	r.Unchanged(module, `resource_pool: p`)
	r.Unchanged(module, `{resource_pool: p, datacenter: DC0, state: absent}`)
	r.Converge(module, `{resource_pool: p, cluster: DC0_C0}`)
	r.Refused(module, `{resource_pool: p, state: absent}`, "/DC0/host/DC0_C0/Resources/p",
		"/DC1/host/DC1_C0/Resources/p")
	require.NoError(t, r.Lab.SetDRS("DC1_C0", false))
	r.Refused(module, `{resource_pool: q, cluster: DC1_C0}`, "DRS turned off")
}

func TestAConcurrentEditIsKept(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `resource_pool: p`)
	pool := object.NewResourcePool(r.Admin, rig.Named[mo.ResourcePool](r, "p").Self)
	r.Lab.Inject(lab.Fault{Method: "UpdateConfig", Nth: 1, Before: func() {
		_ = pool.UpdateConfig(t.Context(), "",
			&types.ResourceConfigSpec{MemoryAllocation: types.ResourceAllocationInfo{Limit: new(int64(64))}})
	}})
	r.Must(module, `{resource_pool: p, cpu_limit: 500}`)
	config := rig.Named[mo.ResourcePool](r, "p").Config
	require.EqualValues(t, 500, *config.CpuAllocation.Limit)
	require.EqualValues(t, 64, *config.MemoryAllocation.Limit)
}

func TestForksShareAParent(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		results := make([]rig.Result, 4)
		var forks sync.WaitGroup
		for i := range results {
			forks.Go(func() {
				results[i] = r.Invoke(t.Context(), module, map[string]any{"resource_pool": fmt.Sprint("shared/p", i/2)})
			})
		}
		forks.Wait()
		for _, result := range results {
			require.False(t, result.Failed, result.Msg)
		}
		require.Len(t, rig.Named[mo.ResourcePool](r, "shared").ResourcePool, 2)
	})
}

func TestADryRunKnowsEarlierTasks(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(module, `resource_pool: old/inner`)
		for _, step := range []struct {
			task            string
			changed, failed bool
		}{
			{`{resource_pool: a, cpu_limit: 5, permissions: [{principal: '${USER}', role: ReadOnly}]}`, true, false},
			{`{resource_pool: a, cpu_limit: 5, permissions: [{principal: '${USER}', role: ReadOnly}]}`, false, false},
			{`{resource_pool: b, parent_resource_pool: a}`, true, false},
			{`{resource_pool: b, parent_resource_pool: misspelt}`, false, true},
			{`{resource_pool: a, state: absent}`, false, true},
			{`{resource_pool: a/b, state: absent}`, true, false},
			{`{resource_pool: a, state: absent}`, true, false},
			{`{resource_pool: old/inner, state: absent}`, true, false},
			{`{resource_pool: old, state: absent}`, true, false},
			{`{resource_pool: old, state: absent}`, false, false},
		} {
			result := r.Rehearse(module, step.task)
			require.Equal(t, []bool{step.changed, step.failed}, []bool{result.Changed, result.Failed}, "%s: %s",
				step.task, result.Msg)
		}
	})
}

func TestAReservationThatCannotFitIsRefusedFirst(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		all := *rig.Named[mo.ResourcePool](r, "Resources").Config.MemoryAllocation.Reservation
		r.Refused(module, map[string]any{"resource_pool": "a/b", "mem_reservation": all + 1}, "left to give")
		r.Converge(module, map[string]any{"resource_pool": "a/b", "mem_reservation": all})
		require.Equal(t, all, *rig.Named[mo.ResourcePool](r, "b").Config.MemoryAllocation.Reservation)
		r.Refused(module, `{resource_pool: a/c, mem_reservation: 1}`, "only 0 left")
		r.Refused(module, `{resource_pool: a, mem_expandable_reservations: false}`, "the pools in it reserve")
		r.Refused(module, `resource_pool: "x/a\fb"`, "control character")
	})
}

func TestForksOfOneRunTakeTurns(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Locks = t.TempDir()
		args := r.Args(`{resource_pool: a/b, permissions: [{principal: '${USER}', role: ReadOnly}]}`)
		var changed atomic.Int32
		var forks sync.WaitGroup
		for range 4 {
			forks.Go(func() {
				result := r.Invoke(t.Context(), module, args)
				if assert.False(t, result.Failed, result.Msg) && result.Changed {
					changed.Add(1)
				}
			})
		}
		forks.Wait()
		require.EqualValues(t, 1, changed.Load())
		require.Len(t, rig.Named[mo.ResourcePool](r, "b").Permission, 1)
	})
}
