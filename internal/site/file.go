package site

import (
	"reflect"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// ExtentKinds are the endings that tell the files with a disk's data from its descriptor.
var ExtentKinds = []string{"flat", "delta", "sesparse", "ctk", "rdm", "rdmp"}

func isDiskFile(name string) bool { return strings.HasSuffix(name, ".vmdk") }

// Extents lists the names that the data of a disk may have, given that of its descriptor.
func Extents(descriptor string) (names []string) {
	if stem, ok := strings.CutSuffix(descriptor, ".vmdk"); ok {
		for _, kind := range ExtentKinds {
			names = append(names, stem+"-"+kind+".vmdk")
		}
	}
	return names
}

// FileChain lists a device's file and its parents, which each kind of backing declares with its own type.
func FileChain(backing types.BaseVirtualDeviceBackingInfo) []string {
	file, ok := backing.(types.BaseVirtualDeviceFileBackingInfo)
	if !ok {
		return nil
	}
	names := []string{file.GetVirtualDeviceFileBackingInfo().FileName}
	if parent := reflect.ValueOf(backing).Elem().FieldByName("Parent"); parent.IsValid() && !parent.IsNil() {
		names = append(names, FileChain(parent.Interface().(types.BaseVirtualDeviceBackingInfo))...)
	}
	return names
}

// deviceFiles lists disks with their parents and data, and the images in drives, connected or not.
func deviceFiles(config *types.VirtualMachineConfigInfo) (files []string) {
	if config == nil {
		return nil
	}
	for _, device := range config.Hardware.Device {
		for _, name := range FileChain(device.GetVirtualDevice().Backing) {
			files = append(append(files, name), Extents(name)...)
		}
	}
	return files
}

// PlannedFiles gives the files of a VM that only a dry run has made the names that the server would.
func PlannedFiles(vm *VM) []string {
	if vm == nil || vm.Config == nil || !IsPlanned(vm.Ref) {
		return nil
	}
	name := Escape(vm.Name)
	stem := Path{Datastore: vm.Near.PathOf(vm.Config.Files.VmPathName).Datastore, File: name}.Join(name).String()
	if !slices.ContainsFunc(vm.Config.Hardware.Device, func(d types.BaseVirtualDevice) bool { _, is := d.(*types.VirtualDisk); return is }) {
		return []string{stem + ".vmx"}
	}
	return []string{stem + ".vmx", stem + ".vmdk", stem + "-flat.vmdk"}
}

// destruction is the files that go with a VM, and the datastores that their paths mean.
type destruction struct {
	Stores []Ref
	Files  []string
}

type foreseenDestruction struct {
	core.Gives[destruction]
	VM Ref
}

// ForeseeDestruction tells the later tasks of a dry run which files are deleted with a VM.
func ForeseeDestruction(p *core.Plan, vm *VM, files []Path) {
	d := destruction{Stores: vm.Datastores}
	for _, file := range files {
		d.Files = append(d.Files, file.String())
	}
	core.Foresee(p, foreseenDestruction{VM: vm.Ref}, d, "")
}

// DestroyedFiles returns the files on a datastore that the earlier tasks of a dry run would have deleted with their VMs.
func DestroyedFiles(f *core.Facts, store *Entity) map[Path]bool {
	files := map[Path]bool{}
	for _, d := range core.AllForeseen(f, foreseenDestruction{}) {
		for _, name := range d.Files {
			if path, err := ParsePath(name); err == nil && path.Datastore == store.Name && slices.Contains(d.Stores, store.Ref) {
				files[path] = true
			}
		}
	}
	return files
}
