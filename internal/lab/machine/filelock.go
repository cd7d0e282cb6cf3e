package machine

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

func fileLocked(f storage.File) vim.Fault {
	return &types.FileLocked{FileFault: types.FileFault{File: f.String()}}
}

func runningVMs(l *kernel.Lab) []*VM {
	var running []*VM
	for _, obj := range l.Objects {
		if v, ok := obj.(*VM); ok && v.IsRunning() {
			running = append(running, v)
		}
	}
	return running
}

// openFiles lists what a running VM holds open: its .vmx, its disks and its connected media.
func openFiles(l *kernel.Lab, v *VM) []storage.File {
	open := []storage.File{v.VMX}
	inUse := v.Devices().Select(func(d Device) bool {
		state := d.GetVirtualDevice().Connectable
		return state == nil || state.Connected
	})
	for _, name := range BackingFiles(inUse) {
		if f, bad := storage.Resolve(l, name); bad == nil {
			open = append(open, f, f.Sibling("-flat.vmdk"), f.Sibling("-sesparse.vmdk"))
		}
	}
	return open
}

// CheckUnlocked refuses a file, or a directory with a file, that is open in a running VM other than except.
func CheckUnlocked(l *kernel.Lab, target storage.File, except *VM) vim.Fault {
	for _, v := range runningVMs(l) {
		if v != except && slices.ContainsFunc(openFiles(l, v), target.Holds) {
			return fileLocked(target)
		}
	}
	return nil
}

// CheckReadable refuses a disk to which a running VM writes. The parents of that disk can be read.
func CheckReadable(l *kernel.Lab, target storage.File) vim.Fault {
	if writerOf(l, target, nil) != nil {
		return fileLocked(target)
	}
	return nil
}

func writerOf(l *kernel.Lab, target storage.File, except *VM) *FlatBacking {
	for _, v := range runningVMs(l) {
		for _, disk := range DevicesOf[*types.VirtualDisk](v.Devices()) {
			if v != except && BackingOf(disk).FileName == target.String() {
				return BackingOf(disk)
			}
		}
	}
	return nil
}

// CheckDiskLock refuses to open a disk for v that another VM writes to, unless both share it.
func CheckDiskLock(l *kernel.Lab, v *VM, disk *types.VirtualDisk) vim.Fault {
	target := DiskFile(l, disk)
	if other := writerOf(l, target, v); other != nil && (other.Sharing != MultiWriter ||
		BackingOf(disk).Sharing != MultiWriter) {
		return fileLocked(target)
	}
	return nil
}

// HasChildren reports whether a VM has a delta on top of the disk.
func HasChildren(l *kernel.Lab, d *storage.Disk) bool {
	for _, r := range d.Datastore.Vm {
		for _, disk := range kernel.Get[*VM](l, r).EveryDisk() {
			if slices.Contains(BackingFiles([]Device{disk})[1:], d.String()) {
				return true
			}
		}
	}
	return false
}

// IsDiskUsed reports whether a VM other than except needs the disk, now or in a snapshot.
func IsDiskUsed(l *kernel.Lab, f storage.File, except *VM) bool {
	return slices.ContainsFunc(f.Datastore.Vm, func(r vim.Ref) bool {
		v := kernel.Get[*VM](l, r)
		return v != except && slices.Contains(v.DiskFiles(), f.String())
	})
}

// IsLockedOnHost reports whether a running VM keeps a program from a file. Only data is locked:
// nothing stops an edit of the VM's .vmx or of a disk's descriptor.
func IsLockedOnHost(l *kernel.Lab, f storage.File, writing bool) bool {
	for _, extent := range []string{"-flat.vmdk", "-sesparse.vmdk"} {
		if stem, ok := strings.CutSuffix(f.Path, extent); ok && !writing {
			return CheckReadable(l, storage.File{Datastore: f.Datastore, Path: stem + ".vmdk"}) != nil
		} else if ok {
			return CheckUnlocked(l, f, nil) != nil
		}
	}
	return writing && strings.EqualFold(filepath.Ext(f.Path), ".iso") && CheckUnlocked(l, f, nil) != nil
}

// IsParentDisk reports whether a disk that a VM now has rests on this one.
func IsParentDisk(l *kernel.Lab, name storage.File) bool {
	return slices.ContainsFunc(name.Datastore.Vm, func(r vim.Ref) bool {
		return slices.ContainsFunc(DevicesOf[*types.VirtualDisk](kernel.Get[*VM](l, r).Devices()), func(
			disk *types.VirtualDisk,
		) bool {
			return slices.Contains(BackingFiles([]Device{disk})[1:], name.String())
		})
	})
}
