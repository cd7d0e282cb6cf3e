package lab

import (
	"cmp"
	"io/fs"
	"os"
	"path"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onWrite(makeDatastoreDirectory)
	onWrite(func(c *call, _ *mo.FileManager, req *types.DeleteDatastoreFile_Task) (any, fault) {
		target, f := c.resolveIn(req.Name, req.Datacenter)
		if f != nil {
			return nil, f
		}
		return nil, c.deleteFile(target)
	})
	onWrite(func(c *call, _ *mo.FileManager, req *types.CopyDatastoreFile_Task) (any, fault) {
		source, target, f := c.fileEnds(req)
		if f == nil {
			f = c.checkReadable(source)
		}
		if f != nil {
			return nil, f
		}
		return nil, copyTree(source, target)
	})
	onWrite(func(c *call, _ *mo.FileManager, req *types.MoveDatastoreFile_Task) (any, fault) {
		source, target, f := c.fileEnds((*types.CopyDatastoreFile_Task)(req))
		if f == nil {
			f = c.checkUnlocked(source, nil)
		}
		if f != nil {
			return nil, f
		}
		return nil, fileFault(target, os.Rename(source.local(), target.local()))
	})
}

func makeDatastoreDirectory(c *call, _ *mo.FileManager, req *types.MakeDirectory) (any, fault) {
	dir, f := c.resolveIn(req.Name, req.Datacenter)
	switch {
	case f != nil:
		return nil, f
	case dir.exists():
		return nil, fileFault(dir, fs.ErrExist)
	case dir.parent().path == "" && !isTrue(dir.ds.Capability.TopLevelDirectoryCreateSupported):
		return nil, because(&types.CannotCreateFile{FileFault: types.FileFault{File: dir.String()}}, "Cannot create %s.", dir)
	}
	if f := dir.ds.room(dir, 0); f != nil {
		return nil, f
	}
	if isTrue(req.CreateParentDirectories) {
		return nil, fileFault(dir, os.MkdirAll(dir.local(), 0o750))
	}
	return nil, fileFault(dir, os.Mkdir(dir.local(), 0o750))
}

// deleteFile is recursive, and takes a descriptor without its extent.
func (l *Lab) deleteFile(target file) fault {
	switch {
	case target.path == "":
		return because(&types.CannotDeleteFile{FileFault: types.FileFault{File: target.String()}}, "Cannot delete %s.", target)
	case !target.exists():
		return fileFault(target, fs.ErrNotExist)
	}
	if f := l.checkUnlocked(target, nil); f != nil {
		return f
	}
	_ = fs.WalkDir(os.DirFS(target.local()), ".", func(name string, _ fs.DirEntry, _ error) error {
		if path.Ext(name) == ".vmdk" {
			if d, f := l.openDisk(target.join(name)); f == nil {
				l.deleteDisk(d) // gives its room back
			}
		}
		return nil
	})
	return fileFault(target, os.RemoveAll(target.local()))
}

func (l *Lab) fileEnds(req *types.CopyDatastoreFile_Task) (source, target file, f fault) {
	source, badSource := l.resolveIn(req.SourceName, req.SourceDatacenter)
	target, badTarget := l.resolveIn(req.DestinationName, cmp.Or(req.DestinationDatacenter, req.SourceDatacenter))
	switch f = cmp.Or(badSource, badTarget); {
	case f != nil:
	case !source.exists():
		f = fileFault(source, fs.ErrNotExist)
	case source.holds(target):
		f = invalidArgument("destinationName")
	case target.exists() && !isTrue(req.Force):
		f = fileFault(target, fs.ErrExist)
	default:
		f = l.checkUnlocked(target, nil)
	}
	return source, target, f
}

func copyTree(source, target file) fault {
	entries, err := os.ReadDir(source.local())
	if err != nil {
		if f := target.ds.room(target, source.size()); f != nil {
			return f
		}
		_ = os.Remove(target.local())
		return fileFault(target, copyData(source, target))
	}
	if err := os.Mkdir(target.local(), 0o750); err != nil && !target.exists() {
		return fileFault(target, err)
	}
	for _, entry := range entries {
		if f := copyTree(source.join(entry.Name()), target.join(entry.Name())); f != nil {
			return f
		}
	}
	return nil
}
