package vsphere

import (
	"context"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (c *Client) takeSnapshot(ctx context.Context, s step.TakeSnapshot) error {
	return doTask(ctx, c, methods.CreateSnapshot_Task, types.CreateSnapshot_Task{
		This: s.VM.Ref, Name: site.Escape(s.Name), Description: s.Description, Memory: s.Memory, Quiesce: s.Quiesce,
	})
}

func (c *Client) describeSnapshot(ctx context.Context, s step.DescribeSnapshot) error {
	var body renameSnapshotBody
	body.Request.This, body.Request.Name, body.Request.Description = s.Ref, site.Escape(s.NewName), s.Description
	return c.write.RoundTrip(ctx, &body, new(methods.RenameSnapshotBody))
}

// renameSnapshotBody sends an empty description, which govmomi's type would leave out.
type renameSnapshotBody struct {
	Request struct {
		This        ref    `xml:"_this"`
		Name        string `xml:"name"`
		Description string `xml:"description"`
	} `xml:"urn:vim25 RenameSnapshot"`
}

func (*renameSnapshotBody) Fault() *soap.Fault { return nil }

func (c *Client) snapshotCalls(t step.Table) {
	step.Do(t, c.takeSnapshot)
	step.Do(t, c.describeSnapshot)
	step.Do(t, func(ctx context.Context, s step.RevertToSnapshot) error {
		return doTask(ctx, c, methods.RevertToSnapshot_Task, types.RevertToSnapshot_Task{This: s.Ref})
	})
	step.Do(t, func(ctx context.Context, s step.RemoveSnapshot) error {
		return doTask(ctx, c, methods.RemoveSnapshot_Task, types.RemoveSnapshot_Task{This: s.Ref, RemoveChildren: s.Children})
	})
	step.Do(t, func(ctx context.Context, s step.RemoveAllSnapshots) error {
		return doTask(ctx, c, methods.RemoveAllSnapshots_Task, types.RemoveAllSnapshots_Task{This: s.VM.Ref})
	})
}
