// Package resourcepool holds resource pools and what they reserve.
package resourcepool

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/inventory"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
	"plumb.vmware/internal/lab/vm"
)

// Install adds the rules of this package to a lab.
func Install(l *kernel.Lab) {
	OnPool(l, createPool)
	OnPool(l, updatePool)
	OnPool(l, func(c *kernel.Call, pool *mo.ResourcePool, req *types.MoveIntoResourcePool) (any, vim.Fault) {
		for _, r := range req.List {
			if f := moveIntoPool(c.Lab, pool, r); f != nil {
				return nil, f
			}
		}
		return nil, nil
	})
	OnPool(l, func(c *kernel.Call, pool *mo.ResourcePool, req *types.Rename_Task) (any, vim.Fault) {
		if req.NewName == "" {
			return nil, &types.InvalidName{}
		}
		return updatePool(c, pool, &types.UpdateConfig{Name: req.NewName})
	})
	kernel.OnWrite(l, destroyPool)
	kernel.Computed(l, "config", shownConfig)
	kernel.Computed(l, "summary", func(_ *kernel.Call, pool *mo.ResourcePool) any { return Summary(pool) })
}

// OnPool adds a rule for resource pools and vApps alike.
func OnPool[Req any](l *kernel.Lab, run func(*kernel.Call, *mo.ResourcePool, *Req) (any, vim.Fault)) {
	kernel.OnWrite(l, run)
	kernel.OnWrite(l, func(c *kernel.Call, app *mo.VirtualApp, req *Req) (any, vim.Fault) {
		return run(c, &app.ResourcePool, req)
	})
}

// Summary describes a pool, or that part of a vApp.
func Summary(pool *mo.ResourcePool) types.ResourcePoolSummary {
	return types.ResourcePoolSummary{Name: pool.Name, Config: pool.Config, Runtime: pool.Runtime}
}

func createPool(c *kernel.Call, parent *mo.ResourcePool, req *types.CreateResourcePool) (any, vim.Fault) {
	pool := &mo.ResourcePool{}
	if f := Add(c.Lab, pool, "ResourcePool", parent, req.Name, req.Spec); f != nil {
		return nil, f
	}
	return pool.Self, nil
}

// Add stores e, a new pool or vApp, under parent.
func Add(
	l *kernel.Lab, e mo.Entity, kind string, parent *mo.ResourcePool, sentName string, spec types.ResourceConfigSpec,
) vim.Fault {
	if cluster, ok := kernel.Lookup[*mo.ClusterComputeResource](l, parent.Owner); ok &&
		!vim.IsTrue(cluster.Configuration.DrsConfig.Enabled) {
		return vim.Because(&types.NotSupported{}, "The cluster %s has DRS turned off.", cluster.Name)
	}
	name, f := l.FreeName(sentName, parent.ResourcePool)
	if f != nil {
		return f
	}
	pool := vim.Part[mo.ResourcePool](e)
	pool.Config, f = allocate(l, pool, parent, spec)
	if f != nil {
		return f
	}
	prefix := "resgroup-"
	if kind == "VirtualApp" {
		prefix = "resgroup-v"
	} else if !l.IsVCenter() {
		prefix = "pool"
	}
	l.AddEntity(e, l.NewRef(kind, prefix), name, &parent.Self)
	pool.Owner = parent.Owner
	pool.Config.Entity = new(pool.Self)
	pool.Runtime.OverallStatus = types.ManagedEntityStatusGreen
	parent.ResourcePool = append(parent.ResourcePool, pool.Self)
	return nil
}

// updatePool changes only what is set.
func updatePool(c *kernel.Call, pool *mo.ResourcePool, req *types.UpdateConfig) (any, vim.Fault) {
	parent := c.ParentPool(pool)
	if parent == nil {
		return nil, vim.Because(&types.NotSupported{}, "The root resource pool cannot be changed.")
	}
	siblings := parent.ResourcePool
	if app, ok := kernel.Lookup[*mo.VirtualApp](c.Lab, pool.Self); ok && app.ParentFolder != nil {
		siblings = slices.Concat(siblings, c.Children(*app.ParentFolder))
	}
	name, f := c.FreeName(cmp.Or(req.Name, pool.Name), vim.Without(siblings, pool.Self))
	if f != nil {
		return nil, f
	}
	config, f := allocate(c.Lab, pool, parent, *cmp.Or(req.Config, &types.ResourceConfigSpec{}))
	if f == nil {
		pool.Name, pool.Config = name, config
	}
	return nil, f
}

