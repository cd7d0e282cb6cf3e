package vsphere

import (
	"context"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (c *Client) createPool(ctx context.Context, s step.CreatePool) (ref, error) {
	response, err := methods.CreateResourcePool(ctx, c.write, &types.CreateResourcePool{This: s.Parent, Name: site.Escape(s.Name), Spec: s.Spec})
	if err != nil {
		return ref{}, err
	}
	return response.Returnval, nil
}

func (c *Client) poolCalls(t step.Table) {
	step.Make(t, c.createPool)
	step.Do(t, func(ctx context.Context, s step.Allocate) error {
		return call(ctx, c, methods.UpdateConfig, types.UpdateConfig{This: s.Pool, Config: &s.Spec})
	})
	step.Do(t, func(ctx context.Context, s step.MoveIntoPool) error {
		return call(ctx, c, methods.MoveIntoResourcePool, types.MoveIntoResourcePool{This: s.Pool, List: []ref{s.Entity}})
	})
	step.Do(t, func(ctx context.Context, s step.DeletePool) error {
		return doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.Pool})
	})
	step.Make(t, func(ctx context.Context, s step.CloneVApp) (ref, error) {
		return runTask(ctx, c, methods.CloneVApp_Task, types.CloneVApp_Task{This: s.Source, Name: site.Escape(s.Name), Target: s.Pool, Spec: s.Spec})
	})
	step.Do(t, func(ctx context.Context, s step.RenameVApp) error {
		return doTask(ctx, c, methods.Rename_Task, types.Rename_Task{This: s.VApp, NewName: site.Escape(s.Name)})
	})
	step.Do(t, func(ctx context.Context, s step.DeleteVApp) error {
		return doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.VApp})
	})
	step.Do(t, func(ctx context.Context, s step.Grant) error {
		return call(ctx, c, methods.SetEntityPermissions, types.SetEntityPermissions{This: *c.content.AuthorizationManager, Entity: s.Entity, Permission: []types.Permission{s.Permission}})
	})
	step.Do(t, func(ctx context.Context, s step.Revoke) error {
		return call(ctx, c, methods.RemoveEntityPermission, types.RemoveEntityPermission{This: *c.content.AuthorizationManager, Entity: s.Entity, User: s.Principal, IsGroup: s.Group})
	})
}
