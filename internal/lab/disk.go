package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

type flatBacking = types.VirtualDiskFlatVer2BackingInfo

const multiWriter = string(types.VirtualDiskSharingSharingMultiWriter)

func backingOf(disk *types.VirtualDisk) *flatBacking { return disk.Backing.(*flatBacking) }

func formatOf(backing *flatBacking) string {
	switch {
	case isTrue(backing.ThinProvisioned):
		return thinFormat
	case isTrue(backing.EagerlyScrub):
		return eagerFormat
	}
	return lazyFormat
}

// diskFile is the file behind a disk that a VM holds.
func (l *Lab) diskFile(disk *types.VirtualDisk) file {
	f, _ := l.resolve(backingOf(disk).FileName)
	return f
}

// loadDisk points a device at a file, and takes size, format and parents from there. The device
// keeps its mode and sharing, or gets the defaults.
func (l *Lab) loadDisk(disk *types.VirtualDisk, top file) fault {
	chain, f := l.openChain(top)
	if f != nil {
		return f
	}
	old, ok := disk.Backing.(*flatBacking)
	if !ok {
		old = &flatBacking{}
	}
	var backing *flatBacking
	format := chain[len(chain)-1].format
	for _, d := range slices.Backward(chain) {
		backing = &flatBacking{
			DiskMode: cmp.Or(old.DiskMode, "persistent"), Sharing: cmp.Or(old.Sharing, "sharingNone"), Parent: backing,
			Split: new(false), WriteThrough: new(false), DigestEnabled: new(false), ThinProvisioned: new(format == thinFormat),
			Uuid: apiDiskUUID(d.uuid), ContentId: d.contentID,
		}
		backing.FileName, backing.Datastore = d.String(), new(d.ds.Self)
		if format == eagerFormat { // a lazy disk leaves the flag unset
			backing.EagerlyScrub = new(true)
		}
		if d.parent != nil {
			backing.DeltaDiskFormat = "seSparseFormat"
		}
	}
	disk.Backing, disk.CapacityInBytes, disk.CapacityInKB = backing, chain[0].bytes, chain[0].bytes>>10
	completeIOAllocation(disk, nil)
	return nil
}

func apiDiskUUID(spaced string) string {
	s := strings.NewReplacer(" ", "", "-", "").Replace(spaced)
	if len(s) != 32 {
		return ""
	}
	return s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:]
}

func completeIOAllocation(disk *types.VirtualDisk, old *types.StorageIOAllocationInfo) {
	allocation := &types.StorageIOAllocationInfo{Limit: new(int64(-1)), Reservation: new(int32(0)), Shares: &types.SharesInfo{Level: types.SharesLevelNormal}}
	overlay(allocation, old)
	overlay(allocation, disk.StorageIOAllocation)
	presetShares(allocation.Shares, 1000)
	disk.StorageIOAllocation, disk.Shares = allocation, new(*allocation.Shares)
}

func checkDisk(disk *types.VirtualDisk) fault {
	backing, ok := disk.Backing.(*flatBacking)
	switch {
	case !ok:
		return because(&types.InvalidDeviceBacking{}, "A disk needs a flat backing.")
	case !isOneOf[types.VirtualDiskMode](backing.DiskMode):
		return badDevice("'%s' is not a disk mode.", backing.DiskMode)
	case backing.Sharing != "" && !isOneOf[types.VirtualDiskSharing](backing.Sharing):
		return badDevice("'%s' is not a kind of sharing.", backing.Sharing)
	}
	return nil
}

// requestedBytes is the size that a spec asks for. The newer field wins.
func requestedBytes(disk *types.VirtualDisk) int64 {
	return cmp.Or(disk.CapacityInBytes, disk.CapacityInKB<<10)
}

func (e *edit) addDisk(disk *types.VirtualDisk, operation types.VirtualDeviceConfigSpecFileOperation) fault {
	if f := checkDisk(disk); f != nil {
		return f
	}
	switch operation {
	case "":
		return e.attachDisk(disk)
	case types.VirtualDeviceConfigSpecFileOperationCreate:
		return e.createDiskFor(disk)
	}
	e.violate("a new disk of %s came with the file operation %q", e.config.Name, operation)
	return badOperation("A new disk cannot have the file operation '%s'.", operation)
}

func (e *edit) attachDisk(disk *types.VirtualDisk) fault {
	target, f := e.resolve(backingOf(disk).FileName)
	if f != nil {
		return f
	}
	if slices.Contains(backingFiles(e.devices()), target.String()) {
		return badDevice("%s is attached already.", target)
	}
	if f := cmp.Or(reachable(e.host, target.ds), e.loadDisk(disk, target)); f != nil || !e.isLive() {
		return f
	}
	return e.checkDiskLock(e.vm, disk)
}

func (e *edit) createDiskFor(disk *types.VirtualDisk) fault {
	backing := backingOf(disk)
	if backing.Parent == nil && (disk.CapacityInKB <= 0 || requestedBytes(disk) < 1<<20) {
		return badDevice("A new disk needs a capacityInKB of 1 MB or more.")
	}
	target, f := e.newDiskFile(backing)
	if f != nil {
		return f
	}
	var made *vmdk
	if backing.Parent == nil {
		made, f = e.createDisk(target, requestedBytes(disk), formatOf(backing))
	} else if parent, bad := e.resolve(backing.Parent.FileName); bad != nil {
		return bad
	} else {
		made, f = e.deltaOf(parent, target)
	}
	return e.adopt(disk, made, f)
}

