package lab

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// queryVirtualDiskInfo_Task is unpublished, and alone tells a detached disk's format.
type queryVirtualDiskInfo_Task struct {
	This           ref    `xml:"_this"`
	Name           string `xml:"name"`
	Datacenter     *ref   `xml:"datacenter"`
	IncludeParents bool   `xml:"includeParents"`
}

// ArrayOfVirtualDiskInfo is the result of QueryVirtualDiskInfo_Task. Its name goes on the wire.
type ArrayOfVirtualDiskInfo struct {
	Disks []virtualDiskInfo `xml:"VirtualDiskInfo"`
}

type virtualDiskInfo struct {
	Name     string `xml:"unit>name"`
	DiskType string `xml:"diskType"`
	Parent   string `xml:"parent,omitempty"`
}

type diskManager = mo.VirtualDiskManager

func init() {
	onWrite(createVirtualDisk)
	onWrite(copyVirtualDisk)
	onWrite(moveVirtualDisk)
	onWrite(extendVirtualDisk)
	onRead(queryVirtualDiskInfo)
	onWrite(func(c *call, _ *diskManager, req *types.DeleteVirtualDisk_Task) (any, fault) {
		return c.withClosedDisk(req.Name, req.Datacenter, func(d *vmdk) fault { c.deleteDisk(d); return nil })
	})
	onWrite(func(c *call, _ *diskManager, req *types.InflateVirtualDisk_Task) (any, fault) {
		return c.withClosedDisk(req.Name, req.Datacenter, func(d *vmdk) fault { return c.zeroDisk(d, thinFormat) })
	})
	onWrite(func(c *call, _ *diskManager, req *types.EagerZeroVirtualDisk_Task) (any, fault) {
		return c.withClosedDisk(req.Name, req.Datacenter, func(d *vmdk) fault { return c.zeroDisk(d, lazyFormat) })
	})
	onWrite(func(c *call, _ *diskManager, req *types.ZeroFillVirtualDisk_Task) (any, fault) {
		c.violate("ZeroFillVirtualDisk_Task would have wiped %s", req.Name)
		return nil, &types.NotSupported{}
	})
	onWrite(func(c *call, _ *diskManager, req *types.SetVirtualDiskUuid) (any, fault) {
		if apiDiskUUID(req.Uuid) == "" {
			return nil, invalidArgument("uuid")
		}
		return c.withClosedDisk(req.Name, req.Datacenter, func(d *vmdk) fault { d.uuid = req.Uuid; return c.saveDisk(d) })
	})
	onRead(func(c *call, _ *diskManager, req *types.QueryVirtualDiskUuid) (any, fault) {
		d, f := c.diskIn(req.Name, req.Datacenter)
		if f != nil {
			return nil, f
		}
		return d.uuid, nil
	})
}

// resolveIn reads a datastore path, for which vCenter needs the datacenter.
func (l *Lab) resolveIn(name string, dc *ref) (file, fault) {
	f, bad := l.resolve(name)
	switch {
	case bad != nil || !l.isVCenter():
		return f, bad
	case dc == nil:
		return file{}, invalidArgument("datacenter")
	case l.datacenterOf(f.ds.Self).Self != *dc:
		return file{}, because(&types.InvalidDatastore{Name: f.ds.Name}, "Invalid datastore '%s'.", f.ds.Name)
	}
	return f, nil
}

func (l *Lab) diskIn(name string, dc *ref) (*vmdk, fault) {
	target, f := l.resolveIn(name, dc)
	if f != nil {
		return nil, f
	}
	return l.openDisk(target)
}

// withClosedDisk changes a disk that no running VM has open. A VM that has the disk attached shows
// the change only after a reload or at power-on.
func (l *Lab) withClosedDisk(name string, dc *ref, change func(*vmdk) fault) (any, fault) {
	d, f := l.diskIn(name, dc)
	if f == nil {
		f = l.checkUnlocked(d.file, nil)
	}
	if f != nil {
		return nil, f
	}
	return nil, change(d)
}

// zeroDisk makes a disk eager-zeroed, if it has the format that the caller converts from.
func (l *Lab) zeroDisk(d *vmdk, from string) fault {
	switch {
	case d.format == eagerFormat:
		return nil
	case d.ds.Summary.Type != "VMFS":
		return because(&types.NotSupported{}, "Datastore '%s' holds only thin disks.", d.ds.Name)
	case d.format != from || d.parent != nil || l.hasChildren(d):
		return because(&types.InvalidDiskFormat{}, "The operation needs a %s disk without snapshots.", from)
	}
	return l.reshapeDisk(d, d.bytes, eagerFormat)
}

