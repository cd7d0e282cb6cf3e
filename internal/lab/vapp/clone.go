package vapp

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/resourcepool"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

func installVAppClone(l *kernel.Lab) { kernel.OnWrite(l, cloneVApp) }

// cloneVApp keeps the members' names. "thick" gives lazy-zeroed disks, and a failure leaves nothing.
func cloneVApp(c *kernel.Call, source *mo.VirtualApp, req *types.CloneVApp_Task) (any, vim.Fault) {
	spec, target := req.Spec, c.Pool(req.Target)
	if f := cmp.Or(requireStopped(c.Lab, source), checkVAppClone(c.Lab, source, target, spec)); f != nil {
		return nil, f
	}
	app, f := Add(c.Lab, target, req.Name, *cmp.Or(spec.ResourceSpec, &source.Config), types.VAppConfigSpec{},
		spec.VmFolder)
	if f != nil {
		return nil, f
	}
	f = copyPool(c.Lab, &source.ResourcePool, &app.ResourcePool, spec)
	if f == nil {
		f = overrideProperties(app.VAppConfig.Property, spec.Property)
	}
	if f != nil {
		_, _ = c.Do(&types.Destroy_Task{This: app.Self})
		return nil, f
	}
	return app.Self, nil
}

func checkVAppClone(l *kernel.Lab, source *mo.VirtualApp, target *mo.ResourcePool, spec types.VAppCloneSpec) vim.Fault {
	switch {
	case target == nil || target.Self == source.Self || slices.Contains(l.Ancestry(target), mo.Entity(source)):
		return vim.InvalidArgument("target")
	case kernel.Get[*storage.Datastore](l, spec.Location) == nil:
		return vim.InvalidArgument("spec.location")
	case !slices.Contains([]string{"", "sameAsSource", "thin", "thick"}, spec.Provisioning):
		return vim.InvalidArgument("spec.provisioning")
	case len(spec.ResourceMapping) > 0:
		return vim.Because(&types.NotSupported{}, "The lab has no rule for resourceMapping.")
	}
	if cluster, ok := kernel.Lookup[*mo.ClusterComputeResource](l, target.Owner); ok && spec.Host == nil {
		if drs := cluster.Configuration.DrsConfig; !vim.IsTrue(drs.Enabled) ||
			drs.DefaultVmBehavior == types.DrsBehaviorManual {
			return vim.InvalidArgument("spec.host")
		}
	}
	for _, pair := range spec.NetworkMapping {
		if l.Network(pair.Source) == nil ||
			!slices.Contains(l.ComputeResource(target.Owner).Network, pair.Destination) {
			return vim.InvalidArgument("spec.networkMapping")
		}
	}
	return nil
}

// copyPool copies the settings and the members of a vApp, or the members of a pool inside one.
func copyPool(l *kernel.Lab, from, to *mo.ResourcePool, spec types.VAppCloneSpec) vim.Fault {
	source, app := kernel.Get[*mo.VirtualApp](l, from.Self), kernel.Get[*mo.VirtualApp](l, to.Self)
	if app != nil {
		listMembers(l, source)
		app.VAppConfig.VmConfigInfo = vim.Clone(source.VAppConfig.VmConfigInfo)
		app.VAppConfig.Annotation = source.VAppConfig.Annotation
	}
	for _, r := range l.Children(from.Self) {
		made, f := copyMember(l, r, to, spec)
		if f != nil {
			return f
		}
		if app != nil && r.Type != "ResourcePool" {
			SetMemberConfig(l, app, made.(vim.Ref),
				&source.VAppConfig.EntityConfig[memberIndex(source.VAppConfig.EntityConfig, &r)])
		}
	}
	return nil
}

func copyMember(l *kernel.Lab, r vim.Ref, to *mo.ResourcePool, spec types.VAppCloneSpec) (any, vim.Fault) {
	if v, ok := kernel.Lookup[*machine.VM](l, r); ok {
		return CloneMember(l, v, v.Name, to, memberLocation(l, v, spec))
	}
	from := l.Pool(r)
	var create any = &types.CreateResourcePool{This: to.Self, Name: from.Name, Spec: from.Config}
	if r.Type == "VirtualApp" {
		create = &types.CreateVApp{This: to.Self, Name: from.Name, ResSpec: from.Config}
	}
	made, f := l.Do(create)
	if f != nil {
		return nil, f
	}
	return made, copyPool(l, from, l.Pool(made.(vim.Ref)), spec)
}

// CloneMember clones a VM into a vApp, or into a pool inside one.
func CloneMember(
	l *kernel.Lab, source *machine.VM, name string, to *mo.ResourcePool, location types.VirtualMachineRelocateSpec,
) (any, vim.Fault) {
	location.Pool = &to.Self
	return l.Do(&types.CloneVM_Task{
		This: source.Self, Folder: resourcepool.FolderBeside(l, to).Self, Name: name,
		Spec: types.VirtualMachineCloneSpec{Location: location},
	})
}

func memberLocation(l *kernel.Lab, v *machine.VM, spec types.VAppCloneSpec) types.VirtualMachineRelocateSpec {
	location := types.VirtualMachineRelocateSpec{Datastore: &spec.Location, Host: spec.Host}
	for _, device := range vim.Clone(v.Devices()) {
		d := device.GetVirtualDevice()
		if _, isDisk := device.(*types.VirtualDisk); isDisk && (spec.Provisioning == "thin" ||
			spec.Provisioning == "thick") {
			location.Disk = append(location.Disk, types.VirtualMachineRelocateSpecDiskLocator{
				DiskId: d.Key, Datastore: spec.Location,
				DiskBackingInfo: &types.VirtualDiskFlatVer2BackingInfo{
					ThinProvisioned: new(spec.Provisioning == "thin"), EagerlyScrub: new(false),
				},
			})
		}
		if i := slices.IndexFunc(spec.NetworkMapping, func(pair types.VAppCloneSpecNetworkMappingPair) bool {
			return networking.Backs(l, l.Objects[pair.Source], d.Backing)
		}); i >= 0 {
			d.Backing = networking.BackingFor(l, spec.NetworkMapping[i].Destination)
			location.DeviceChange = append(location.DeviceChange, &types.VirtualDeviceConfigSpec{
				Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: device,
			})
		}
	}
	return location
}

func overrideProperties(declared []types.VAppPropertyInfo, values []types.KeyValue) vim.Fault {
	for _, given := range values {
		i := slices.IndexFunc(declared, func(p types.VAppPropertyInfo) bool { return PropertyName(p) == given.Key })
		if i < 0 {
			return vim.Because(vim.InvalidArgument("spec.property"), "The vApp has no property '%s'.", given.Key)
		}
		declared[i].Value = given.Value
	}
	return nil
}