func (l *Lab) deltaOf(parent, target file) (*vmdk, fault) {
	base, f := l.openDisk(parent)
	if f != nil {
		return nil, f
	}
	return l.createDelta(target, base)
}

// adopt backs a device with a disk that the edit has just made, unless that failed with f.
func (e *edit) adopt(disk *types.VirtualDisk, made *vmdk, f fault) fault {
	if f != nil {
		return f
	}
	e.undo = append(e.undo, func() { e.deleteDisk(made) })
	return e.loadDisk(disk, made.file)
}

// newDiskFile reads the file name of a new disk, which may be empty or name only a datastore.
// The backing's datastore reference is ignored on input.
func (e *edit) newDiskFile(backing *flatBacking) (file, fault) {
	if backing.FileName == "" {
		return e.freeDiskFile(e.vmx.ds)
	}
	target, f := e.resolve(backing.FileName)
	if f != nil {
		return file{}, f
	}
	if target.path == "" {
		return e.freeDiskFile(target.ds)
	}
	return target, reachable(e.host, target.ds)
}

// freeDiskFile names a new disk after the VM, in the VM's directory on a datastore.
func (e *edit) freeDiskFile(ds *datastore) (file, fault) {
	first := file{ds, e.vmx.path}
	target := first.sibling(".vmdk")
	for n := 1; target.exists() || target.sibling("-flat.vmdk").exists(); n++ {
		target = first.sibling(fmt.Sprintf("_%d.vmdk", n))
	}
	return target, e.makeDirectory(target.parent())
}

func (e *edit) editDisk(disk, old *types.VirtualDisk, operation types.VirtualDeviceConfigSpecFileOperation) fault {
	if operation != "" {
		e.violate("an edit of %s came with the file operation %q", backingOf(old).FileName, operation)
		return badOperation("An edit of a disk cannot have a file operation.")
	}
	if f := checkDisk(disk); f != nil {
		return f
	}
	sent, kept := backingOf(disk), clone(backingOf(old))
	if named, _ := e.resolve(sent.FileName); named != e.diskFile(old) {
		return badOperation("An edit cannot point a disk at '%s'.", sent.FileName)
	}
	sharing := cmp.Or(sent.Sharing, kept.Sharing)
	if sent.DiskMode != kept.DiskMode || sharing != kept.Sharing {
		if e.isLive() || e.vm != nil && len(e.vm.snapshots) > 0 && sent.DiskMode != kept.DiskMode {
			return badOperation("A disk's mode and sharing change only while the VM is off, and its mode only without snapshots.")
		}
	}
	kept.DiskMode, kept.Sharing = sent.DiskMode, sharing
	disk.Backing = kept // the format flags of an edit convert nothing
	completeIOAllocation(disk, old.StorageIOAllocation)
	if disk.CapacityInKB == 0 {
		return badOperation("capacityInKB is 0.")
	}
	if disk.CapacityInBytes == old.CapacityInBytes { // a client that changed only the older field
		disk.CapacityInBytes = 0
	}
	bytes := requestedBytes(disk)
	disk.CapacityInBytes, disk.CapacityInKB = old.CapacityInBytes, old.CapacityInKB
	if bytes>>10 == old.CapacityInKB {
		return nil
	}
	return e.growDisk(disk, bytes)
}

func (e *edit) growDisk(disk *types.VirtualDisk, bytes int64) fault {
	backing := backingOf(disk)
	d, f := e.openDisk(e.diskFile(disk))
	switch {
	case f != nil:
		return f
	case bytes < d.bytes:
		return badOperation("A disk cannot shrink.")
	case backing.Parent != nil:
		return badOperation("A disk with a parent cannot grow.")
	case e.isLive() && (e.isOnIDE(disk) || backing.Sharing == multiWriter):
		return badOperation("An IDE or shared disk cannot grow while the VM runs.")
	}
	before := *d
	if f := e.checkUnlocked(d.file, e.vm); f != nil {
		return f
	}
	if f := e.reshapeDisk(d, bytes, d.grownFormat()); f != nil {
		return f
	}
	e.undo = append(e.undo, func() { _ = e.reshapeDisk(d, before.bytes, before.format) })
	return e.loadDisk(disk, d.file)
}

func (e *edit) releaseDisk(disk *types.VirtualDisk, operation types.VirtualDeviceConfigSpecFileOperation) fault {
	if operation == "" {
		return nil
	}
	if operation != types.VirtualDeviceConfigSpecFileOperationDestroy {
		return badOperation("A removed disk cannot have the file operation '%s'.", operation)
	}
	if f := e.checkUnlocked(e.diskFile(disk), e.vm); f != nil {
		return f
	}
	if d, f := e.openDisk(e.diskFile(disk)); f == nil {
		e.commit = append(e.commit, func() { e.deleteDisk(d) })
	}
	return nil
}
