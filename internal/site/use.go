package site

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// The layout has every file of a VM but the images in its drives, and is far smaller than its devices.
const (
	placeProperties  = "datastore runtime.connectionState"
	layoutProperties = placeProperties + " name summary.config.vmPathName layoutEx.file"
	deviceProperties = layoutProperties + " config.hardware.device"
)

// user is a VM with the files that it needs.
type user struct {
	name   string
	files  []string
	stores []Ref
	// home is the directory of a VM whose configuration is lost, which may need anything in it.
	home string
}

// UsersOf names the VMs, other than except, that need a file or anything in a directory, as the earlier
// tasks of a dry run would have left them. Nothing can be known of a VM that the account may not see.
func UsersOf(f *core.Facts, store *Entity, path Path, except Ref) (names []string) {
	if store == nil {
		return nil
	}
	f.DependOn(FileKey(Path{store.Name, path.File}))
	v := volumeOf(f, store)
	overruled := map[Ref]bool{except: true}
	var users []user
	for _, seen := range PredictedVMs(f) {
		if overruled[seen.Ref] = true; seen.Ref != except && seen.VM != nil && seen.VM.Config != nil {
			// Where a VM stands, the server would give a new namesake another directory.
			users = append(users, foreseenUser(seen.VM, except == Ref{}))
		}
	}
	for _, machine := range v.machines(f, path, overruled) {
		users = append(users, userOf(machine))
	}
	for _, u := range users {
		if v.uses(u, path) {
			names = append(names, u.name)
		}
	}
	slices.Sort(names)
	return names
}

func userOf(vm mo.VirtualMachine) user {
	u := user{name: Unescape(vm.Name), stores: vm.Datastore, files: append(deviceFiles(vm.Config), vm.Summary.Config.VmPathName)}
	for _, file := range core.Copy(vm.LayoutEx).File {
		u.files = append(u.files, file.Name)
	}
	if vmx, err := ParsePath(vm.Summary.Config.VmPathName); vm.Config == nil && !hasLayout(vm) && err == nil && vmx.Dir().File != "" {
		u.home = vmx.Dir().String()
	}
	return u
}

// hasLayout reports whether the server's list of a VM's files can be trusted.
func hasLayout(vm mo.VirtualMachine) bool {
	return len(core.Copy(vm.LayoutEx).File) > 0 && connected(vm)
}

func connected(vm mo.VirtualMachine) bool {
	return vm.Runtime.ConnectionState == types.VirtualMachineConnectionStateConnected
}

// foreseenUser takes the disks from the devices: Files is as it was read, and has those that were detached since.
func foreseenUser(vm *VM, guessNames bool) user {
	files := slices.DeleteFunc(slices.Clone(vm.Files), func(name string) bool { return isDiskFile(name) && vm.Snapshots == nil })
	if guessNames {
		files = append(files, PlannedFiles(vm)...)
	}
	return user{name: vm.Name, stores: vm.Datastores, files: slices.Concat(files, deviceFiles(vm.Config), []string{vm.Config.Files.VmPathName})}
}

// volume is a datastore under all its names: each datacenter that mounts it has an entity of its own.
type volume struct {
	*Entity
	site   *Site
	mounts []Ref
}

func volumeOf(f *core.Facts, store *Entity) volume {
	v := volume{store, New(store), []Ref{store.Ref}}
	if server, _ := core.Ask(f, About{}); !server.VCenter || store.ID == "" {
		return v
	}
	if s, known := Load(f, Settled{}); known {
		v.site = s
	}
	for _, other := range v.site.All(nil, Datastore) {
		if other.Ref != store.Ref && strings.EqualFold(other.ID, store.ID) {
			v.mounts = append(v.mounts, other.Ref)
		}
	}
	return v
}

// machines reads the VMs that may use a path. The server ties a VM to the datastores of its disks, but
// need not for an image in a drive, nor while the VM is orphaned.
func (v volume) machines(f *core.Facts, path Path, skip map[Ref]bool) (found []mo.VirtualMachine) {
	if !isDiskFile(path.File) {
		all, _ := core.Ask(f, EveryVM{Properties: deviceProperties})
		return slices.DeleteFunc(slices.Clone(all), func(vm mo.VirtualMachine) bool { return skip[vm.Self] })
	}
	all, _ := core.Ask(f, EveryVM{Properties: placeProperties})
	for _, listed := range all {
		mounted := slices.ContainsFunc(listed.Datastore, func(ref Ref) bool { return slices.Contains(v.mounts, ref) })
		if skip[listed.Self] || !mounted && connected(listed) {
			continue
		}
		vm, _ := core.Ask(f, Object[mo.VirtualMachine]{Ref: listed.Self, Properties: layoutProperties, Partial: true})
		if vm != nil && vm.Name != "" && !hasLayout(*vm) {
			vm, _ = core.Ask(f, Object[mo.VirtualMachine]{Ref: listed.Self, Properties: deviceProperties, Partial: true})
		}
		if vm != nil {
			found = append(found, *vm)
		}
	}
	return found
}

func (v volume) uses(u user, path Path) bool {
	if home, here := v.pathOf(u, u.home, path); here && home.Holds(path) {
		return true
	}
	return slices.ContainsFunc(u.files, func(name string) bool {
		file, here := v.pathOf(u, name, path)
		return here && path.Holds(file)
	})
}

// pathOf spells a VM's file name as like is spelt, if it is on the volume. Two datacenters may have one name for two datastores.
func (v volume) pathOf(u user, fileName string, like Path) (_ Path, here bool) {
	path, err := ParsePath(fileName)
	if err != nil {
		return Path{}, false
	}
	here = path.Datastore == v.Name || strings.EqualFold(path.Datastore, v.ID)
	for _, ref := range u.stores {
		if store := v.site.Get(ref); store != nil && store.Name == path.Datastore && store.ID != "" && v.ID != "" {
			here = slices.Contains(v.mounts, ref)
		}
	}
	// Which id a name leads to is not known, so it may be this one.
	if top, rest, below := strings.Cut(like.File, "/"); below && v.ByLink(path) != v.ByLink(like) && strings.HasSuffix(path.File, "/"+rest) {
		path.File = top + "/" + rest
	}
	return Path{like.Datastore, path.File}, here
}

var objectID = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|^naa\.`)

// ByLink reports whether a path on this datastore starts with a link. On vSAN and vVols a top
// directory's name is one, and a VM reports the id that it leads to.
func (e *Entity) ByLink(path Path) bool {
	top, _, _ := strings.Cut(path.File, "/")
	return (e.Type == "vsan" || e.Type == "VVOL") && !objectID.MatchString(top)
}
