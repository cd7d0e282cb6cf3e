package vsphere

import (
	"context"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core/step"
	"plumb.vmware/internal/site"
)

func (c *Client) createFolder(ctx context.Context, s step.CreateFolder) (ref, error) {
	response, err := methods.CreateFolder(ctx, c.write, &types.CreateFolder{This: s.Parent, Name: site.Escape(s.Name)})
	if err != nil {
		return ref{}, err
	}
	return response.Returnval, nil
}

func (c *Client) deleteFolder(ctx context.Context, s step.DeleteFolder) error {
	// A VM may have arrived since the folder was read, or be hidden from the account. This call spares its files.
	if s.ForVMs {
		return doTask(ctx, c, methods.UnregisterAndDestroy_Task, types.UnregisterAndDestroy_Task{This: s.Folder})
	}
	return doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.Folder})
}
