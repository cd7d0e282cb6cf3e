package pool

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// facts has a host with 1000 MB to give, the pool a that reserves 600, and a/b that reserves 500.
func facts() *core.Facts {
	f := new(core.Facts)
	ref := func(id string) site.Ref { return site.Ref{Type: "ResourcePool", Value: id} }
	top, host := site.Ref{Type: "Folder", Value: "top"}, site.Ref{Type: "ComputeResource", Value: "host"}
	entities := []*site.Entity{{Ref: top}, {Ref: host, Name: "host", Parent: top, Root: ref("Resources")}}
	tell := func(pool site.Ref, held *mo.ResourcePool) {
		core.Tell(f, site.Object[mo.ResourcePool]{Ref: pool, Properties: "config permission"}, held)
		core.Tell(f, site.Object[mo.ResourcePool]{Ref: pool, Properties: "vm resourcePool"}, held)
		core.Tell(f, site.Object[mo.ResourcePool]{Ref: pool, Properties: "config", Partial: true}, held)
	}
	add := func(name string, parent site.Ref, reservation, limit int64) {
		held := &mo.ResourcePool{Config: Default()}
		held.Config.MemoryAllocation.Reservation, held.Config.MemoryAllocation.Limit = &reservation, &limit
		entities = append(entities, &site.Entity{Ref: ref(name), Name: name, Parent: parent})
		tell(ref(name), held)
	}
	add("Resources", host, 1000, 1000)
	add("a", ref("Resources"), 600, -1)
	add("b", ref("a"), 500, -1)
	tell(site.PlannedRef("ResourcePool", "Resources/x"), nil)
	core.Tell(f, site.Whole{}, site.New(entities...))
	return f
}

// The last of a case's tasks is planned as in a dry run, after the others.
func TestPlan(t *testing.T) {
	reserve := func(path string, mb int64) Spec { return Spec{Name: path, Allocation: Allocation{MemReservation: &mb}} }
	limited := Spec{Name: "a", Allocation: Allocation{MemReservation: new(int64(0)), MemLimit: new(int64(499))}}
	fixed := Spec{Name: "a", Allocation: Allocation{MemExpandable: new(false)}}
	gone := func(path string) Spec { return Spec{Name: path, State: "absent"} }
	for name, c := range map[string]struct {
		tasks []Spec
		want  string
	}{
		"as it is":           {[]Spec{reserve("/a/b/", 500)}, ""},
		"parents":            {[]Spec{{Name: "x/y"}}, "create /host/Resources/x; create /host/Resources/x/y"},
		"just fits":          {[]Spec{reserve("x", 400)}, "create /host/Resources/x"},
		"too large":          {[]Spec{reserve("x/y", 401)}, "refused: mem_reservation: .* only 400 left.*"},
		"the parent borrows": {[]Spec{reserve("a/b", 1000)}, "set the allocation"},
		"the parent may not": {[]Spec{fixed, reserve("a/b", 601)}, "refused: .* only 600 left.*"},
		"room made earlier":  {[]Spec{reserve("a", 500), reserve("x", 500)}, "create /host/Resources/x"},
		"room taken earlier": {[]Spec{reserve("x", 400), reserve("a", 601)}, "refused: .* only 600 left.*"},
		"less than it gave":  {[]Spec{limited}, "refused: .* 499 MB, and the pools in it reserve 500.*"},
		"made earlier":       {[]Spec{reserve("x", 1), reserve("x", 1)}, ""},
		"the root":           {[]Spec{reserve("Resources", 1)}, "refused: .* is a root pool.*"},
		"not empty":          {[]Spec{gone("a")}, `refused: .* holds "b".*`},
		"emptied earlier":    {[]Spec{gone("a/b"), gone("a")}, "delete"},
		"it lies deeper":     {[]Spec{gone("b")}, ".* /host/Resources/a/b stays.*"},
	} {
		t.Run(name, func(t *testing.T) {
			f, p := facts(), new(core.Plan)
			for _, spec := range c.tasks {
				f.After(p)
				p = new(core.Plan)
				spec.plan(f, p)
				require.False(t, f.Waiting())
			}
			require.Regexp(t, "^"+c.want+"$", outline(p))
		})
	}
}

// outline is a plan's refusals, or else its steps and warnings.
func outline(p *core.Plan) string {
	if len(p.Refusals) > 0 {
		return "refused: " + strings.Join(p.Refusals, "; ")
	}
	var lines []string
	for _, action := range p.Actions {
		lines = append(lines, action.Step.String())
	}
	return strings.Join(append(lines, p.Warnings...), "; ")
}

func TestShellOptionsRepeatEverySetting(t *testing.T) {
	allocation, _ := (&Allocation{CPUShares: new(int32(7))}).Initial(new(core.Plan), Default())
	require.Equal(t, "vim-cmd hostsvc/rsrc/pool_config_set --cpu-min=0 --cpu-min-expandable=true --cpu-shares=7 "+
		"--cpu-max=-1 --mem-min=0 --mem-min-expandable=true --mem-shares=normal --mem-max=-1 pool1",
		strings.Join(allocateCall(site.Ref{Value: "pool1"}, allocation).Shell[0].Words(), " "))
}
