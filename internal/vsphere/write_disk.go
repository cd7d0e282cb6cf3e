package vsphere

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

var diskTypes = map[step.Format]types.VirtualDiskType{
	step.Thin: types.VirtualDiskTypeThin, step.Lazy: types.VirtualDiskTypePreallocated,
	step.Eager: types.VirtualDiskTypeEagerZeroedThick,
}

func diskSpec(format step.Format) types.VirtualDiskSpec {
	return types.VirtualDiskSpec{
		DiskType: string(diskTypes[format]), AdapterType: string(types.VirtualDiskAdapterTypeLsiLogic),
	}
}

func (c *Client) makeDirectory(ctx context.Context, dir step.File) error {
	err := call(ctx, c, methods.MakeDirectory, types.MakeDirectory{
		This: *c.content.FileManager, Name: dir.Path, Datacenter: core.Given(dir.Datacenter),
		CreateParentDirectories: new(true),
	})
	if fault.Is(err, &types.FileAlreadyExists{}) {
		return nil
	}
	return err
}

func (c *Client) copyFile(ctx context.Context, s step.CopyFile) error {
	return doTask(ctx, c, methods.CopyDatastoreFile_Task, types.CopyDatastoreFile_Task{
		This: *c.content.FileManager, Force: new(true),
		SourceName: s.From.Path, SourceDatacenter: core.Given(s.From.Datacenter),
		DestinationName: s.To.Path, DestinationDatacenter: core.Given(s.To.Datacenter),
	})
}

func (c *Client) createDisk(ctx context.Context, s step.CreateDisk) error {
	return doTask(ctx, c, methods.CreateVirtualDisk_Task, types.CreateVirtualDisk_Task{
		This: *c.content.VirtualDiskManager, Name: s.Path, Datacenter: core.Given(s.Datacenter),
		Spec: &types.FileBackedVirtualDiskSpec{VirtualDiskSpec: diskSpec(s.Format), CapacityKb: s.SizeKB},
	})
}

func (c *Client) copyDisk(ctx context.Context, s step.CopyDisk) error {
	if s.Replace {
		return c.copyDiskWhole(ctx, s)
	}
	request := types.CopyVirtualDisk_Task{
		This:       *c.content.VirtualDiskManager,
		SourceName: s.From.Path, SourceDatacenter: core.Given(s.From.Datacenter),
		DestName: s.To.Path, DestDatacenter: core.Given(s.To.Datacenter),
	}
	if !c.IsVCenter() {
		request.DestSpec = new(diskSpec(s.Format))
	}
	return doTask(ctx, c, methods.CopyVirtualDisk_Task, request)
}

// copyDiskWhole copies under a name that only we use, and then renames. So a disk that is already at
// the target is a whole copy, which another task may have attached by now, and it is kept.
func (c *Client) copyDiskWhole(ctx context.Context, s step.CopyDisk) error {
	part := s.To
	part.Path = strings.TrimSuffix(part.Path, ".vmdk") + ".plumb-part.vmdk"
	err := c.copyDisk(ctx, step.CopyDisk{From: s.From, To: part, Format: s.Format})
	if fault.Is(err, &types.FileAlreadyExists{}) {
		// The call's own force flag is ignored. The error stays, and has the runner look again.
		return cmp.Or(c.discardDisk(ctx, part), err)
	}
	if err != nil {
		return err
	}
	err = doTask(ctx, c, methods.MoveVirtualDisk_Task, types.MoveVirtualDisk_Task{
		This:       *c.content.VirtualDiskManager,
		SourceName: part.Path, SourceDatacenter: core.Given(part.Datacenter),
		DestName: s.To.Path, DestDatacenter: core.Given(s.To.Datacenter),
	})
	if fault.Is(err, &types.FileAlreadyExists{}) {
		return c.discardDisk(ctx, part)
	}
	return staleIfGone(err)
}

// discardDisk deletes a disk that no VM has, so a lock on it is that of another task's copy.
func (c *Client) discardDisk(ctx context.Context, disk step.File) error {
	switch err := c.deleteDisk(ctx, disk); {
	case fault.Is(err, &types.FileNotFound{}):
		return nil
	case fault.Is(err, &types.FileLocked{}):
		return core.Mark(err, core.ErrBusy)
	default:
		return err
	}
}

// staleIfLocked is for a disk that was seen closed: a VM has been started since.
func staleIfLocked(err error) error {
	if fault.Is(err, &types.FileLocked{}) {
		return core.Mark(err, core.ErrStale)
	}
	return err
}

func (c *Client) growDisk(ctx context.Context, s step.GrowDisk) error {
	return staleIfLocked(doTask(ctx, c, methods.ExtendVirtualDisk_Task, types.ExtendVirtualDisk_Task{
		This: *c.content.VirtualDiskManager, Name: s.Path, Datacenter: core.Given(s.Datacenter),
		NewCapacityKb: s.SizeKB, EagerZero: &s.EagerZero,
	}))
}

func (c *Client) zeroDisk(ctx context.Context, s step.ZeroDisk) (err error) {
	manager, datacenter := *c.content.VirtualDiskManager, core.Given(s.Datacenter)
	if s.From == step.Thin {
		err = doTask(ctx, c, methods.InflateVirtualDisk_Task,
			types.InflateVirtualDisk_Task{This: manager, Name: s.Path, Datacenter: datacenter})
	} else {
		err = doTask(ctx, c, methods.EagerZeroVirtualDisk_Task,
			types.EagerZeroVirtualDisk_Task{This: manager, Name: s.Path, Datacenter: datacenter})
	}
	if err != nil && !errors.Is(err, core.ErrUnsure) || s.VM.Value == "" {
		return staleIfLocked(err)
	}
	// The disk manager works behind the VM's back, so the VM may go on showing the old format.
	if failure := call(ctx, c, methods.Reload, types.Reload{This: s.VM}); err == nil && failure != nil {
		return core.Mark(core.Mark(failure, core.ErrUnsure), core.ErrStale)
	}
	return err
}

func (c *Client) deleteDisk(ctx context.Context, disk step.File) error {
	return doTask(ctx, c, methods.DeleteVirtualDisk_Task, types.DeleteVirtualDisk_Task{
		This: *c.content.VirtualDiskManager, Name: disk.Path, Datacenter: core.Given(disk.Datacenter),
	})
}
