package filemanager

import (
	"cmp"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

// queryVirtualDiskInfo_Task is unpublished, and alone tells a detached disk's format.
type queryVirtualDiskInfo_Task struct {
	This           vim.Ref  `xml:"_this"`
	Name           string   `xml:"name"`
	Datacenter     *vim.Ref `xml:"datacenter"`
	IncludeParents bool     `xml:"includeParents"`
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

func installDiskManager(l *kernel.Lab) {
	kernel.OnWrite(l, createVirtualDisk)
	kernel.OnWrite(l, copyVirtualDisk)
	kernel.OnWrite(l, moveVirtualDisk)
	kernel.OnWrite(l, extendVirtualDisk)
	kernel.OnRead(l, queryVirtualDiskInfo)
	kernel.OnWrite(l, func(c *kernel.Call, _ *diskManager, req *types.DeleteVirtualDisk_Task) (any, vim.Fault) {
		return withClosedDisk(c.Lab, req.Name, req.Datacenter, func(d *storage.Disk) vim.Fault {
			storage.DeleteDisk(c.Lab, d)
			return nil
		})
	})
	kernel.OnWrite(l, func(c *kernel.Call, _ *diskManager, req *types.InflateVirtualDisk_Task) (any, vim.Fault) {
		return withClosedDisk(c.Lab, req.Name, req.Datacenter, func(d *storage.Disk) vim.Fault {
			return zeroDisk(c.Lab, d, storage.ThinFormat)
		})
	})
	kernel.OnWrite(l, func(c *kernel.Call, _ *diskManager, req *types.EagerZeroVirtualDisk_Task) (any, vim.Fault) {
		return withClosedDisk(c.Lab, req.Name, req.Datacenter, func(d *storage.Disk) vim.Fault {
			return zeroDisk(c.Lab, d, storage.LazyFormat)
		})
	})
	kernel.OnWrite(l, func(c *kernel.Call, _ *diskManager, req *types.ZeroFillVirtualDisk_Task) (any, vim.Fault) {
		c.Violate("ZeroFillVirtualDisk_Task would have wiped %s", req.Name)
		return nil, &types.NotSupported{}
	})
	kernel.OnWrite(l, func(c *kernel.Call, _ *diskManager, req *types.SetVirtualDiskUuid) (any, vim.Fault) {
		if storage.APIDiskUUID(req.Uuid) == "" {
			return nil, vim.InvalidArgument("uuid")
		}
		return withClosedDisk(c.Lab, req.Name, req.Datacenter, func(d *storage.Disk) vim.Fault {
			d.UUID = req.Uuid
			return storage.SaveDisk(c.Lab, d)
		})
	})
	kernel.OnRead(l, func(c *kernel.Call, _ *diskManager, req *types.QueryVirtualDiskUuid) (any, vim.Fault) {
		d, f := diskIn(c.Lab, req.Name, req.Datacenter)
		if f != nil {
			return nil, f
		}
		return d.UUID, nil
	})
}

func diskIn(l *kernel.Lab, name string, dc *vim.Ref) (*storage.Disk, vim.Fault) {
	target, f := storage.ResolveIn(l, name, dc)
	if f != nil {
		return nil, f
	}
	return storage.OpenDisk(l, target)
}

// withClosedDisk changes a disk that no running VM has open. A VM that has the disk attached shows
// the change only after a reload or at power-on.
func withClosedDisk(l *kernel.Lab, name string, dc *vim.Ref, change func(*storage.Disk) vim.Fault) (any, vim.Fault) {
	d, f := diskIn(l, name, dc)
	if f == nil {
		f = machine.CheckUnlocked(l, d.File, nil)
	}
	if f != nil {
		return nil, f
	}
	return nil, change(d)
}

// zeroDisk makes a disk eager-zeroed, if it has the format that the caller converts from.
func zeroDisk(l *kernel.Lab, d *storage.Disk, from string) vim.Fault {
	switch {
	case d.Format == storage.EagerFormat:
		return nil
	case d.Datastore.Summary.Type != "VMFS":
		return vim.Because(&types.NotSupported{}, "Datastore '%s' holds only thin disks.", d.Datastore.Name)
	case d.Format != from || d.ParentFile != nil || machine.HasChildren(l, d):
		return vim.Because(&types.InvalidDiskFormat{}, "The operation needs a %s disk without snapshots.", from)
	}
	return storage.ReshapeDisk(l, d, d.Bytes, storage.EagerFormat)
}

func specFormat(spec *types.VirtualDiskSpec) (string, vim.Fault) {
	if !vim.IsOneOf[types.VirtualDiskAdapterType](spec.AdapterType) {
		return "", vim.InvalidArgument("spec.adapterType")
	}
	switch spec.DiskType {
	case storage.ThinFormat, storage.LazyFormat, storage.EagerFormat:
		return spec.DiskType, nil
	case "thick":
		return storage.LazyFormat, nil
	}
	return "", vim.InvalidArgument("spec.diskType")
}

func createVirtualDisk(c *kernel.Call, _ *diskManager, req *types.CreateVirtualDisk_Task) (any, vim.Fault) {
	spec, ok := req.Spec.(*types.FileBackedVirtualDiskSpec)
	if !ok || spec.CapacityKb < 1<<10 {
		return nil, vim.InvalidArgument("spec.capacityKb")
	}
	format, badSpec := specFormat(&spec.VirtualDiskSpec)
	target, f := storage.ResolveIn(c.Lab, req.Name, req.Datacenter)
	f = cmp.Or(f, badSpec)
	if f != nil {
		return nil, f
	}
	if _, f := storage.CreateDisk(c.Lab, target, spec.CapacityKb<<10, format); f != nil {
		return nil, f
	}
	return target.String(), nil
}

func diskEnds(
	l *kernel.Lab, source string, sourceDC *vim.Ref, target string, targetDC *vim.Ref,
) (*storage.Disk, storage.File, vim.Fault) {
	d, badSource := diskIn(l, source, sourceDC)
	to, badTarget := storage.ResolveIn(l, target, cmp.Or(targetDC, sourceDC))
	return d, to, cmp.Or(badSource, badTarget)
}

// copyVirtualDisk ignores force, and without a spec gives a lazy-zeroed disk.
func copyVirtualDisk(c *kernel.Call, _ *diskManager, req *types.CopyVirtualDisk_Task) (any, vim.Fault) {
	d, target, f := diskEnds(c.Lab, req.SourceName, req.SourceDatacenter, req.DestName, req.DestDatacenter)
	if f != nil {
		return nil, f
	}
	format := storage.LazyFormat
	if req.DestSpec != nil {
		if c.IsVCenter() {
			return nil, vim.Because(&types.NotImplemented{},
				"The requested operation is not implemented by the server.")
		}
		format, f = specFormat(req.DestSpec.GetVirtualDiskSpec())
	}
	f = cmp.Or(f, machine.CheckReadable(c.Lab, d.File))
	if f == nil {
		_, f = storage.CopyDisk(c.Lab, d.File, target, format)
	}
	return target.String(), f
}

func moveVirtualDisk(c *kernel.Call, _ *diskManager, req *types.MoveVirtualDisk_Task) (any, vim.Fault) {
	d, target, f := diskEnds(c.Lab, req.SourceName, req.SourceDatacenter, req.DestName, req.DestDatacenter)
	if f == nil {
		f = machine.CheckUnlocked(c.Lab, d.File, nil)
	}
	if f == nil {
		_, f = storage.MoveDisk(c.Lab, d, target, d.Format)
	}
	if f != nil {
		return nil, f
	}
	return target.String(), nil
}

func extendVirtualDisk(c *kernel.Call, _ *diskManager, req *types.ExtendVirtualDisk_Task) (any, vim.Fault) {
	return withClosedDisk(c.Lab, req.Name, req.Datacenter, func(d *storage.Disk) vim.Fault {
		if req.NewCapacityKb<<10 <= d.Bytes || d.ParentFile != nil {
			return vim.InvalidArgument("newCapacityKb")
		}
		if machine.HasChildren(c.Lab, d) {
			c.Violate("%s was extended under its snapshots, which a host allows and which breaks them", d)
		}
		if vim.IsTrue(req.EagerZero) {
			return storage.ReshapeDisk(c.Lab, d, req.NewCapacityKb<<10, d.Format)
		}
		return storage.ReshapeDisk(c.Lab, d, req.NewCapacityKb<<10, d.GrownFormat())
	})
}

func queryVirtualDiskInfo(c *kernel.Call, _ *diskManager, req *queryVirtualDiskInfo_Task) (any, vim.Fault) {
	top, f := storage.ResolveIn(c.Lab, req.Name, req.Datacenter)
	if f != nil {
		return nil, f
	}
	chain, f := storage.OpenChain(c.Lab, top)
	if f != nil {
		return nil, f
	}
	if !req.IncludeParents {
		chain = chain[:1]
	}
	var result ArrayOfVirtualDiskInfo
	for _, d := range chain {
		info := virtualDiskInfo{Name: d.String(), DiskType: d.Format}
		if d.ParentFile != nil {
			info.DiskType, info.Parent = "seSparse", d.ParentFile.String()
		}
		result.Disks = append(result.Disks, info)
	}
	return result, nil
}
