package lab

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// unregistered remembers the configuration behind each file that vCenter has let go of.
type unregistered struct {
	configs map[file]*types.VirtualMachineConfigInfo
}

func init() {
	onWrite(func(c *call, folder *mo.Folder, req *types.CreateVM_Task) (any, fault) {
		if isVApp(c.pool(req.Pool)) {
			return nil, because(&types.NotSupported{}, "A member of a vApp is made with CreateChildVM_Task.")
		}
		return refOf(c.createVM(&req.Config, folder, req.Pool, req.Host))
	})
	onWrite(registerVM)
	onWrite(reloadVM)
	onWrite(unregisterVM)
	onWrite(func(c *call, v *vm, _ *types.Destroy_Task) (any, fault) { return nil, c.destroyVM(v) })
	onWrite(func(c *call, v *vm, req *types.Rename_Task) (any, fault) {
		name, f := c.freeName(req.NewName, without(c.placementOf(v).siblings(), v.Self))
		if f == nil {
			v.Config.Name = name
			c.saveVM(v)
		}
		return nil, f
	})
}

func refOf(v *vm, f fault) (any, fault) {
	if f != nil {
		return nil, f
	}
	return v.Self, nil
}

// createVM makes a VM in a folder, or in a vApp with none.
func (l *Lab) createVM(spec *types.VirtualMachineConfigSpec, folder *mo.Folder, pool ref, host *ref) (*vm, fault) {
	places, f := l.placements(folder, &pool, host)
	if f != nil {
		return nil, f
	}
	if host == nil && l.needsHost(places[0].pool) {
		return nil, because(invalidArgument("host"), "A cluster without DRS needs a host.")
	}
	name, f := l.freeName(spec.Name, places[0].siblings())
	if f != nil {
		return nil, f
	}
	return firstFit(places, func(at placement) (*vm, fault) { return l.buildVM(name, clone(spec), at) })
}

func (l *Lab) buildVM(name string, spec *types.VirtualMachineConfigSpec, at placement) (*vm, fault) {
	e := &edit{Lab: l, host: at.host, config: newConfig(name)}
	if e.config.Version = cmp.Or(spec.Version, e.config.Version); hardwareNumber(e.config.Version) == 0 {
		return nil, invalidArgument("configSpec.version")
	}
	if spec.Files == nil {
		return nil, invalidArgument("configSpec.files.vmPathName")
	}
	target, f := l.resolve(spec.Files.VmPathName)
	if f == nil {
		f = e.settle(target, ".vmx")
	}
	if f == nil {
		f = e.apply(spec)
	}
	if e.end(f) != nil {
		return nil, f
	}
	v := l.addVM(name, e.vmx, e.config, at)
	l.saveVM(v)
	return v, nil
}

// settle makes a new VM's directory and file, at a datastore's root, in a directory or under a full name.
func (e *edit) settle(target file, extension string) (f fault) {
	home, name := target, fileStem(e.config.Name)+extension
	if path.Ext(target.path) == extension {
		home, name = target.parent(), target.base()
	}
	if target.path == "" {
		home, f = e.newHome(target.ds)
	} else {
		f = e.makeDirectory(home)
	}
	if f != nil {
		return f
	}
	vmx := home.join(name)
	if vmx.exists() {
		return fileFault(vmx, fs.ErrExist)
	}
	e.vmx, e.undo = vmx, append(e.undo, func() { _ = os.Remove(vmx.local()) })
	return fileFault(vmx, os.WriteFile(vmx.local(), []byte(".encoding = \"UTF-8\"\n"), 0o600))
}

func (l *Lab) vmAt(vmx file) *vm {
	for _, obj := range l.objects { // a datastore does not list its invalid VMs
		if v, ok := obj.(*vm); ok && v.vmx == vmx {
			return v
		}
	}
	return nil
}

func (l *Lab) storedConfig(vmx file) (*types.VirtualMachineConfigInfo, fault) {
	if !vmx.exists() {
		return nil, because(&types.NotFound{}, "File %s was not found.", vmx)
	}
	if !l.isVCenter() {
		config, _ := l.parseVMX(vmx) // a broken file makes an invalid VM
		return config, nil
	}
	return clone(state[unregistered](l).configs[vmx]), nil
}

