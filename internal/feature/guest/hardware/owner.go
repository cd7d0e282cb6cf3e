package hardware

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"plumb.vmware/internal/site"
)

// GuestDisksKey lists, a line each, the disks that were attached from a VM's own directory although it
// did not make them. They outlive it like those from anywhere else.
const GuestDisksKey = "plumb.attached"

// The server numbers a VM's further disks and directories with _1, and snapshot deltas with -000001.
var numbering = regexp.MustCompile(`^(_\d+)*(-\d{6})?$`)

// namedAfter reports whether a file or directory has a name that the server would give it for this VM.
func namedAfter(vm *site.VM, name string) bool {
	vmx := vm.Near.PathOf(vm.Config.Files.VmPathName)
	stems := []string{strings.TrimSuffix(vmx.Base(), path.Ext(vmx.Base())), vmx.Dir().Base(), site.Escape(vm.Name)}
	return slices.ContainsFunc(stems, func(stem string) bool {
		rest, ok := strings.CutPrefix(strings.TrimSuffix(name, ".vmdk"), stem)
		return ok && numbering.MatchString(rest)
	})
}

// InOwnDirectory reports whether a file lies beside the VM's .vmx, or in the directory that the
// server makes for its disks on another datastore. A datastore's top is nobody's own.
func InOwnDirectory(vm *site.VM, file site.Path) bool {
	home, dir := vm.Near.PathOf(vm.Config.Files.VmPathName).Dir(), file.Dir()
	if dir == home {
		return home.File != "" || namedAfter(vm, file.Base())
	}
	return dir.Datastore != home.Datastore && dir.Dir().File == "" && namedAfter(vm, dir.Base()) && namedAfter(vm, file.Base())
}

// Owns reports whether a disk is the VM's to take along when it is deleted.
func Owns(vm *site.VM, disk Disk) bool {
	guests := strings.Split(vm.Setting(GuestDisksKey), "\n")
	return InOwnDirectory(vm, disk.File()) && !slices.ContainsFunc(disk.Chain, func(p site.Path) bool { return p.File != "" && slices.Contains(guests, p.Base()) })
}

func (e *editor) noteGuestDisk(file site.Path) {
	guests := strings.Split(e.vm.Setting(GuestDisksKey), "\n")
	if InOwnDirectory(e.vm, file) && !namedAfter(e.vm, file.Base()) && !slices.Contains(guests, file.Base()) {
		e.write(GuestDisksKey, strings.TrimPrefix(strings.Join(append(guests, file.Base()), "\n"), "\n"))
		e.needs("disk.filename", live)
	}
}

// CheckDirectory fails for a path that cannot be compared with those of attached disks.
func CheckDirectory(store *site.Entity, file site.Path) error {
	top, _, _ := strings.Cut(file.File, "/")
	if store == nil || !store.ByLink(file) {
		return nil
	}
	return fmt.Errorf("on the %s datastore %q, VMs know the directory %q only by its id. Write that in its place, as the datastore browser shows it", store.Type, store.Name, top)
}
