package lab

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	fixture(30, addGoldenApp, VCenter)
	onPool(func(c *call, parent *mo.ResourcePool, req *types.CreateVApp) (any, fault) {
		app, f := c.addVApp(parent, req.Name, req.ResSpec, req.ConfigSpec, req.VmFolder)
		if f != nil {
			return nil, f
		}
		return app.Self, nil
	})
	onWrite(func(*call, *mo.ResourcePool, *types.CreateChildVM_Task) (any, fault) {
		return nil, &types.NotSupported{}
	})
	onWrite(func(c *call, app *mo.VirtualApp, req *types.CreateChildVM_Task) (any, fault) {
		return refOf(c.createVM(&req.Config, nil, app.Self, req.Host))
	})
	onWrite(destroyVApp)
	computed("summary", func(c *call, app *mo.VirtualApp) any {
		summary := types.VirtualAppSummary{
			ResourcePoolSummary: poolSummary(&app.ResourcePool), VAppState: c.vAppState(app), InstanceUuid: app.VAppConfig.InstanceUuid,
			Suspended: new(false), InstallBootRequired: new(false),
		}
		if len(app.VAppConfig.Product) > 0 {
			summary.Product = &app.VAppConfig.Product[0]
		}
		return summary
	})
	computed("network", func(c *call, app *mo.VirtualApp) any { return c.usedBy(app, func(v *vm) []ref { return v.Network }) })
	computed("datastore", func(c *call, app *mo.VirtualApp) any { return c.usedBy(app, func(v *vm) []ref { return v.Datastore }) })
}

// addVApp needs a folder for a root vApp, and none anywhere below another vApp.
func (l *Lab) addVApp(parent *mo.ResourcePool, name string, allocation types.ResourceConfigSpec, spec types.VAppConfigSpec, in *ref) (*mo.VirtualApp, fault) {
	if !l.isVCenter() {
		return nil, &types.NotSupported{}
	}
	app := &mo.VirtualApp{VAppConfig: &types.VAppConfigInfo{InstanceUuid: newUUID()}}
	folder := l.folder(in)
	if isVApp(parent) {
		if app.ParentVApp = new(parent.Self); in != nil {
			return nil, because(invalidArgument("vmFolder"), "A vApp inside another has no folder.")
		}
	} else if folder == nil || !slices.Contains(folder.ChildType, "VirtualApp") || l.datacenterOf(folder.Self) != l.datacenterOf(parent.Self) {
		return nil, because(invalidArgument("vmFolder"), "A root vApp needs a VM folder of its datacenter.")
	} else if _, f := l.freeName(name, folder.ChildEntity); f != nil {
		return nil, f
	}
	if f := configureVApp(app.VAppConfig, spec, explicitVAppSpec{}); f != nil {
		return nil, f
	}
	if f := l.addPool(app, "VirtualApp", parent, name, allocation); f != nil {
		return nil, f
	}
	l.fileVApp(app, folder)
	return app, nil
}

// vmsBelow lists the VMs of a pool or vApp, at any depth.
func (l *Lab) vmsBelow(pool *mo.ResourcePool) (found []*vm) {
	for _, r := range pool.Vm {
		found = append(found, get[*vm](l, r))
	}
	for _, r := range pool.ResourcePool {
		found = append(found, l.vmsBelow(l.pool(r))...)
	}
	return found
}

func (l *Lab) usedBy(app *mo.VirtualApp, uses func(*vm) []ref) (used []ref) {
	for _, v := range l.vmsBelow(&app.ResourcePool) {
		for _, r := range uses(v) {
			used = with(used, r)
		}
	}
	return used
}

// destroyVApp deletes every VM and vApp in it from disk.
func destroyVApp(c *call, app *mo.VirtualApp, _ *types.Destroy_Task) (any, fault) {
	if f := c.requireStopped(app); f != nil {
		return nil, f
	}
	for members := c.children(app.Self); len(members) > 0; members = c.children(app.Self) { // a plain pool leaves its VMs behind
		if _, f := c.do(&types.Destroy_Task{This: members[0]}); f != nil {
			return nil, f
		}
	}
	parent := c.parentPool(&app.ResourcePool)
	parent.ResourcePool = without(parent.ResourcePool, app.Self)
	c.fileVApp(app, nil)
	c.removeEntity(app)
	return nil, nil
}

// addGoldenApp adds golden-app, with the property "tier" and two VMs like golden, both off:
// golden-db starts first, and golden-web second.
func addGoldenApp(l *Lab) error {
	golden, err := entityNamed[*vm](l, "golden")
	if err != nil {
		return err
	}
	tier := types.VAppPropertySpec{
		ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd},
		Info:            &types.VAppPropertyInfo{Id: "tier", Label: "Tier", Type: "string", UserConfigurable: new(true), DefaultValue: "test"},
	}
	spec := types.VAppConfigSpec{VmConfigSpec: types.VmConfigSpec{Property: []types.VAppPropertySpec{tier}}}
	app, f := l.addVApp(l.pool(*l.compute.ResourcePool), "golden-app", types.DefaultResourceConfigSpec(), spec, &l.dc.VmFolder)
	if f != nil {
		return asError(f)
	}
	for _, name := range []string{"golden-db", "golden-web"} {
		if _, f := l.cloneMember(golden, name, &app.ResourcePool, types.VirtualMachineRelocateSpec{}); f != nil {
			return asError(f)
		}
	}
	return nil
}
