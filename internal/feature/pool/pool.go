// Package pool plans resource pools, and the allocation that vApps share with them.
package pool

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/permission"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// Spec is a resource pool as a task describes it.
type Spec struct {
	Name       string `arg:"resource_pool" aliases:"name" required:"true" doc:"The pool's name, or a path such as C(a/b) for one inside another. Missing pools on the way are created. A slash within a name is C(%2f)."`
	Parent     string `arg:"parent_resource_pool" doc:"The pool or vApp that the path starts from, which must exist. Omitted, that is the root pool."`
	Datacenter string `arg:"datacenter" doc:"The datacenter. Omitted, the whole server is in scope."`
	Cluster    string `arg:"cluster" doc:"The cluster. It is needed only if there is more than one to choose from."`
	Host       string `arg:"esxi_hostname" doc:"A host that is in no cluster, in place of I(cluster)."`
	State      string `arg:"state" default:"present" choices:"present,absent" doc:"C(absent) deletes the last pool of the path, and fails if that holds anything."`
	Allocation
	permission.Options
}

// Validate implements modutil's hook.
func (spec *Spec) Validate(bad func(option, problem string)) {
	if err := site.CheckPath(spec.Name); err != nil {
		bad("resource_pool", err.Error())
	}
}

// State is a resource pool as a result shows it.
type State struct {
	Name string  `json:"name" doc:"Its name."`
	Path string  `json:"path" doc:"Its inventory path, which every I(resource_pool) option takes."`
	MOID *string `json:"moid" doc:"Its managed object id; null in a dry run that would create it."`
	Allocation
}

// Job returns the job that converges the pool.
func (spec *Spec) Job() core.Job[*State] {
	return core.Job[*State]{Subject: fmt.Sprintf("resource pool %q", spec.Name), Plan: spec.plan}
}

// settings is what a pool has beside its place.
type settings struct {
	Allocation  types.ResourceConfigSpec
	Permissions []types.Permission
}

type foreseenSettings struct {
	core.Gives[settings]
	Ref site.Ref
}

func (spec *Spec) plan(f *core.Facts, p *core.Plan) *State {
	s, known := site.Load(f, site.Whole{})
	if !known {
		return nil
	}
	trail, err := spec.locate(s)
	if p.Refused("", err) {
		return nil
	}
	if spec.State == "absent" {
		spec.remove(f, p, s, trail)
		return nil
	}
	pool, held := trail.Last, settings{}
	if len(trail.Missing) > 0 {
		s, pool, held = spec.create(p, s, trail)
	} else if held, known = observe(f, p, pool); !known {
		return nil
	}
	held.Allocation = spec.Update(p, pool.Ref, held.Allocation)
	held.Permissions = spec.Plan(f, p, pool.Ref, held.Permissions)
	if len(p.Actions) > 0 {
		if isRoot(s, pool) {
			p.Refuse("resource_pool: %s is a root pool, whose allocation and permissions are those of its cluster or host. Name a pool below it", s.Path(pool.Ref))
		}
		core.Foresee(p, foreseenSettings{Ref: pool.Ref}, held, pool.String())
	}
	return &State{Name: pool.Name, Path: s.Path(pool.Ref), MOID: site.MOID(pool.Ref), Allocation: Show(held.Allocation)}
}

func observe(f *core.Facts, p *core.Plan, pool *site.Entity) (settings, bool) {
	if held, ok := core.Foreseen(f, foreseenSettings{Ref: pool.Ref}); ok {
		return held, true
	}
	read, known := site.Read[mo.ResourcePool](f, pool.Ref, "config permission")
	if read == nil {
		if known {
			p.Refuse("it was deleted while it was being read. Run the task again")
		}
		return settings{}, false
	}
	return settings{read.Config, read.Permission}, true
}

func (spec *Spec) create(p *core.Plan, s *site.Site, trail site.Trail) (_ *site.Site, pool *site.Entity, held settings) {
	pool = trail.Last
	p.Refused("", CheckParent(s, pool, trail.Missing[0]))
	for i, name := range trail.Missing {
		parent := pool
		s, pool = s.PlanChild(parent.Ref, "ResourcePool", name)
		held = settings{Allocation: Default()}
		changes := []core.Change{{Path: "parents[" + s.Path(pool.Ref) + "]", After: "present"}}
		if i == len(trail.Missing)-1 {
			held.Allocation, changes = spec.Initial(p, held.Allocation)
			changes = append([]core.Change{{Path: "state", Before: "absent", After: "present"}, {Path: "resource_pool", After: s.Path(pool.Ref)}}, changes...)
		}
		p.Do(step.CreatePool{Parent: parent.Ref, Name: name, Path: s.Path(pool.Ref), Spec: held.Allocation}, changes...)
		site.PredictEntity(p, pool)
		core.Foresee(p, foreseenSettings{Ref: pool.Ref}, held, pool.String())
	}
	return s, pool, held
}

func (spec *Spec) remove(f *core.Facts, p *core.Plan, s *site.Site, trail site.Trail) {
	pool := trail.Last
	if pool == nil || len(trail.Missing) > 0 {
		s.WarnOfNamesakes(p, trail, site.Pool)
		return
	}
	if isRoot(s, pool) {
		p.Refuse("resource_pool: %s is a root pool, which cannot be deleted. Name a pool below it", s.Path(pool.Ref))
		return
	}
	read, _ := site.Read[mo.ResourcePool](f, pool.Ref, "vm resourcePool")
	listed := core.Or(read, mo.ResourcePool{})
	if contents := s.Contents(f, pool.Ref, slices.Concat(listed.Vm, listed.ResourcePool)); len(contents) > 0 {
		p.Refuse("it is not deleted, since it holds %s. Move or delete those first", core.List(contents))
	}
	p.Do(step.DeletePool{Pool: pool.Ref}, core.Change{Path: "state", Before: "present", After: "absent"}, core.Change{Path: "resource_pool", Before: s.Path(pool.Ref)})
	site.PredictRemoval(p, pool)
}