// destroyPool hands the pool's VMs and child pools to its parent.
func destroyPool(c *kernel.Call, pool *mo.ResourcePool, _ *types.Destroy_Task) (any, vim.Fault) {
	parent := c.ParentPool(pool)
	if parent == nil {
		return nil, vim.Because(vim.InvalidArgument("pool"), "The root resource pool cannot be destroyed.")
	}
	for _, child := range c.Children(pool.Self) {
		moveToPool(c.Lab, kernel.Get[mo.Entity](c.Lab, child), parent)
	}
	parent.ResourcePool = vim.Without(parent.ResourcePool, pool.Self)
	c.RemoveEntity(pool)
	return nil, nil
}

func moveIntoPool(l *kernel.Lab, target *mo.ResourcePool, r vim.Ref) vim.Fault {
	e, ok := kernel.Lookup[mo.Entity](l, r)
	if !ok {
		return vim.NotFound(r)
	}
	var current *mo.ResourcePool
	rivals := target.ResourcePool
	if v, ok := e.(*machine.VM); ok && v.ResourcePool != nil {
		current, rivals = l.Pool(*v.ResourcePool), nil
		if vim.IsVApp(target) {
			rivals = target.Vm
		} else if v.ParentVApp != nil {
			rivals = l.Children(FolderBeside(l, current).Self)
		}
	} else if pool := l.Pool(r); pool != nil {
		current = l.ParentPool(pool)
	}
	if current == nil || current.Owner != target.Owner || r == target.Self || slices.Contains(l.Ancestry(target), e) {
		return vim.Because(vim.InvalidArgument("list"),
			"%s is a template, a root pool, above the target or in another cluster.", e.Entity().Name)
	}
	if _, f := l.FreeName(e.Entity().Name, vim.Without(rivals, r)); f != nil {
		return f
	}
	if pool := l.Pool(r); pool != nil {
		if _, f := allocate(l, pool, target, types.ResourceConfigSpec{}); f != nil {
			return f
		}
	}
	moveToPool(l, e, target)
	return nil
}

// moveToPool moves a VM, pool or vApp. What enters a vApp leaves its folder, and what leaves a vApp
// goes to the folder of that vApp.
func moveToPool(l *kernel.Lab, e mo.Entity, target *mo.ResourcePool) {
	if v, ok := e.(*machine.VM); ok {
		at := vm.PlacementOf(l, v)
		if vim.IsVApp(target) {
			at.Folder = nil
		} else if at.Folder == nil {
			at.Folder = FolderBeside(l, at.Pool)
		}
		at.Pool = target
		vm.Move(l, v, at)
		return
	}
	pool := l.Pool(e.Reference())
	old := l.ParentPool(pool)
	if app, ok := e.(*mo.VirtualApp); ok {
		app.ParentVApp = nil
		if vim.IsVApp(target) {
			app.ParentVApp = new(target.Self)
			inventory.SetVAppFolder(l, app, nil)
		} else if app.ParentFolder == nil {
			inventory.SetVAppFolder(l, app, FolderBeside(l, old))
		}
	}
	old.ResourcePool = vim.Without(old.ResourcePool, pool.Self)
	pool.Parent, target.ResourcePool = new(target.Self), append(target.ResourcePool, pool.Self)
}

// FolderBeside returns the folder of the nearest root vApp at or above pool, or the root VM folder.
func FolderBeside(l *kernel.Lab, pool *mo.ResourcePool) *mo.Folder {
	for p := pool; p != nil; p = l.ParentPool(p) {
		if app, ok := kernel.Lookup[*mo.VirtualApp](l, p.Self); ok && app.ParentFolder != nil {
			return l.Folder(app.ParentFolder)
		}
	}
	return l.Folder(&l.DatacenterOf(pool.Self).VmFolder)
}