// hasChildren reports whether a VM has a delta on top of the disk.
func (l *Lab) hasChildren(d *vmdk) bool {
	for _, r := range d.ds.Vm {
		for _, disk := range get[*vm](l, r).everyDisk() {
			if slices.Contains(backingFiles([]device{disk})[1:], d.String()) {
				return true
			}
		}
	}
	return false
}

func specFormat(spec *types.VirtualDiskSpec) (string, fault) {
	if !isOneOf[types.VirtualDiskAdapterType](spec.AdapterType) {
		return "", invalidArgument("spec.adapterType")
	}
	switch spec.DiskType {
	case thinFormat, lazyFormat, eagerFormat:
		return spec.DiskType, nil
	case "thick":
		return lazyFormat, nil
	}
	return "", invalidArgument("spec.diskType")
}

func createVirtualDisk(c *call, _ *diskManager, req *types.CreateVirtualDisk_Task) (any, fault) {
	spec, ok := req.Spec.(*types.FileBackedVirtualDiskSpec)
	if !ok || spec.CapacityKb < 1<<10 {
		return nil, invalidArgument("spec.capacityKb")
	}
	format, badSpec := specFormat(&spec.VirtualDiskSpec)
	target, f := c.resolveIn(req.Name, req.Datacenter)
	if f = cmp.Or(f, badSpec); f != nil {
		return nil, f
	}
	if _, f := c.createDisk(target, spec.CapacityKb<<10, format); f != nil {
		return nil, f
	}
	return target.String(), nil
}

func (l *Lab) diskEnds(source string, sourceDC *ref, target string, targetDC *ref) (*vmdk, file, fault) {
	d, badSource := l.diskIn(source, sourceDC)
	to, badTarget := l.resolveIn(target, cmp.Or(targetDC, sourceDC))
	return d, to, cmp.Or(badSource, badTarget)
}

// copyVirtualDisk ignores force, and without a spec gives a lazy-zeroed disk.
func copyVirtualDisk(c *call, _ *diskManager, req *types.CopyVirtualDisk_Task) (any, fault) {
	d, target, f := c.diskEnds(req.SourceName, req.SourceDatacenter, req.DestName, req.DestDatacenter)
	if f != nil {
		return nil, f
	}
	format := lazyFormat
	if req.DestSpec != nil {
		if c.isVCenter() {
			return nil, because(&types.NotImplemented{}, "The requested operation is not implemented by the server.")
		}
		format, f = specFormat(req.DestSpec.GetVirtualDiskSpec())
	}
	if f = cmp.Or(f, c.checkReadable(d.file)); f == nil {
		_, f = c.copyDisk(d.file, target, format)
	}
	return target.String(), f
}

func moveVirtualDisk(c *call, _ *diskManager, req *types.MoveVirtualDisk_Task) (any, fault) {
	d, target, f := c.diskEnds(req.SourceName, req.SourceDatacenter, req.DestName, req.DestDatacenter)
	if f == nil {
		f = c.checkUnlocked(d.file, nil)
	}
	if f == nil {
		_, f = c.moveDisk(d, target, d.format)
	}
	if f != nil {
		return nil, f
	}
	return target.String(), nil
}

func extendVirtualDisk(c *call, _ *diskManager, req *types.ExtendVirtualDisk_Task) (any, fault) {
	return c.withClosedDisk(req.Name, req.Datacenter, func(d *vmdk) fault {
		if req.NewCapacityKb<<10 <= d.bytes || d.parent != nil {
			return invalidArgument("newCapacityKb")
		}
		if c.hasChildren(d) {
			c.violate("%s was extended under its snapshots, which a host allows and which breaks them", d)
		}
		if isTrue(req.EagerZero) {
			return c.reshapeDisk(d, req.NewCapacityKb<<10, d.format)
		}
		return c.reshapeDisk(d, req.NewCapacityKb<<10, d.grownFormat())
	})
}

func queryVirtualDiskInfo(c *call, _ *diskManager, req *queryVirtualDiskInfo_Task) (any, fault) {
	top, f := c.resolveIn(req.Name, req.Datacenter)
	if f != nil {
		return nil, f
	}
	chain, f := c.openChain(top)
	if f != nil {
		return nil, f
	}
	if !req.IncludeParents {
		chain = chain[:1]
	}
	var result ArrayOfVirtualDiskInfo
	for _, d := range chain {
		info := virtualDiskInfo{Name: d.String(), DiskType: d.format}
		if d.parent != nil {
			info.DiskType, info.Parent = "seSparse", d.parent.String()
		}
		result.Disks = append(result.Disks, info)
	}
	return result, nil
}
