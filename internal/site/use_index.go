package site

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// The properties that a FileIndex takes. The layout has every file of a VM but
// the images in its drives, and is far smaller than its devices.
const (
	LayoutProperties = "name datastore runtime.connectionState runtime.powerState " +
		"summary.config.vmPathName layoutEx.file"
	DeviceProperties = LayoutProperties + " config.hardware.device"
)

// FileIndex finds VMs by the files that they need. It is safe for concurrent use, and a nil one is empty.
type FileIndex struct {
	mu      sync.Mutex
	current map[Ref]*user
	// byName lists the users of each name in a path, oldest first. It only grows: current says which still count.
	byName map[string][]*user
}

// anyName is the name under which the VMs stand that may need anything in their directory.
const anyName = ""

// user is a VM with the files that it needs.
type user struct {
	User
	files  []string
	stores []Ref
	// home is the directory of a VM whose configuration is lost, which may need anything in it.
	home string
}

// HasLayout reports whether the server's list of a VM's files can be trusted.
func HasLayout(vm *mo.VirtualMachine) bool {
	connected := vm.Runtime.ConnectionState == types.VirtualMachineConnectionStateConnected
	return connected && len(core.Copy(vm.LayoutEx).File) > 0
}

func userOf(vm *mo.VirtualMachine) *user {
	running := vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn
	u := &user{User: User{vm.Self, Unescape(vm.Name), running}, stores: vm.Datastore}
	u.files = append(deviceFiles(vm.Config), vm.Summary.Config.VmPathName)
	for _, file := range core.Copy(vm.LayoutEx).File {
		u.files = append(u.files, file.Name)
	}
	vmx, err := ParsePath(vm.Summary.Config.VmPathName)
	if vm.Config == nil && !HasLayout(vm) && err == nil && vmx.Dir().File != "" {
		u.home = vmx.Dir().String()
	}
	return u
}

// Put adds a VM, in place of what was known of it.
func (x *FileIndex) Put(vm *mo.VirtualMachine) {
	u := userOf(vm)
	names := map[string]bool{anyName: u.home != ""}
	for _, file := range u.files {
		path, _ := ParsePath(file)
		for name := range strings.FieldsFuncSeq(path.File, func(r rune) bool { return r == '/' }) {
			names[Descriptor(name)] = true
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.current == nil {
		x.current, x.byName = map[Ref]*user{}, map[string][]*user{}
	}
	x.current[u.Ref] = u
	for name, listed := range names {
		if listed {
			x.byName[name] = append(x.byName[name], u)
		}
	}
}

// Remove takes out a VM that is gone.
func (x *FileIndex) Remove(vm Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.current, vm)
}

// SharesDisk reports whether a VM outside a group has a disk of one of its members.
func (x *FileIndex) SharesDisk(group []Ref) bool {
	var files []string
	x.mu.Lock()
	for _, member := range group {
		files = append(files, core.Copy(x.current[member]).files...)
	}
	x.mu.Unlock()
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return !isDiskFile(name) }) {
		path, _ := ParsePath(name)
		for u := range x.candidates(path) {
			if !slices.Contains(group, u.Ref) && slices.Contains(u.files, name) {
				return true
			}
		}
	}
	return false
}

// candidates yields the VMs that have a path's last name in one of theirs, and those that may have any.
func (x *FileIndex) candidates(path Path) iter.Seq[*user] {
	return func(yield func(*user) bool) {
		if x == nil {
			return
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		for _, name := range []string{Descriptor(path.Base()), anyName} {
			for _, u := range x.byName[name] {
				if x.current[u.Ref] == u && !yield(u) {
					return
				}
			}
		}
	}
}
