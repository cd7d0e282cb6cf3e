package file

import (
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/core/hardware"
	"plumb.vmware/internal/core/site"
)

// user is a VM with the files that it needs.
type user struct {
	ref    site.Ref
	name   string
	files  []string
	stores []site.Ref
	// home is the directory of a VM whose configuration is lost, which may need anything in it.
	home string
}

// Every VM of the server is asked, since a datastore may be mounted in several datacenters.
var everyUser = site.EveryVM{Properties: "name datastore summary.config.vmPathName config.hardware.device layoutEx.file"}

func userOf(vm mo.VirtualMachine) user {
	u := user{ref: vm.Self, name: site.Unescape(vm.Name), stores: vm.Datastore, files: []string{vm.Summary.Config.VmPathName}}
	for _, file := range core.Or(vm.LayoutEx, types.VirtualMachineFileLayoutEx{}).File {
		u.files = append(u.files, file.Name)
	}
	if vm.Config != nil {
		u.files = append(u.files, deviceFiles(vm.Config)...)
	} else if vmx, err := site.ParsePath(vm.Summary.Config.VmPathName); err == nil && vmx.Dir().File != "" {
		u.home = vmx.Dir().String()
	}
	return u
}

// deviceFiles lists disks with their parents and data, and the images in drives, connected or not.
func deviceFiles(config *types.VirtualMachineConfigInfo) (files []string) {
	for _, device := range config.Hardware.Device {
		backing := device.GetVirtualDevice().Backing
		if file, ok := backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
			files = append(files, file.GetVirtualDeviceFileBackingInfo().FileName)
		}
		for flat, _ := backing.(*types.VirtualDiskFlatVer2BackingInfo); flat != nil; flat = flat.Parent {
			files = append(append(files, flat.FileName), extents(flat.FileName)...)
		}
	}
	return files
}

// plannedFiles gives the files of a VM that only a dry run has made the names that the server would.
func plannedFiles(vm *site.VM) []string {
	if vm == nil || vm.Config == nil || !site.IsPlanned(vm.Ref) {
		return nil
	}
	name := site.Escape(vm.Name)
	stem := site.Path{Datastore: vm.Near.PathOf(vm.Config.Files.VmPathName).Datastore, File: name}.Join(name).String()
	if len(hardware.DisksOf(vm)) == 0 {
		return []string{stem + ".vmx"}
	}
	return []string{stem + ".vmx", stem + ".vmdk", stem + "-flat.vmdk"}
}

// ofPlannedVM returns what such a VM would have put at a path, or nil.
func ofPlannedVM(f *core.Facts, path site.Path) *site.FileInfo {
	for _, seen := range site.ForeseenVMs(f) {
		for _, name := range plannedFiles(seen.VM) {
			if file := seen.VM.Near.PathOf(name); path.Holds(file) {
				return &site.FileInfo{Directory: path != file}
			}
		}
	}
	return nil
}

// users lists the VMs as the earlier tasks of a dry run would have left them, and those that they would have deleted.
func (s *planner) users() (users, deleted []user) {
	foreseen := map[site.Ref]*site.VM{}
	for _, seen := range site.ForeseenVMs(s.facts) {
		if foreseen[seen.Ref] = seen.VM; seen.VM != nil && seen.VM.Config != nil {
			files := slices.Concat(seen.VM.Files, deviceFiles(seen.VM.Config), []string{seen.VM.Config.Files.VmPathName}, plannedFiles(seen.VM))
			users = append(users, user{ref: seen.Ref, name: seen.VM.Name, files: files, stores: seen.VM.Datastores})
		}
	}
	machines, _ := core.Ask(s.facts, everyUser)
	for _, machine := range machines {
		if vm, ok := foreseen[machine.Self]; !ok {
			users = append(users, userOf(machine))
		} else if vm == nil {
			deleted = append(deleted, userOf(machine))
		}
	}
	return users, deleted
}

// pathOf reads a file name as a VM means it: two datacenters may have one name for two datastores, or two for one.
func (s *planner) pathOf(u user, fileName string) site.Path {
	path, err := site.ParsePath(fileName)
	if err != nil {
		return site.Path{}
	}
	id := path.Datastore
	for _, ref := range u.stores {
		if store := s.site.Get(ref); store != nil && store.Name == path.Datastore && store.ID != "" && s.at.store.ID != "" {
			id = store.ID
		}
	}
	if id != s.at.store.Name && !strings.EqualFold(id, s.at.store.ID) {
		return site.Path{}
	}
	return site.Path{Datastore: s.at.store.Name, File: path.File}
}

func (s *planner) uses(u user, path site.Path) bool {
	return s.pathOf(u, u.home).Holds(path) || slices.ContainsFunc(u.files, func(name string) bool { return path.Holds(s.pathOf(u, name)) })
}

func (s *planner) requireUnused(fate string) bool {
	users, _ := s.users()
	var names []string
	for _, u := range users {
		if s.uses(u, s.at.Path) {
			names = append(names, u.name)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		s.Refuse("it is not %s, since it is in use by the VM %s. Eject or detach it there, or remove the VM", fate, core.List(names))
	}
	return len(names) == 0
}

// requireEmpty matters since the API deletes a directory with all that it holds.
func (s *planner) requireEmpty() {
	listing, _ := core.Ask(s.facts, Listing{Location: s.at.Location})
	if !s.requireUnused("deleted") {
		return
	}
	names := slices.Collect(maps.Keys(listing))
	for _, seen := range core.ForeseenQueries[site.FileAt](s.facts) {
		if seen.Path.Dir() == s.at.Path && seen.Browser == s.at.Browser {
			names = append(names, seen.Path.Base())
		}
	}
	slices.Sort(names)
	_, deleted := s.users()
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s.wouldBeGone(s.at.Path.Join(name), deleted) })
	if len(names) > 0 {
		s.Refuse("it is not deleted, since it holds %s. Delete what is in it first", core.List(names))
	}
}

// wouldBeGone reports whether an earlier task of the dry run would have deleted a file.
func (s *planner) wouldBeGone(path site.Path, deleted []user) bool {
	if info, ok := core.Foreseen(s.facts, site.FileAt{Location: s.at.At(path)}); ok {
		return info == nil
	}
	owner := path
	owner.File = companionEnding.ReplaceAllString(path.File, "")
	if info, ok := core.Foreseen(s.facts, site.FileAt{Location: s.at.At(owner)}); ok {
		return info == nil
	}
	owner.File = extentEnding.ReplaceAllString(path.File, ".vmdk")
	if disk, ok := core.Foreseen(s.facts, site.DiskAt{Location: s.at.At(owner)}); ok {
		return disk == nil
	}
	return slices.ContainsFunc(deleted, func(u user) bool { return s.pathOf(u, u.files[0]).Dir() == s.at.Path && s.uses(u, path) })
}
