package recording

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab/inventory"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// builtInFolder is one of the folders that every datacenter has.
type builtInFolder struct {
	name  string
	holds string
	ref   *vim.Ref
}

// builtInFolders lists them in the order in which the lab makes them.
func builtInFolders(dc *mo.Datacenter) []builtInFolder {
	return []builtInFolder{
		{"vm", "VirtualMachine", &dc.VmFolder}, {"host", "ComputeResource", &dc.HostFolder},
		{"datastore", "Datastore", &dc.DatastoreFolder}, {"network", "Network", &dc.NetworkFolder},
	}
}

// addTree adds the root folder, the datacenters, and every folder and datastore cluster.
func (r *Recording) addTree() {
	l := r.lab
	name := "Datacenters"
	if !l.IsVCenter() {
		name = "ha-folder-root"
	}
	root := &mo.Folder{ChildType: []string{"Folder", "Datacenter"}}
	l.AddEntity(root, l.Content.RootFolder, name, nil)
	r.copyEntity(root)
	for _, recorded := range all[mo.Datacenter](r) {
		parent, refs := r.folder(recorded.Parent, root), []vim.Ref{recorded.Self}
		for _, folder := range builtInFolders(recorded) {
			refs = append(refs, r.refOr(folder.ref, "group-"+folder.name[:1], "ha-folder-"+folder.name, "Folder"))
		}
		l.Reserve(refs...)
		dc := inventory.AddDatacenter(l, parent, recorded.Name)
		r.copyEntity(dc)
		for _, folder := range builtInFolders(dc) {
			r.copyEntity(l.Folder(folder.ref))
		}
		l.Datacenter = cmp.Or(l.Datacenter, dc)
	}
	for _, recorded := range all[mo.Folder](r) {
		fallback := l.Folder(&l.Datacenter.VmFolder)
		for _, builtIn := range builtInFolders(l.Datacenter) {
			if slices.Contains(recorded.ChildType, builtIn.holds) {
				fallback = l.Folder(builtIn.ref)
			}
		}
		if slices.Contains(recorded.ChildType, "Datacenter") {
			fallback = root
		}
		r.folder(&recorded.Self, fallback)
	}
}

// folder returns the lab's folder or datastore cluster that ref names, after adding it and those above it.
// The fallback stands for one that is not recorded.
func (r *Recording) folder(ref *vim.Ref, fallback *mo.Folder) *mo.Folder {
	if added := r.lab.Folder(ref); added != nil {
		return added
	}
	folder := find[mo.Folder](r, ref)
	if folder == nil {
		if ref != nil {
			r.notes.add("put what is in these folders, which are not recorded, at the top", ref.Value)
		}
		return fallback
	}
	above := folder.Parent
	folder.Parent, folder.ChildEntity = nil, nil // which also ends a cycle of parents
	parent := r.folder(above, fallback)
	if r.lab.Folder(ref) != nil {
		return folder
	}
	if len(folder.ChildType) == 0 {
		folder.ChildType = parent.ChildType
	}
	r.place(r.objects[*ref].(mo.Entity), &parent.Self)
	return folder
}

// place adds a recorded entity itself to the lab.
func (r *Recording) place(e mo.Entity, parent *vim.Ref) {
	recorded := *e.Entity()
	e.Entity().Parent = nil
	r.lab.AddEntity(e, recorded.Self, recorded.Name, parent)
	e.Entity().DisabledMethod = nil
	overlayEntity(e, &recorded)
}

// copyEntity gives an entity of the lab's making what its recorded counterpart has as an entity.
func (r *Recording) copyEntity(e mo.Entity) {
	if recorded := find[mo.ManagedEntity](r, &e.Entity().Self); recorded != nil {
		kernel.SetName(e, recorded.Name)
		overlayEntity(e, recorded)
	}
}

func overlayEntity(e mo.Entity, recorded *mo.ManagedEntity) {
	entity := e.Entity()
	entity.CustomValue, entity.Value, entity.Tag = recorded.CustomValue, recorded.CustomValue, recorded.Tag
	entity.OverallStatus = cmp.Or(recorded.OverallStatus, entity.OverallStatus)
}

// datacenterOf returns the datacenter that holds an entity of the lab, or else the first.
func (r *Recording) datacenterOf(ref *vim.Ref) *mo.Datacenter {
	return cmp.Or(r.lab.DatacenterOf(vim.OrZero(ref)), r.lab.Datacenter)
}
