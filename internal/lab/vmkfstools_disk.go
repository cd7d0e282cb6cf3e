package lab

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hosted"
)

func (j diskJob) create() fault {
	bytes, f := j.size()
	if f == nil {
		_, f = j.createDisk(j.target, bytes, j.newFormat())
	}
	return j.done("Create", f)
}

func (j diskJob) clone() fault {
	source, f := j.locate(j.value)
	if f != nil {
		return f
	}
	j.printf("Destination disk format: VMFS %s\nCloning disk '%s'...\n",
		map[string]string{thinFormat: "thin-provisioned", lazyFormat: "zeroedthick", eagerFormat: "eagerzeroedthick"}[j.newFormat()], j.value)
	if f := j.checkReadable(source); f != nil {
		return f
	}
	in, err := os.Open(source.local())
	if err != nil {
		return fileFault(source, err)
	}
	defer in.Close()
	stream, err := hosted.Open(in)
	switch {
	case errors.Is(err, hosted.ErrNotADisk):
		_, f = j.copyDisk(source, j.target, j.newFormat())
	case err != nil:
		f = unreadableDisk(source, err)
	default:
		f = j.expand(source, stream)
	}
	return j.done("Clone", f)
}

func (j diskJob) expand(source file, stream *hosted.Disk) fault {
	d, f := j.createDisk(j.target, stream.Size(), j.newFormat())
	if f != nil {
		return f
	}
	flat, err := os.OpenFile(d.extent.local(), os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(stream.Expand(flat), flat.Close())
	}
	if err != nil {
		j.deleteDisk(d)
		return unreadableDisk(source, err)
	}
	return nil
}

func unreadableDisk(source file, err error) fault {
	return because(&types.FileFault{File: source.String()}, "%s", upperFirst(err.Error()))
}

// onIdleDisk changes a disk that no running VM has open. The host does not protect the parent of a
// child that is off, so changing one succeeds and is a violation.
func (j diskJob) onIdleDisk(name file, activity string, change func(d *vmdk) fault) fault {
	d, f := j.openDisk(name)
	if f = cmp.Or(f, j.checkUnlocked(name, nil)); f != nil {
		return f
	}
	before := d.bytes
	if f := change(d); f != nil {
		return f
	}
	if (d.bytes != before || !name.exists()) && j.isParentDisk(name) {
		j.violate("vmkfstools changed %s, on which a snapshot or linked clone rests", name)
	}
	return j.done(activity, nil)
}

func (l *Lab) isParentDisk(name file) bool {
	return slices.ContainsFunc(name.ds.Vm, func(r ref) bool {
		return slices.ContainsFunc(devicesOf[*types.VirtualDisk](get[*vm](l, r).devices()), func(disk *types.VirtualDisk) bool {
			return slices.Contains(backingFiles([]device{disk})[1:], name.String())
		})
	})
}

func (j diskJob) extend() fault {
	bytes, f := j.size()
	if f != nil {
		return f
	}
	return j.onIdleDisk(j.target, "Grow", func(d *vmdk) fault {
		format := d.grownFormat()
		switch {
		case bytes <= d.bytes || d.parent != nil || j.format != "" && j.format != eagerFormat:
			return invalidArgument("size")
		case j.format == eagerFormat && d.format == eagerFormat:
			format = eagerFormat // only the new part is zeroed, so no other disk becomes eager
		}
		return j.reshapeDisk(d, bytes, format)
	})
}

func (j diskJob) convert(activity, to string, from ...string) fault {
	return j.onIdleDisk(j.target, activity, func(d *vmdk) fault {
		if !slices.Contains(from, d.format) || d.parent != nil {
			return because(&types.NotSupported{}, "The specified feature is not supported by this disk's format")
		}
		return j.reshapeDisk(d, d.bytes, to)
	})
}

func (j diskJob) inflate() fault { return j.convert("Inflate", eagerFormat, thinFormat) }

func (j diskJob) eagerZero() fault {
	return j.convert("Eagerly zeroing", eagerFormat, lazyFormat, eagerFormat)
}

func (j diskJob) punchZeros() fault {
	return j.convert("Hole Punching", thinFormat, thinFormat, lazyFormat, eagerFormat)
}

func (j diskJob) wipe() fault {
	return j.onIdleDisk(j.target, "Zeroing", func(d *vmdk) fault {
		j.violate("vmkfstools -w wiped %s", d.file)
		return cmp.Or(fileFault(d.file, os.Truncate(d.extent.local(), 0)), j.reshapeDisk(d, d.bytes, eagerFormat))
	})
}

func (j diskJob) delete() fault {
	return j.onIdleDisk(j.target, "", func(d *vmdk) fault { j.deleteDisk(d); return nil })
}

func (j diskJob) rename() fault {
	source, f := j.locate(j.value)
	if f != nil {
		return f
	}
	return j.onIdleDisk(source, "", func(d *vmdk) fault {
		extent := j.target.sibling(d.extent.path[strings.LastIndex(d.extent.path, "-"):])
		switch {
		case j.target.ds != source.ds || filepath.Ext(j.target.path) != ".vmdk":
			return invalidArgument("target")
		case j.target.exists() || extent.exists():
			return fileFault(j.target, fs.ErrExist)
		}
		if err := os.Rename(d.extent.local(), extent.local()); err != nil {
			return fileFault(extent, err)
		}
		d.file, d.extent = j.target, extent
		return cmp.Or(j.saveDisk(d), fileFault(source, os.Remove(source.local())))
	})
}

func (j diskJob) printMap() fault {
	d, f := j.openDisk(j.target)
	if f = cmp.Or(f, j.checkReadable(j.target)); f != nil {
		return f
	}
	volume := "LVID:" + d.ds.uuid + "/" + d.ds.uuid + "/1:"
	blocks := map[string]string{thinFormat: "NOMP -- :", lazyFormat: "VMFS Z- " + volume, eagerFormat: "VMFS -- " + volume}[d.format]
	j.printf("Mapping for file %s (%d bytes in size):\n[%12d:%12[2]d] --> [%[4]s(%12[3]d -->%12[2]d)]\n", d.onHost(), d.bytes, 0, blocks)
	return nil
}

// printLock describes any file, locked or not. Given a descriptor, it tells nothing of the disk.
func (j diskJob) printLock() fault {
	if !j.target.exists() {
		return &types.FileNotFound{}
	}
	if j.target.ds.Summary.Type != "VMFS" {
		return because(&types.NotSupported{}, "Inappropriate ioctl for device")
	}
	var mode, blocks, toZero int64
	if j.isLockedOnHost(j.target, false) {
		mode = 1
	} else if j.isLockedOnHost(j.target, true) {
		mode = 2
	}
	if d, f := j.openDisk(file{j.target.ds, strings.TrimSuffix(j.target.path, "-flat.vmdk") + ".vmdk"}); f == nil {
		if blocks = d.reserved() >> 20; d.format == lazyFormat {
			toZero = blocks
		}
	}
	j.printf("Lock [type 10c00001 offset 100663296 v 31, hb offset 3145728\ngen 12, mode %d, owner 00000000-00000000-0000-000000000000 mtime 4410\n"+
		"num 0 gblnum 0 gblgen 0 gblbrk 0]\nAddr <4, 20, 7>, gen 9, links 1, type reg, flags 0, uid 0, gid 0, mode 600\n"+
		"len %d, nb %d tbz %d, cow 0, newSinceEpoch %[3]d, zla 3, bs 1048576\n", mode, j.target.size(), blocks, toZero)
	return nil
}
