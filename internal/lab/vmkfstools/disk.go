package vmkfstools

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hosted"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

func (j diskJob) create() vim.Fault {
	bytes, f := j.size()
	if f == nil {
		_, f = storage.CreateDisk(j.Lab, j.target, bytes, j.newFormat())
	}
	return j.done("Create", f)
}

func (j diskJob) clone() vim.Fault {
	source, f := j.locate(j.value)
	if f != nil {
		return f
	}
	j.Printf("Destination disk format: VMFS %s\nCloning disk '%s'...\n",
		map[string]string{
			storage.ThinFormat: "thin-provisioned", storage.LazyFormat: "zeroedthick",
			storage.EagerFormat: "eagerzeroedthick",
		}[j.newFormat()], j.value)
	if f := machine.CheckReadable(j.Lab, source); f != nil {
		return f
	}
	in, err := os.Open(source.Local())
	if err != nil {
		return storage.FileFault(source, err)
	}
	defer in.Close()
	stream, err := openHosted(in)
	switch {
	case errors.Is(err, hosted.ErrNotADisk):
		_, f = storage.CopyDisk(j.Lab, source, j.target, j.newFormat())
	case err != nil:
		f = unreadableDisk(source, err)
	default:
		f = j.expand(source, stream)
	}
	return j.done("Clone", f)
}

// hostedDisk is a disk in one of the formats that only vmkfstools -i reads.
type hostedDisk interface {
	Size() int64
	Expand(flat io.WriterAt) error
}

func openHosted(file *os.File) (hostedDisk, error) {
	if stream, err := hosted.Open(file); !errors.Is(err, hosted.ErrNotADisk) {
		return stream, err
	}
	return hosted.OpenSparse(file)
}

func (j diskJob) expand(source storage.File, stream hostedDisk) vim.Fault {
	d, f := storage.CreateDisk(j.Lab, j.target, stream.Size(), j.newFormat())
	if f != nil {
		return f
	}
	flat, err := os.OpenFile(d.Extent.Local(), os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(stream.Expand(flat), flat.Close())
	}
	if err != nil {
		storage.DeleteDisk(j.Lab, d)
		return unreadableDisk(source, err)
	}
	return nil
}

func unreadableDisk(source storage.File, err error) vim.Fault {
	return vim.Because(&types.FileFault{File: source.String()}, "%s", vim.UpperFirst(err.Error()))
}

// onIdleDisk changes a disk that no running VM has open. The host does not protect the parent of a
// child that is off, so changing one succeeds and is a violation.
func (j diskJob) onIdleDisk(name storage.File, activity string, change func(d *storage.Disk) vim.Fault) vim.Fault {
	d, f := storage.OpenDisk(j.Lab, name)
	f = cmp.Or(f, machine.CheckUnlocked(j.Lab, name, nil))
	if f != nil {
		return f
	}
	before := d.Bytes
	if f := change(d); f != nil {
		return f
	}
	if (d.Bytes != before || !name.Exists()) && machine.IsParentDisk(j.Lab, name) {
		j.Violate("vmkfstools changed %s, on which a snapshot or linked clone rests", name)
	}
	return j.done(activity, nil)
}

func (j diskJob) extend() vim.Fault {
	bytes, f := j.size()
	if f != nil {
		return f
	}
	return j.onIdleDisk(j.target, "Grow", func(d *storage.Disk) vim.Fault {
		format := d.GrownFormat()
		switch {
		case bytes <= d.Bytes || d.ParentFile != nil || j.format != "" && j.format != storage.EagerFormat:
			return vim.InvalidArgument("size")
		case j.format == storage.EagerFormat && d.Format == storage.EagerFormat:
			format = storage.EagerFormat // only the new part is zeroed, so no other disk becomes eager
		}
		return storage.ReshapeDisk(j.Lab, d, bytes, format)
	})
}

func (j diskJob) convert(activity, to string, from ...string) vim.Fault {
	return j.onIdleDisk(j.target, activity, func(d *storage.Disk) vim.Fault {
		if !slices.Contains(from, d.Format) || d.ParentFile != nil {
			return vim.Because(&types.NotSupported{}, "The specified feature is not supported by this disk's format")
		}
		return storage.ReshapeDisk(j.Lab, d, d.Bytes, to)
	})
}

func (j diskJob) inflate() vim.Fault {
	return j.convert("Inflate", storage.EagerFormat, storage.ThinFormat)
}

