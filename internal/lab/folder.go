package lab

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onWrite(createFolder)
	onWrite(destroyFolder)
	onWrite(unregisterFolder)
	onWrite(func(c *call, folder *mo.Folder, req *types.Rename_Task) (any, fault) {
		if c.isBuiltIn(folder) {
			return nil, &types.NotSupported{}
		}
		return nil, c.rename(folder, req.NewName)
	})
	onWrite(func(c *call, folder *mo.Folder, req *types.MoveIntoFolder_Task) (any, fault) {
		for _, r := range req.List {
			if f := c.moveIntoFolder(folder, r); f != nil {
				return nil, f
			}
		}
		return nil, nil
	})
}

func createFolder(c *call, parent *mo.Folder, req *types.CreateFolder) (any, fault) {
	if !c.isVCenter() {
		return nil, &types.NotSupported{}
	}
	name, f := c.freeName(req.Name, parent.ChildEntity)
	if f != nil {
		return nil, f
	}
	return c.addFolder(parent, name).Self, nil
}

func (l *Lab) addFolder(parent *mo.Folder, name string) *mo.Folder {
	folder := &mo.Folder{ChildType: slices.Clone(parent.ChildType)}
	kind := map[string]string{"VirtualMachine": "v", "ComputeResource": "h", "Datastore": "s", "Network": "n", "Datacenter": "d"}
	l.addEntity(folder, l.newRef("Folder", "group-"+kind[parent.ChildType[1]]), name, &parent.Self)
	return folder
}

// isBuiltIn reports whether a folder is the root, or one of a datacenter's four.
func (l *Lab) isBuiltIn(folder *mo.Folder) bool { return l.folder(folder.Parent) == nil }

// destroyFolder deletes everything below the folder from disk, and stops at the first refusal.
func destroyFolder(c *call, folder *mo.Folder, _ *types.Destroy_Task) (any, fault) {
	if c.isBuiltIn(folder) {
		return nil, &types.NotSupported{}
	}
	for _, child := range slices.Clone(folder.ChildEntity) {
		if _, f := c.do(&types.Destroy_Task{This: child}); f != nil {
			return nil, f
		}
	}
	c.removeEntity(folder)
	return nil, nil
}

// unregisterFolder is destroyFolder for a VM folder whose VMs keep their files.
func unregisterFolder(c *call, folder *mo.Folder, _ *types.UnregisterAndDestroy_Task) (any, fault) {
	if c.isBuiltIn(folder) || !slices.Contains(folder.ChildType, "VirtualMachine") {
		return nil, &types.NotSupported{}
	}
	for _, child := range slices.Clone(folder.ChildEntity) {
		var remove any = &types.UnregisterVM{This: child}
		switch child.Type {
		case "Folder":
			remove = &types.UnregisterAndDestroy_Task{This: child}
		case "VirtualApp":
			return nil, because(&types.NotSupported{}, "The lab has no rule for unregistering a vApp.")
		}
		if _, f := c.do(remove); f != nil {
			return nil, f
		}
	}
	c.removeEntity(folder)
	return nil, nil
}

func (l *Lab) moveIntoFolder(folder *mo.Folder, r ref) fault {
	e, ok := lookup[mo.Entity](l, r)
	if !ok {
		return notFound(r)
	}
	if !l.isVCenter() || !l.mayHold(folder, e) {
		return &types.NotSupported{}
	}
	if r == folder.Self || slices.Contains(l.ancestry(folder), e) {
		return because(&types.InvalidFolder{Target: folder.Self}, "A folder cannot move into itself.")
	}
	if _, f := l.freeName(e.Entity().Name, without(folder.ChildEntity, r)); f != nil {
		return f
	}
	if app, ok := e.(*mo.VirtualApp); ok {
		l.fileVApp(app, folder)
	} else {
		l.setParent(e, &folder.Self)
	}
	return nil
}

// mayHold refuses another kind of folder, another datacenter, and the members of a vApp.
func (l *Lab) mayHold(folder *mo.Folder, e mo.Entity) bool {
	if _, isDatacenter := e.(*mo.Datacenter); !isDatacenter && l.datacenterOf(e.Reference()) != l.datacenterOf(folder.Self) {
		return false
	}
	home := e.Entity().Parent
	if app, ok := e.(*mo.VirtualApp); ok {
		home = app.ParentFolder
	}
	current := l.folder(home)
	return current != nil && slices.Equal(current.ChildType, folder.ChildType)
}

// fileVApp lists a vApp in a folder, or in none. Its parent stays its pool.
func (l *Lab) fileVApp(app *mo.VirtualApp, folder *mo.Folder) {
	if old := l.folder(app.ParentFolder); old != nil {
		old.ChildEntity = without(old.ChildEntity, app.Self)
	}
	app.ParentFolder = nil
	if folder != nil {
		app.ParentFolder, folder.ChildEntity = new(folder.Self), append(folder.ChildEntity, app.Self)
	}
}
