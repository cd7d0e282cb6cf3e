package vsphere

import (
	"context"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/core/step"
)

var diskTypes = map[step.Format]types.VirtualDiskType{
	step.Thin: types.VirtualDiskTypeThin, step.Lazy: types.VirtualDiskTypePreallocated, step.Eager: types.VirtualDiskTypeEagerZeroedThick,
}

func diskSpec(format step.Format) types.VirtualDiskSpec {
	return types.VirtualDiskSpec{DiskType: string(diskTypes[format]), AdapterType: string(types.VirtualDiskAdapterTypeLsiLogic)}
}

func (c *Client) makeDirectory(ctx context.Context, dir step.File) error {
	err := call(ctx, c, methods.MakeDirectory, types.MakeDirectory{
		This: *c.content.FileManager, Name: dir.Path, Datacenter: core.Given(dir.Datacenter), CreateParentDirectories: new(true),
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
	request := types.CopyVirtualDisk_Task{
		This:       *c.content.VirtualDiskManager,
		SourceName: s.From.Path, SourceDatacenter: core.Given(s.From.Datacenter),
		DestName: s.To.Path, DestDatacenter: core.Given(s.To.Datacenter),
	}
	if !c.IsVCenter() {
		request.DestSpec = new(diskSpec(s.Format))
	}
	err := doTask(ctx, c, methods.CopyVirtualDisk_Task, request)
	if !s.Replace || !fault.Is(err, &types.FileAlreadyExists{}) {
		return err
	}
	// The call's own force flag is ignored.
	if err := c.deleteDisk(ctx, s.To); err != nil {
		return err
	}
	return doTask(ctx, c, methods.CopyVirtualDisk_Task, request)
}

func (c *Client) growDisk(ctx context.Context, s step.GrowDisk) error {
	return doTask(ctx, c, methods.ExtendVirtualDisk_Task, types.ExtendVirtualDisk_Task{
		This: *c.content.VirtualDiskManager, Name: s.Path, Datacenter: core.Given(s.Datacenter), NewCapacityKb: s.SizeKB, EagerZero: &s.EagerZero,
	})
}

func (c *Client) zeroDisk(ctx context.Context, s step.ZeroDisk) (err error) {
	manager, datacenter := *c.content.VirtualDiskManager, core.Given(s.Datacenter)
	if s.From == step.Thin {
		err = doTask(ctx, c, methods.InflateVirtualDisk_Task, types.InflateVirtualDisk_Task{This: manager, Name: s.Path, Datacenter: datacenter})
	} else {
		err = doTask(ctx, c, methods.EagerZeroVirtualDisk_Task, types.EagerZeroVirtualDisk_Task{This: manager, Name: s.Path, Datacenter: datacenter})
	}
	if err != nil || s.VM.Value == "" {
		return err
	}
	// The disk manager works behind the VM's back, so the VM may go on showing the old format.
	if err := call(ctx, c, methods.Reload, types.Reload{This: s.VM}); err != nil {
		return core.Mark(err, core.ErrUnsure)
	}
	return nil
}

func (c *Client) deleteDisk(ctx context.Context, disk step.File) error {
	return doTask(ctx, c, methods.DeleteVirtualDisk_Task, types.DeleteVirtualDisk_Task{
		This: *c.content.VirtualDiskManager, Name: disk.Path, Datacenter: core.Given(disk.Datacenter),
	})
}
