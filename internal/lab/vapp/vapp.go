package vapp

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/inventory"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/resourcepool"
	"plumb.vmware/internal/lab/vim"
	"plumb.vmware/internal/lab/vm"
)

func installVApp(l *kernel.Lab) {
	resourcepool.OnPool(l, func(c *kernel.Call, parent *mo.ResourcePool, req *types.CreateVApp) (any, vim.Fault) {
		app, f := Add(c.Lab, parent, req.Name, req.ResSpec, req.ConfigSpec, req.VmFolder)
		if f != nil {
			return nil, f
		}
		return app.Self, nil
	})
	kernel.OnWrite(l, func(*kernel.Call, *mo.ResourcePool, *types.CreateChildVM_Task) (any, vim.Fault) {
		return nil, &types.NotSupported{}
	})
	kernel.OnWrite(l, func(c *kernel.Call, app *mo.VirtualApp, req *types.CreateChildVM_Task) (any, vim.Fault) {
		return vm.RefOf(vm.Create(c.Lab, &req.Config, nil, app.Self, req.Host))
	})
	kernel.OnWrite(l, destroyVApp)
	kernel.Computed(l, "summary", func(c *kernel.Call, app *mo.VirtualApp) any {
		summary := types.VirtualAppSummary{
			ResourcePoolSummary: resourcepool.Summary(&app.ResourcePool), VAppState: stateOf(c.Lab, app),
			InstanceUuid: app.VAppConfig.InstanceUuid,
			Suspended:    new(false), InstallBootRequired: new(false),
		}
		if len(app.VAppConfig.Product) > 0 {
			summary.Product = &app.VAppConfig.Product[0]
		}
		return summary
	})
	kernel.Computed(l, "network", func(c *kernel.Call, app *mo.VirtualApp) any {
		return usedBy(c.Lab, app, func(v *machine.VM) []vim.Ref { return v.Network })
	})
	kernel.Computed(l, "datastore", func(c *kernel.Call, app *mo.VirtualApp) any {
		return usedBy(c.Lab, app, func(v *machine.VM) []vim.Ref { return v.Datastore })
	})
}

// Add needs a folder for a root vApp, and none anywhere below another vApp.
func Add(
	l *kernel.Lab, parent *mo.ResourcePool, name string, allocation types.ResourceConfigSpec, spec types.VAppConfigSpec,
	in *vim.Ref,
) (*mo.VirtualApp, vim.Fault) {
	if !l.IsVCenter() {
		return nil, &types.NotSupported{}
	}
	app := &mo.VirtualApp{VAppConfig: &types.VAppConfigInfo{InstanceUuid: vim.NewUUID()}}
	folder := l.Folder(in)
	if vim.IsVApp(parent) {
		app.ParentVApp = new(parent.Self)
		if in != nil {
			return nil, vim.Because(vim.InvalidArgument("vmFolder"), "A vApp inside another has no folder.")
		}
	} else if folder == nil || !slices.Contains(folder.ChildType, "VirtualApp") ||
		l.DatacenterOf(folder.Self) != l.DatacenterOf(parent.Self) {
		return nil, vim.Because(vim.InvalidArgument("vmFolder"), "A root vApp needs a VM folder of its datacenter.")
	} else if _, f := l.FreeName(name, folder.ChildEntity); f != nil {
		return nil, f
	}
	if f := configureVApp(app.VAppConfig, spec, explicitVAppSpec{}); f != nil {
		return nil, f
	}
	if f := resourcepool.Add(l, app, "VirtualApp", parent, name, allocation); f != nil {
		return nil, f
	}
	inventory.SetVAppFolder(l, app, folder)
	return app, nil
}

// vmsBelow lists the VMs of a pool or vApp, at any depth.
func vmsBelow(l *kernel.Lab, pool *mo.ResourcePool) (found []*machine.VM) {
	for _, r := range pool.Vm {
		found = append(found, kernel.Get[*machine.VM](l, r))
	}
	for _, r := range pool.ResourcePool {
		found = append(found, vmsBelow(l, l.Pool(r))...)
	}
	return found
}

func usedBy(l *kernel.Lab, app *mo.VirtualApp, uses func(*machine.VM) []vim.Ref) (used []vim.Ref) {
	for _, v := range vmsBelow(l, &app.ResourcePool) {
		for _, r := range uses(v) {
			used = vim.With(used, r)
		}
	}
	return used
}

// destroyVApp deletes every VM and vApp in it from disk.
func destroyVApp(c *kernel.Call, app *mo.VirtualApp, _ *types.Destroy_Task) (any, vim.Fault) {
	if f := requireStopped(c.Lab, app); f != nil {
		return nil, f
	}
	// a plain pool leaves its VMs behind
	for members := c.Children(app.Self); len(members) > 0; members = c.Children(app.Self) {
		if _, f := c.Do(&types.Destroy_Task{This: members[0]}); f != nil {
			return nil, f
		}
	}
	parent := c.ParentPool(&app.ResourcePool)
	parent.ResourcePool = vim.Without(parent.ResourcePool, app.Self)
	inventory.SetVAppFolder(c.Lab, app, nil)
	c.RemoveEntity(app)
	return nil, nil
}
