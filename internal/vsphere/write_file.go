package vsphere

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
	"plumb.vmware/internal/stream"
)

func (c *Client) uploadFile(ctx context.Context, s step.Upload) error {
	return c.loggedIn(ctx, func() error {
		return stream.Send(ctx, s, c.config.Progress,
			func(content io.Reader) error { return c.putFile(ctx, s.To, content, s.Size) })
	})
}

func (c *Client) writeFile(ctx context.Context, s step.WriteFile) error {
	// Unlike an upload it goes straight to its name, and is short: a signal must not cut it in half.
	ctx, cancel := withGrace(ctx)
	defer cancel()
	return c.loggedIn(ctx, func() error { return c.putFile(ctx, s.To, strings.NewReader(s.Text), int64(len(s.Text))) })
}

func (c *Client) putFile(ctx context.Context, to step.Address, content io.Reader, size int64) error {
	err := c.exchange(ctx, http.MethodPut, to, content, size, func(io.Reader) error { return nil })
	if _, answered := errors.AsType[*faultError](err); err == nil || answered || neverSent(err) {
		return err
	}
	return core.Mark(err, core.ErrUnsure)
}

func (c *Client) moveFile(ctx context.Context, s step.MoveFile) error {
	return staleIfGone(doTask(ctx, c, methods.MoveDatastoreFile_Task, types.MoveDatastoreFile_Task{
		This: *c.content.FileManager, Force: new(true),
		SourceName: s.From.Path, SourceDatacenter: core.Given(s.From.Datacenter),
		DestinationName: s.To.Path, DestinationDatacenter: core.Given(s.To.Datacenter),
	}))
}

func (c *Client) deleteFile(ctx context.Context, s step.DeleteFile) error {
	err := doTask(ctx, c, methods.DeleteDatastoreFile_Task, types.DeleteDatastoreFile_Task{
		This: *c.content.FileManager, Name: s.Path, Datacenter: core.Given(s.Datacenter),
	})
	// No VM has the file, so the lock is that of another task's transfer.
	if fault.Is(err, &types.FileLocked{}) {
		return core.Mark(err, core.ErrBusy)
	}
	return staleIfGone(err)
}

func staleIfGone(err error) error {
	if fault.Is(err, &types.FileNotFound{}) {
		return core.Mark(err, core.ErrStale)
	}
	return err
}
