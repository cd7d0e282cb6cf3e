package lab

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() { onWrite(cloneVApp) }

// cloneVApp keeps the members' names. "thick" gives lazy-zeroed disks, and a failure leaves nothing.
func cloneVApp(c *call, source *mo.VirtualApp, req *types.CloneVApp_Task) (any, fault) {
	spec, target := req.Spec, c.pool(req.Target)
	if f := cmp.Or(c.requireStopped(source), c.checkVAppClone(source, target, spec)); f != nil {
		return nil, f
	}
	app, f := c.addVApp(target, req.Name, *cmp.Or(spec.ResourceSpec, &source.Config), types.VAppConfigSpec{}, spec.VmFolder)
	if f != nil {
		return nil, f
	}
	if f = c.copyPool(&source.ResourcePool, &app.ResourcePool, spec); f == nil {
		f = overrideProperties(app.VAppConfig.Property, spec.Property)
	}
	if f != nil {
		_, _ = c.do(&types.Destroy_Task{This: app.Self})
		return nil, f
	}
	return app.Self, nil
}

func (l *Lab) checkVAppClone(source *mo.VirtualApp, target *mo.ResourcePool, spec types.VAppCloneSpec) fault {
	switch {
	case target == nil || target.Self == source.Self || slices.Contains(l.ancestry(target), mo.Entity(source)):
		return invalidArgument("target")
	case get[*datastore](l, spec.Location) == nil:
		return invalidArgument("spec.location")
	case !slices.Contains([]string{"", "sameAsSource", "thin", "thick"}, spec.Provisioning):
		return invalidArgument("spec.provisioning")
	case len(spec.ResourceMapping) > 0:
		return because(&types.NotSupported{}, "The lab has no rule for resourceMapping.")
	}
	if cluster, ok := lookup[*mo.ClusterComputeResource](l, target.Owner); ok && spec.Host == nil {
		if drs := cluster.Configuration.DrsConfig; !isTrue(drs.Enabled) || drs.DefaultVmBehavior == types.DrsBehaviorManual {
			return invalidArgument("spec.host")
		}
	}
	for _, pair := range spec.NetworkMapping {
		if l.network(pair.Source) == nil || !slices.Contains(l.computeResource(target.Owner).Network, pair.Destination) {
			return invalidArgument("spec.networkMapping")
		}
	}
	return nil
}

// copyPool copies the settings and the members of a vApp, or the members of a pool inside one.
func (l *Lab) copyPool(from, to *mo.ResourcePool, spec types.VAppCloneSpec) fault {
	source, app := get[*mo.VirtualApp](l, from.Self), get[*mo.VirtualApp](l, to.Self)
	if app != nil {
		l.listMembers(source)
		app.VAppConfig.VmConfigInfo, app.VAppConfig.Annotation = clone(source.VAppConfig.VmConfigInfo), source.VAppConfig.Annotation
	}
	for _, r := range l.children(from.Self) {
		made, f := l.copyMember(r, to, spec)
		if f != nil {
			return f
		}
		if app != nil && r.Type != "ResourcePool" {
			l.setMemberConfig(app, made.(ref), &source.VAppConfig.EntityConfig[memberIndex(source.VAppConfig.EntityConfig, &r)])
		}
	}
	return nil
}

func (l *Lab) copyMember(r ref, to *mo.ResourcePool, spec types.VAppCloneSpec) (any, fault) {
	if v, ok := lookup[*vm](l, r); ok {
		return l.cloneMember(v, v.Name, to, l.memberLocation(v, spec))
	}
	from := l.pool(r)
	var create any = &types.CreateResourcePool{This: to.Self, Name: from.Name, Spec: from.Config}
	if r.Type == "VirtualApp" {
		create = &types.CreateVApp{This: to.Self, Name: from.Name, ResSpec: from.Config}
	}
	made, f := l.do(create)
	if f != nil {
		return nil, f
	}
	return made, l.copyPool(from, l.pool(made.(ref)), spec)
}

func (l *Lab) cloneMember(source *vm, name string, to *mo.ResourcePool, location types.VirtualMachineRelocateSpec) (any, fault) {
	location.Pool = &to.Self
	return l.do(&types.CloneVM_Task{This: source.Self, Folder: l.folderBeside(to).Self, Name: name, Spec: types.VirtualMachineCloneSpec{Location: location}})
}

func (l *Lab) memberLocation(v *vm, spec types.VAppCloneSpec) types.VirtualMachineRelocateSpec {
	location := types.VirtualMachineRelocateSpec{Datastore: &spec.Location, Host: spec.Host}
	for _, device := range clone(v.devices()) {
		d := device.GetVirtualDevice()
		if _, isDisk := device.(*types.VirtualDisk); isDisk && (spec.Provisioning == "thin" || spec.Provisioning == "thick") {
			location.Disk = append(location.Disk, types.VirtualMachineRelocateSpecDiskLocator{
				DiskId: d.Key, Datastore: spec.Location,
				DiskBackingInfo: &types.VirtualDiskFlatVer2BackingInfo{ThinProvisioned: new(spec.Provisioning == "thin"), EagerlyScrub: new(false)},
			})
		}
		if i := slices.IndexFunc(spec.NetworkMapping, func(pair types.VAppCloneSpecNetworkMappingPair) bool {
			return l.backs(l.objects[pair.Source], d.Backing)
		}); i >= 0 {
			d.Backing = l.backingFor(spec.NetworkMapping[i].Destination)
			location.DeviceChange = append(location.DeviceChange, &types.VirtualDeviceConfigSpec{
				Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: device,
			})
		}
	}
	return location
}

func overrideProperties(declared []types.VAppPropertyInfo, values []types.KeyValue) fault {
	for _, given := range values {
		i := slices.IndexFunc(declared, func(p types.VAppPropertyInfo) bool { return propertyName(p) == given.Key })
		if i < 0 {
			return because(invalidArgument("spec.property"), "The vApp has no property '%s'.", given.Key)
		}
		declared[i].Value = given.Value
	}
	return nil
}
