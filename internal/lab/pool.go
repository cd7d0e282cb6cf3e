package lab

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onPool(createPool)
	onPool(updatePool)
	onPool(func(c *call, pool *mo.ResourcePool, req *types.MoveIntoResourcePool) (any, fault) {
		for _, r := range req.List {
			if f := c.moveIntoPool(pool, r); f != nil {
				return nil, f
			}
		}
		return nil, nil
	})
	onPool(func(c *call, pool *mo.ResourcePool, req *types.Rename_Task) (any, fault) {
		if req.NewName == "" {
			return nil, &types.InvalidName{}
		}
		return updatePool(c, pool, &types.UpdateConfig{Name: req.NewName})
	})
	onWrite(destroyPool)
	computed("summary", func(_ *call, pool *mo.ResourcePool) any { return poolSummary(pool) })
}

// onPool adds a rule for resource pools and vApps alike.
func onPool[Req any](run func(*call, *mo.ResourcePool, *Req) (any, fault)) {
	onWrite(run)
	onWrite(func(c *call, app *mo.VirtualApp, req *Req) (any, fault) { return run(c, &app.ResourcePool, req) })
}

func poolSummary(pool *mo.ResourcePool) types.ResourcePoolSummary {
	return types.ResourcePoolSummary{Name: pool.Name, Config: pool.Config, Runtime: pool.Runtime}
}

// parentPool returns nil for a root pool.
func (l *Lab) parentPool(pool *mo.ResourcePool) *mo.ResourcePool { return l.pool(*pool.Parent) }

func createPool(c *call, parent *mo.ResourcePool, req *types.CreateResourcePool) (any, fault) {
	pool := &mo.ResourcePool{}
	if f := c.addPool(pool, "ResourcePool", parent, req.Name, req.Spec); f != nil {
		return nil, f
	}
	return pool.Self, nil
}

// addPool stores e, a new pool or vApp, under parent.
func (l *Lab) addPool(e mo.Entity, kind string, parent *mo.ResourcePool, sentName string, spec types.ResourceConfigSpec) fault {
	if cluster, ok := lookup[*mo.ClusterComputeResource](l, parent.Owner); ok && !isTrue(cluster.Configuration.DrsConfig.Enabled) {
		return because(&types.NotSupported{}, "The cluster %s has DRS turned off.", cluster.Name)
	}
	name, f := l.freeName(sentName, parent.ResourcePool)
	if f != nil {
		return f
	}
	pool := part[mo.ResourcePool](e)
	if pool.Config, f = l.allocate(pool, parent, spec); f != nil {
		return f
	}
	prefix := "resgroup-"
	if kind == "VirtualApp" {
		prefix = "resgroup-v"
	} else if !l.isVCenter() {
		prefix = "pool"
	}
	l.addEntity(e, l.newRef(kind, prefix), name, &parent.Self)
	pool.Owner, pool.Config.Entity, pool.Runtime.OverallStatus = parent.Owner, new(pool.Self), types.ManagedEntityStatusGreen
	parent.ResourcePool = append(parent.ResourcePool, pool.Self)
	return nil
}

// updatePool changes only what is set.
func updatePool(c *call, pool *mo.ResourcePool, req *types.UpdateConfig) (any, fault) {
	parent := c.parentPool(pool)
	if parent == nil {
		return nil, because(&types.NotSupported{}, "The root resource pool cannot be changed.")
	}
	siblings := parent.ResourcePool
	if app, ok := lookup[*mo.VirtualApp](c.Lab, pool.Self); ok && app.ParentFolder != nil {
		siblings = slices.Concat(siblings, c.children(*app.ParentFolder))
	}
	name, f := c.freeName(cmp.Or(req.Name, pool.Name), without(siblings, pool.Self))
	if f != nil {
		return nil, f
	}
	config, f := c.allocate(pool, parent, *cmp.Or(req.Config, &types.ResourceConfigSpec{}))
	if f == nil {
		pool.Name, pool.Config = name, config
	}
	return nil, f
}

// destroyPool hands the pool's VMs and child pools to its parent.
func destroyPool(c *call, pool *mo.ResourcePool, _ *types.Destroy_Task) (any, fault) {
	parent := c.parentPool(pool)
	if parent == nil {
		return nil, because(invalidArgument("pool"), "The root resource pool cannot be destroyed.")
	}
	for _, child := range c.children(pool.Self) {
		c.rehome(get[mo.Entity](c.Lab, child), parent)
	}
	parent.ResourcePool = without(parent.ResourcePool, pool.Self)
	c.removeEntity(pool)
	return nil, nil
}

func (l *Lab) moveIntoPool(target *mo.ResourcePool, r ref) fault {
	e, ok := lookup[mo.Entity](l, r)
	if !ok {
		return notFound(r)
	}
	var current *mo.ResourcePool
	rivals := target.ResourcePool
	if v, ok := e.(*vm); ok && v.ResourcePool != nil {
		current, rivals = l.pool(*v.ResourcePool), nil
		if isVApp(target) {
			rivals = target.Vm
		} else if v.ParentVApp != nil {
			rivals = l.children(l.folderBeside(current).Self)
		}
	} else if pool := l.pool(r); pool != nil {
		current = l.parentPool(pool)
	}
	if current == nil || current.Owner != target.Owner || r == target.Self || slices.Contains(l.ancestry(target), e) {
		return because(invalidArgument("list"), "%s is a template, a root pool, above the target or in another cluster.", e.Entity().Name)
	}
	if _, f := l.freeName(e.Entity().Name, without(rivals, r)); f != nil {
		return f
	}
	l.rehome(e, target)
	return nil
}

// rehome moves a VM, pool or vApp. What enters a vApp leaves its folder, and what leaves a vApp
// goes to the folder of that vApp.
func (l *Lab) rehome(e mo.Entity, target *mo.ResourcePool) {
	if v, ok := e.(*vm); ok {
		at := l.placementOf(v)
		if isVApp(target) {
			at.folder = nil
		} else if at.folder == nil {
			at.folder = l.folderBeside(at.pool)
		}
		at.pool = target
		l.moveVM(v, at)
		return
	}
	pool := l.pool(e.Reference())
	old := l.parentPool(pool)
	if app, ok := e.(*mo.VirtualApp); ok {
		if app.ParentVApp = nil; isVApp(target) {
			app.ParentVApp = new(target.Self)
			l.fileVApp(app, nil)
		} else if app.ParentFolder == nil {
			l.fileVApp(app, l.folderBeside(old))
		}
	}
	old.ResourcePool = without(old.ResourcePool, pool.Self)
	pool.Parent, target.ResourcePool = new(target.Self), append(target.ResourcePool, pool.Self)
}

// folderBeside returns the folder of the nearest root vApp at or above pool, or the root VM folder.
func (l *Lab) folderBeside(pool *mo.ResourcePool) *mo.Folder {
	for p := pool; p != nil; p = l.parentPool(p) {
		if app, ok := lookup[*mo.VirtualApp](l, p.Self); ok && app.ParentFolder != nil {
			return l.folder(app.ParentFolder)
		}
	}
	return l.folder(&l.datacenterOf(pool.Self).VmFolder)
}