func registerVM(c *call, folder *mo.Folder, req *types.RegisterVM_Task) (any, fault) {
	vmx, f := c.resolve(req.Path)
	if f != nil {
		return nil, f
	}
	if c.vmAt(vmx) != nil {
		return nil, because(&types.AlreadyExists{Name: vmx.String()}, "The specified key, name, or identifier '%s' already exists.", vmx)
	}
	if req.AsTemplate && !c.isVCenter() {
		return nil, &types.NotSupported{}
	}
	if req.AsTemplate != (req.Pool == nil) {
		return nil, invalidArgument("pool")
	}
	places, f := c.placements(folder, req.Pool, req.Host)
	if f != nil {
		return nil, f
	}
	config, f := c.storedConfig(vmx)
	if f != nil {
		return nil, f
	}
	name, siblings := cmp.Or(req.Name, "Unknown"), places[0].siblings()
	if config != nil {
		name = cmp.Or(req.Name, config.Name)
	}
	if !c.isVCenter() {
		siblings = nil // a host takes a second VM of the same name from a file
	}
	if name, f = c.freeName(name, siblings); f != nil {
		return nil, f
	}
	if config != nil {
		config.Name, config.Template = name, req.AsTemplate
	}
	v := c.addVM(name, vmx, config, places[0])
	saveVMX(c.Lab, v)
	c.reattachSnapshots(v)
	return v.Self, nil
}

func reloadVM(c *call, v *vm, _ *types.Reload) (any, fault) {
	if v.Runtime.PowerState != poweredOff || v.Runtime.ConnectionState == types.VirtualMachineConnectionStateOrphaned {
		return nil, nil
	}
	if !c.isVCenter() {
		v.Config, _ = c.storedConfig(v.vmx)
	}
	for _, disk := range devicesOf[*types.VirtualDisk](v.devices()) {
		_ = c.loadDisk(disk, c.diskFile(disk)) // a missing disk shows at power-on
	}
	c.syncVM(v)
	return nil, nil
}

func unregisterVM(c *call, v *vm, _ *types.UnregisterVM) (any, fault) {
	if v.isRunning() {
		return nil, v.need(poweredOff)
	}
	known := state[unregistered](c.Lab)
	if known.configs == nil {
		known.configs = map[file]*types.VirtualMachineConfigInfo{}
	}
	known.configs[v.vmx] = v.Config
	c.shelveSnapshots(v)
	c.removeVM(v)
	return nil, nil
}

// destroyVM deletes every attached disk, wherever it lives. Parents that another VM uses stay, as
// do files that are not the VM's, and their directories.
func (l *Lab) destroyVM(v *vm) fault {
	if v.isRunning() {
		return v.need(poweredOff)
	}
	attached, owned := devicesOf[*types.VirtualDisk](v.devices()), v.diskFiles()
	l.removeVM(v)
	for _, disk := range attached {
		if d, f := l.openDisk(l.diskFile(disk)); f == nil && l.checkUnlocked(d.file, nil) == nil {
			l.deleteDisk(d)
		}
	}
	l.deleteUnusedDisks(owned)
	home := v.vmx.parent()
	for _, f := range []file{v.vmx, v.vmx.sibling(".nvram"), v.vmx.sibling(".vmsd"), v.vmx.sibling(".vmxf"), home.join("vmware.log")} {
		_ = os.Remove(f.local())
	}
	for _, name := range append(owned, v.vmx.String()) {
		if f, bad := l.resolve(name); bad == nil {
			removeIfEmpty(f.parent())
		}
	}
	return nil
}

func removeIfEmpty(dir file) {
	if dir.path != "" {
		_ = os.Remove(dir.local())
	}
}

// diskFiles lists the descriptors of a VM's disks, in its present state and in its snapshots.
func (v *vm) diskFiles() []string {
	var names []string
	for _, disk := range v.everyDisk() {
		names = append(names, backingFiles([]device{disk})...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *vm) everyDisk() []*types.VirtualDisk {
	disks := devicesOf[*types.VirtualDisk](v.devices())
	for _, s := range v.snapshots {
		disks = append(disks, devicesOf[*types.VirtualDisk](s.Config.Hardware.Device)...)
	}
	return disks
}

func (l *Lab) deleteUnusedDisks(names []string) {
	for _, name := range names {
		if f, bad := l.resolve(name); bad == nil && f.exists() && !l.isDiskUsed(f, nil) {
			if d, bad := l.openDisk(f); bad == nil {
				l.deleteDisk(d)
			}
		}
	}
}

func (l *Lab) isDiskUsed(f file, except *vm) bool {
	return slices.ContainsFunc(f.ds.Vm, func(r ref) bool {
		v := get[*vm](l, r)
		return v != except && slices.Contains(v.diskFiles(), f.String())
	})
}