func (j diskJob) eagerZero() vim.Fault {
	return j.convert("Eagerly zeroing", storage.EagerFormat, storage.LazyFormat, storage.EagerFormat)
}

func (j diskJob) punchZeros() vim.Fault {
	return j.convert("Hole Punching", storage.ThinFormat, storage.ThinFormat, storage.LazyFormat, storage.EagerFormat)
}

func (j diskJob) wipe() vim.Fault {
	return j.onIdleDisk(j.target, "Zeroing", func(d *storage.Disk) vim.Fault {
		j.Violate("vmkfstools -w wiped %s", d.File)
		return cmp.Or(storage.FileFault(d.File, os.Truncate(d.Extent.Local(), 0)),
			storage.ReshapeDisk(j.Lab, d, d.Bytes, storage.EagerFormat))
	})
}

func (j diskJob) delete() vim.Fault {
	return j.onIdleDisk(j.target, "", func(d *storage.Disk) vim.Fault { storage.DeleteDisk(j.Lab, d); return nil })
}

func (j diskJob) rename() vim.Fault {
	source, f := j.locate(j.value)
	if f != nil {
		return f
	}
	return j.onIdleDisk(source, "", func(d *storage.Disk) vim.Fault {
		extent := j.target.Sibling(d.Extent.Path[strings.LastIndex(d.Extent.Path, "-"):])
		switch {
		case j.target.Datastore != source.Datastore || filepath.Ext(j.target.Path) != ".vmdk":
			return vim.InvalidArgument("target")
		case j.target.Exists() || extent.Exists():
			return storage.FileFault(j.target, fs.ErrExist)
		}
		if err := os.Rename(d.Extent.Local(), extent.Local()); err != nil {
			return storage.FileFault(extent, err)
		}
		d.File, d.Extent = j.target, extent
		return cmp.Or(storage.SaveDisk(j.Lab, d), storage.FileFault(source, os.Remove(source.Local())))
	})
}

func (j diskJob) printMap() vim.Fault {
	d, f := storage.OpenDisk(j.Lab, j.target)
	f = cmp.Or(f, machine.CheckReadable(j.Lab, j.target))
	if f != nil {
		return f
	}
	volume := "LVID:" + d.Datastore.UUID + "/" + d.Datastore.UUID + "/1:"
	blocks := map[string]string{
		storage.ThinFormat: "NOMP -- :", storage.LazyFormat: "VMFS Z- " + volume,
		storage.EagerFormat: "VMFS -- " + volume,
	}[d.Format]
	j.Printf("Mapping for file %s (%d bytes in size):\n[%12d:%12[2]d] --> [%[4]s(%12[3]d -->%12[2]d)]\n", d.OnHost(),
		d.Bytes, 0, blocks)
	return nil
}

// printLock describes any file, locked or not. Given a descriptor, it tells nothing of the disk.
func (j diskJob) printLock() vim.Fault {
	if !j.target.Exists() {
		return &types.FileNotFound{}
	}
	if j.target.Datastore.Summary.Type != "VMFS" {
		return vim.Because(&types.NotSupported{}, "Inappropriate ioctl for device")
	}
	var mode, blocks, toZero int64
	if machine.IsLockedOnHost(j.Lab, j.target, false) {
		mode = 1
	} else if machine.IsLockedOnHost(j.Lab, j.target, true) {
		mode = 2
	}
	if d, f := storage.OpenDisk(j.Lab, storage.File{
		Datastore: j.target.Datastore, Path: strings.TrimSuffix(j.target.Path, "-flat.vmdk") + ".vmdk",
	}); f == nil {
		blocks = d.Reserved() >> 20
		if d.Format == storage.LazyFormat {
			toZero = blocks
		}
	}
	j.Printf("Lock [type 10c00001 offset 100663296 v 31, hb offset 3145728\ngen 12, mode %d, owner "+
		"00000000-00000000-0000-000000000000 mtime 4410\n"+
		"num 0 gblnum 0 gblgen 0 gblbrk 0]\nAddr <4, 20, 7>, gen 9, links 1, type reg, flags 0, uid 0, gid "+
		"0, mode 600\n"+
		"len %d, nb %d tbz %d, cow 0, newSinceEpoch %[3]d, zla 3, bs 1048576\n", mode, j.target.Size(), blocks, toZero)
	return nil
}
