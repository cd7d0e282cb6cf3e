package vsphere

import (
	"context"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core/step"
	"plumb.vmware/internal/site"
)

func (c *Client) createPool(ctx context.Context, s step.CreatePool) (ref, error) {
	response, err := methods.CreateResourcePool(ctx, c.write, &types.CreateResourcePool{This: s.Parent, Name: site.Escape(s.Name), Spec: s.Spec})
	if err != nil {
		return ref{}, err
	}
	return response.Returnval, nil
}
