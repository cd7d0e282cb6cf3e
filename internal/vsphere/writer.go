package vsphere

import (
	"context"
	"fmt"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core/step"
	"plumb.vmware/internal/site"
)

// Apply carries a step out through the API, and returns the object that it made, if any.
func (c *Client) Apply(ctx context.Context, s step.Step) (created ref, err error) {
	switch s := s.(type) {
	case step.CreateVM:
		return c.createVM(ctx, s)
	case step.CopyVM:
		return c.createVM(ctx, s.CreateVM)
	case step.CloneVM:
		return runTask(ctx, c, methods.CloneVM_Task, types.CloneVM_Task{This: s.Source.Ref, Folder: s.Folder, Name: site.Escape(s.Name), Spec: s.Spec})
	case step.Import:
		return c.importPackage(ctx, s)
	case step.DiscardImport:
		err = c.discardImport(ctx, s)
	case step.Reconfigure:
		err = c.reconfigure(ctx, s)
	case step.Upgrade:
		err = doTask(ctx, c, methods.UpgradeVM_Task, types.UpgradeVM_Task{This: s.VM.Ref, Version: s.Version})
	case step.Power:
		err = c.power(ctx, s)
	case step.MarkResume:
		err = c.markResume(ctx, s)
	case step.MarkTemplate:
		err = c.markTemplate(ctx, s)
	case step.MoveVM:
		err = call(ctx, c, methods.MoveIntoResourcePool, types.MoveIntoResourcePool{This: s.Pool, List: []ref{s.VM.Ref}})
	case step.RemoveVM:
		err = c.removeVM(ctx, s)
	case step.Customize:
		err = doTask(ctx, c, methods.CustomizeVM_Task, types.CustomizeVM_Task{This: s.VM.Ref, Spec: s.Spec})
	case step.SetCustomValue:
		err = call(ctx, c, methods.SetField, types.SetField{This: *c.content.CustomFieldsManager, Entity: s.VM.Ref, Key: s.Field, Value: s.Value})
	case step.SetAutostart:
		err = c.setAutostart(ctx, s)
	case step.AwaitPowerOff:
		err = c.awaitPowerOff(ctx, s)
	case step.AwaitAddress:
		err = c.awaitAddress(ctx, s)
	case step.AwaitCustomization:
		err = c.awaitCustomization(ctx, s)

	case step.MakeDirectory:
		err = c.makeDirectory(ctx, s.File)
	case step.CopyFile:
		err = c.copyFile(ctx, s)
	case step.CreateDisk:
		err = c.createDisk(ctx, s)
	case step.CopyDisk:
		err = c.copyDisk(ctx, s)
	case step.GrowDisk:
		err = c.growDisk(ctx, s)
	case step.ZeroDisk:
		err = c.zeroDisk(ctx, s)
	case step.DeleteDisk:
		err = c.deleteDisk(ctx, s.File)

	case step.CreatePool:
		return c.createPool(ctx, s)
	case step.Allocate:
		err = call(ctx, c, methods.UpdateConfig, types.UpdateConfig{This: s.Pool, Config: &s.Spec})
	case step.MoveIntoPool:
		err = call(ctx, c, methods.MoveIntoResourcePool, types.MoveIntoResourcePool{This: s.Pool, List: []ref{s.Entity}})
	case step.DeletePool:
		err = doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.Pool})
	case step.CreateFolder:
		return c.createFolder(ctx, s)
	case step.DeleteFolder:
		err = c.deleteFolder(ctx, s)

	case step.AddSwitch, step.UpdateSwitch, step.RemoveSwitch, step.AddPortGroup, step.UpdatePortGroup, step.RemovePortGroup:
		err = c.editHostNetwork(ctx, s)
	case step.CreateDVPortGroup:
		return runTask(ctx, c, methods.CreateDVPortgroup_Task, types.CreateDVPortgroup_Task{This: s.Switch, Spec: s.Spec})
	case step.ReconfigureDVPortGroup:
		err = c.reconfigureDVPortGroup(ctx, s)
	case step.DestroyDVPortGroup:
		err = doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.Group})

	case step.Upload:
		err = c.uploadFile(ctx, s)
	case step.WriteFile:
		err = c.writeFile(ctx, s)
	case step.MoveFile:
		err = c.moveFile(ctx, s)
	case step.DeleteFile:
		err = c.deleteFile(ctx, s)

	case step.TakeSnapshot:
		err = c.takeSnapshot(ctx, s)
	case step.DescribeSnapshot:
		err = c.describeSnapshot(ctx, s)
	case step.RevertToSnapshot:
		err = doTask(ctx, c, methods.RevertToSnapshot_Task, types.RevertToSnapshot_Task{This: s.Ref})
	case step.RemoveSnapshot:
		err = doTask(ctx, c, methods.RemoveSnapshot_Task, types.RemoveSnapshot_Task{This: s.Ref, RemoveChildren: s.Children})
	case step.RemoveAllSnapshots:
		err = doTask(ctx, c, methods.RemoveAllSnapshots_Task, types.RemoveAllSnapshots_Task{This: s.VM.Ref})
	case step.CreateVApp:
		return c.createVApp(ctx, s)
	case step.CloneVApp:
		return runTask(ctx, c, methods.CloneVApp_Task, types.CloneVApp_Task{This: s.Source, Name: site.Escape(s.Name), Target: s.Pool, Spec: s.Spec})
	case step.RenameVApp:
		err = doTask(ctx, c, methods.Rename_Task, types.Rename_Task{This: s.VApp, NewName: site.Escape(s.Name)})
	case step.ConfigureVApp:
		err = c.configureVApp(ctx, s)
	case step.PowerVApp:
		err = c.powerVApp(ctx, s)
	case step.DeleteVApp:
		err = doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.VApp})
	case step.AwaitVApp:
		err = c.awaitVApp(ctx, s)
	case step.AwaitStartGroup:
		err = c.awaitStartGroup(ctx, s)
	case step.AwaitTask:
		err = c.awaitForeignTask(ctx, s)

	case step.Grant:
		err = call(ctx, c, methods.SetEntityPermissions, types.SetEntityPermissions{
			This: *c.content.AuthorizationManager, Entity: s.Entity, Permission: []types.Permission{s.Permission},
		})
	case step.Revoke:
		err = call(ctx, c, methods.RemoveEntityPermission, types.RemoveEntityPermission{
			This: *c.content.AuthorizationManager, Entity: s.Entity, User: s.Principal, IsGroup: s.Group,
		})

	default:
		err = fmt.Errorf("internal error: the API writer does not know a %T", s)
	}
	return ref{}, err
}
