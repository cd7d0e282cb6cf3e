package hardware

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/core/site"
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

var objectID = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|^naa\.`)

// CheckDirectory fails for a path that cannot be compared with those of attached disks. On vSAN and
// vVols a top directory's name is a link, and a VM reports the id that it leads to.
func CheckDirectory(store *site.Entity, file site.Path) error {
	top, _, _ := strings.Cut(file.File, "/")
	if store == nil || store.Type != "vsan" && store.Type != "VVOL" || objectID.MatchString(top) {
		return nil
	}
	return fmt.Errorf("on the %s datastore %q, VMs know the directory %q only by its id. Write that in its place, as the datastore browser shows it", store.Type, store.Name, top)
}

// UsersOf names the VMs, other than except, that have a disk file attached or under a snapshot.
// A shared datastore also lists VMs that the account may not see, of which nothing can be known.
func UsersOf(f *core.Facts, store *site.Entity, file site.Path, except site.Ref) []string {
	if store == nil {
		return nil
	}
	var users []string
	overruled, onStore := map[site.Ref]bool{except: true}, site.New(store)
	for _, foreseen := range site.ForeseenVMs(f) {
		if vm := foreseen.VM; vm != nil && !overruled[vm.Ref] && slices.ContainsFunc(DisksOf(vm), func(d Disk) bool { return slices.Contains(d.Chain, file) }) {
			users = append(users, fmt.Sprintf("VM %q", vm.Name))
		}
		overruled[foreseen.Ref] = true
	}
	datastore, _ := site.Read[mo.Datastore](f, store.Ref, "vm")
	for _, ref := range core.Copy(datastore).Vm {
		if overruled[ref] {
			continue
		}
		vm, _ := core.Ask(f, site.Object[mo.VirtualMachine]{Ref: ref, Properties: "name layoutEx.file", Partial: true})
		if vm == nil || vm.LayoutEx == nil {
			continue
		}
		for _, used := range vm.LayoutEx.File {
			if strings.HasSuffix(used.Name, file.Base()) && onStore.PathOf(used.Name) == file {
				users = append(users, fmt.Sprintf("VM %q", site.Unescape(vm.Name)))
				break
			}
		}
	}
	slices.Sort(users)
	return users
}
