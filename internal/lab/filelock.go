package lab

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

func fileLocked(f file) fault {
	return &types.FileLocked{FileFault: types.FileFault{File: f.String()}}
}

func (l *Lab) runningVMs() []*vm {
	var running []*vm
	for _, obj := range l.objects {
		if v, ok := obj.(*vm); ok && v.isRunning() {
			running = append(running, v)
		}
	}
	return running
}

// openFiles lists what a running VM holds open: its .vmx, its disks and its connected media.
func (l *Lab) openFiles(v *vm) []file {
	open := []file{v.vmx}
	inUse := v.devices().Select(func(d device) bool {
		state := d.GetVirtualDevice().Connectable
		return state == nil || state.Connected
	})
	for _, name := range backingFiles(inUse) {
		if f, bad := l.resolve(name); bad == nil {
			open = append(open, f, f.sibling("-flat.vmdk"), f.sibling("-sesparse.vmdk"))
		}
	}
	return open
}

// checkUnlocked refuses a file, or a directory with a file, that is open in a running VM other than except.
func (l *Lab) checkUnlocked(target file, except *vm) fault {
	for _, v := range l.runningVMs() {
		if v != except && slices.ContainsFunc(l.openFiles(v), target.holds) {
			return fileLocked(target)
		}
	}
	return nil
}

// checkReadable refuses a disk to which a running VM writes. The parents of that disk can be read.
func (l *Lab) checkReadable(target file) fault {
	if l.writerOf(target, nil) != nil {
		return fileLocked(target)
	}
	return nil
}

func (l *Lab) writerOf(target file, except *vm) *flatBacking {
	for _, v := range l.runningVMs() {
		for _, disk := range devicesOf[*types.VirtualDisk](v.devices()) {
			if v != except && backingOf(disk).FileName == target.String() {
				return backingOf(disk)
			}
		}
	}
	return nil
}

// checkDiskLock refuses to open a disk for v that another VM writes to, unless both share it.
func (l *Lab) checkDiskLock(v *vm, disk *types.VirtualDisk) fault {
	target := l.diskFile(disk)
	if other := l.writerOf(target, v); other != nil && (other.Sharing != multiWriter || backingOf(disk).Sharing != multiWriter) {
		return fileLocked(target)
	}
	return nil
}
