package hardware

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// room hands out slots to new disks.
type room struct {
	*editor
	reserved []Slot
	// next lies past every disk that is matched by order, so that a second run matches them as this one did.
	next Slot
}

func (e *editor) roomFor(list Disks, matches []*Disk, drives []CDROM) *room {
	r := &room{editor: e}
	for i, entry := range list {
		slot, named := entry.Slot()
		if named {
			r.reserved = append(r.reserved, slot)
		}
		if disk := matches[i]; disk != nil && entry.State == absent {
			r.reserved = append(r.reserved, disk.Slot)
		} else if disk != nil && !named && entry.Filename == nil {
			r.next = disk.Slot
		}
	}
	for _, drive := range drives {
		if slot, named := drive.slot(); named {
			r.reserved = append(r.reserved, slot)
		}
	}
	return r
}

func (r *room) take(option string, entry DiskEntry) (Slot, bool) {
	if slot, named := entry.Slot(); named {
		if r.occupant(slot) != nil {
			r.Plan.Refuse("%s: slot %s holds another device. Choose a free slot, or remove that device first", option, slot)
			return slot, false
		}
		return slot, true
	}
	first := r.next
	// A disk that is only attached must not end up before the one that the VM boots from.
	if disks := DisksOf(r.vm); entry.Filename != nil && len(disks) > 0 && disks[0].Slot.compare(first) > 0 {
		first = disks[0].Slot
	}
	for slot := range slotsFrom(first) {
		if r.occupant(slot) == nil && !slices.Contains(r.reserved, slot) {
			r.next = slot
			return slot, true
		}
	}
	r.Plan.Refuse("%s: there is no free slot after %s. Give controller_type, controller_number and unit_number", option, first)
	return Slot{}, false
}

func (e *editor) addDisk(option string, slot Slot, want DiskEntry, scsiModel string) {
	s, known := e.site()
	if !known {
		return
	}
	backing := &types.VirtualDiskFlatVer2BackingInfo{DiskMode: string(types.VirtualDiskModePersistent)}
	disk := &types.VirtualDisk{VirtualDevice: types.VirtualDevice{Backing: backing}}
	controller := e.plug(disk, slot, scsiModel)

	var store *site.Entity
	var operation types.VirtualDeviceConfigSpecFileOperation
	if want.Filename != nil {
		store = e.attachFile(option, s, Disk{VirtualDisk: disk, Slot: slot, Flat: backing, Controller: controller}, want)
	} else {
		store, operation = e.createFile(option, s, Disk{VirtualDisk: disk, Slot: slot, Flat: backing, Controller: controller}, want), types.VirtualDeviceConfigSpecFileOperationCreate
	}
	if store != nil {
		backing.Datastore = &store.Ref
		e.use(s, store)
	}
	disk.CapacityInBytes = disk.CapacityInKB * 1024
	e.tune(option, slot, disk, want)
	e.add(disk, operation)
}

func (e *editor) createFile(option string, s *site.Site, disk Disk, want DiskEntry) *site.Entity {
	if want.KB() == 0 {
		e.Plan.Refuse("%s: there is no disk for this entry yet (it would go in %s). Give size_gb to create one, or filename to attach one", option, disk.Slot)
		return nil
	}
	choice := StoreChoice{want.Datastore, want.Autoselect}
	if choice == (StoreChoice{}) {
		choice.Name = e.vm.Near.PathOf(e.config.Files.VmPathName).Datastore
	}
	ask := site.Recommendation{VM: e.vm.Ref, SizeKB: int64(want.KB()), Controller: disk.ControllerKey, Unit: disk.Slot.Unit}
	if site.IsPlanned(e.vm.Ref) || e.before.Config.ChangeVersion == "" || !slices.Contains(e.before.Config.Hardware.Device, disk.Controller) {
		// Storage DRS knows neither the VM nor the controller yet, so it is asked as for a new VM.
		ask = site.Recommendation{Name: e.vm.Name + "-disk", Folder: e.vm.Home(), Pool: core.Copy(s.Above(e.vm.Host(), site.Cluster)).Root, Host: e.vm.Host(), SizeKB: ask.SizeKB}
	}
	store, named, err := choice.Choose(e.Facts, s, Reach(e.Facts, s, e.vm.Host(), site.Datastore), ask)
	if e.Plan.Refused(option+".datastore", err) || store == nil {
		return nil
	}
	shared := core.Or(want.Sharing, false) || BusSharingOf(disk.Controller) != types.VirtualSCSISharingNoSharing
	format := cmp.Or(want.Type, e.Format, DefaultFormat(store))
	if shared && onVMFS(store) {
		if format = step.Eager; want.Type == step.Thin {
			e.Plan.Refuse("%s.type: a shared disk must be eagerzeroedthick", option)
		}
	}
	e.checkRoom(option, store, format, want.KB())
	e.note(disk.path("size"), nil, want.KB(), diskNeed(disk.Slot))
	e.Note(disk.path("type"), nil, format)
	e.Note(disk.path("datastore"), nil, named.Name)
	disk.CapacityInKB, disk.Flat.FileName = int64(want.KB()), site.Path{Datastore: store.Name}.String()
	SetFormat(disk.Flat, format)
	return store
}

func (e *editor) attachFile(option string, s *site.Site, disk Disk, want DiskEntry) *site.Entity {
	store, err := s.Choose(Reach(e.Facts, s, e.vm.Host(), site.Datastore), "datastore", want.Filename.Datastore)
	if e.Plan.Refused(option+".filename", cmp.Or(err, CheckDirectory(store, *want.Filename))) {
		return nil
	}
	at := s.On(store, want.Filename.File)
	info, known := core.Ask(e.Facts, site.DiskAt{Location: at})
	if known && info == nil {
		e.Plan.Refuse("%s.filename: there is no disk at %s. Check the path, or create the disk first with esxi_disk and its option path", option, at.Path)
	}
	if info == nil {
		return nil
	}
	if slices.ContainsFunc(DisksOf(e.vm), func(d Disk) bool { return d.File() == at.Path }) {
		e.Plan.Refuse("%s.filename: another entry already means %s. Merge them", option, at.Path)
	}
	if users := site.UsersOf(e.Facts, store, at.Path, e.vm.Ref); len(users) > 0 && !core.Or(want.Sharing, false) && BusSharingOf(disk.Controller) == types.VirtualSCSISharingNoSharing {
		e.Plan.Warn("%s is in use by VM %s too. Only one of them can run, and writing to a disk under a snapshot or linked clone ruins that", at.Path, core.List(users))
	}
	e.note(disk.path("filename"), nil, at.Path, diskNeed(disk.Slot))
	disk.CapacityInKB, disk.Flat.FileName = info.SizeKB, at.Path.String()
	SetFormat(disk.Flat, info.Format)
	e.noteGuestDisk(at.Path)
	return store
}

// use adds a datastore or a network to what the VM will be using.
func (e *editor) use(s *site.Site, entity *site.Entity) {
	list := &e.vm.Networks
	if entity.Kind() == site.Datastore {
		list = &e.vm.Datastores
	}
	if !slices.Contains(*list, entity.Ref) {
		*list = append(slices.Clip(*list), entity.Ref)
	}
	e.vm.Near = e.vm.Near.Merge(s.Around(entity.Ref))
}
