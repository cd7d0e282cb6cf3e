package vsphere

import (
	"context"
	"fmt"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (c *Client) createVM(ctx context.Context, s step.CreateVM) (ref, error) {
	if s.Pool.Type == "VirtualApp" {
		return runTask(ctx, c, methods.CreateChildVM_Task, types.CreateChildVM_Task{This: s.Pool, Config: s.Spec, Host: core.Given(s.Host)})
	}
	return runTask(ctx, c, methods.CreateVM_Task, types.CreateVM_Task{This: s.Folder, Config: s.Spec, Pool: s.Pool, Host: core.Given(s.Host)})
}

func (c *Client) copyVM(ctx context.Context, s step.CopyVM) (ref, error) {
	return c.createVM(ctx, s.CreateVM)
}

func (c *Client) reconfigure(ctx context.Context, s step.Reconfigure) error {
	if s.ClearAnnotation {
		return doTask(ctx, c, clearAnnotation, types.ReconfigVM_Task{This: s.VM.Ref, Spec: types.VirtualMachineConfigSpec{ChangeVersion: s.Spec.ChangeVersion}})
	}
	return doTask(ctx, c, methods.ReconfigVM_Task, types.ReconfigVM_Task{This: s.VM.Ref, Spec: s.Spec})
}

// clearAnnotation sends the empty element that govmomi's type would leave out.
func clearAnnotation(ctx context.Context, r soap.RoundTripper, request *types.ReconfigVM_Task) (*types.ReconfigVM_TaskResponse, error) {
	var body annotationBody
	body.Request.This, body.Request.Spec.ChangeVersion = request.This, request.Spec.ChangeVersion
	var response methods.ReconfigVM_TaskBody
	err := r.RoundTrip(ctx, &body, &response)
	return response.Res, err
}

type annotationBody struct {
	Request struct {
		This ref `xml:"_this"`
		Spec struct {
			ChangeVersion string `xml:"changeVersion,omitempty"`
			Annotation    string `xml:"annotation"`
		} `xml:"spec"`
	} `xml:"urn:vim25 ReconfigVM_Task"`
}

func (*annotationBody) Fault() *soap.Fault { return nil }

func (c *Client) power(ctx context.Context, s step.Power) error {
	switch vm := s.VM.Ref; s.Op {
	case step.PowerOn:
		return doTask(ctx, c, methods.PowerOnVM_Task, types.PowerOnVM_Task{This: vm})
	case step.PowerOff:
		return doTask(ctx, c, methods.PowerOffVM_Task, types.PowerOffVM_Task{This: vm})
	case step.Suspend:
		return doTask(ctx, c, methods.SuspendVM_Task, types.SuspendVM_Task{This: vm})
	case step.Reset:
		return doTask(ctx, c, methods.ResetVM_Task, types.ResetVM_Task{This: vm})
	case step.Shutdown:
		return call(ctx, c, methods.ShutdownGuest, types.ShutdownGuest{This: vm})
	case step.Reboot:
		return call(ctx, c, methods.RebootGuest, types.RebootGuest{This: vm})
	}
	return fmt.Errorf("internal error: the API writer does not know how to %s", s.Op)
}

func (c *Client) markResume(ctx context.Context, s step.MarkResume) error {
	mark := &types.OptionValue{Key: step.ResumeKey, Value: ""}
	if s.Set {
		mark.Value = "poweredOn"
	}
	spec := types.VirtualMachineConfigSpec{ExtraConfig: []types.BaseOptionValue{mark}}
	return doTask(ctx, c, methods.ReconfigVM_Task, types.ReconfigVM_Task{This: s.VM.Ref, Spec: spec})
}

func (c *Client) markTemplate(ctx context.Context, s step.MarkTemplate) error {
	if s.Template {
		return call(ctx, c, methods.MarkAsTemplate, types.MarkAsTemplate{This: s.VM.Ref})
	}
	return call(ctx, c, methods.MarkAsVirtualMachine, types.MarkAsVirtualMachine{This: s.VM.Ref, Pool: s.Pool, Host: core.Given(s.Host)})
}

func (c *Client) removeVM(ctx context.Context, s step.RemoveVM) error {
	if s.KeepFiles {
		return call(ctx, c, methods.UnregisterVM, types.UnregisterVM{This: s.VM.Ref})
	}
	return doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.VM.Ref})
}

func (c *Client) setAutostart(ctx context.Context, s step.SetAutostart) error {
	spec := types.HostAutoStartManagerConfig{PowerInfo: []types.AutoStartPowerInfo{s.Entry}}
	if s.EnableHost {
		spec.Defaults = &types.AutoStartDefaults{Enabled: new(true)}
	}
	return call(ctx, c, methods.ReconfigureAutostart, types.ReconfigureAutostart{This: s.Manager, Spec: spec})
}

func (c *Client) guestCalls(t step.Table) {
	step.Make(t, func(ctx context.Context, s step.CloneVM) (ref, error) {
		return runTask(ctx, c, methods.CloneVM_Task, types.CloneVM_Task{This: s.Source.Ref, Folder: s.Folder, Name: site.Escape(s.Name), Spec: s.Spec})
	})
	step.Do(t, func(ctx context.Context, s step.Upgrade) error {
		return doTask(ctx, c, methods.UpgradeVM_Task, types.UpgradeVM_Task{This: s.VM.Ref, Version: s.Version})
	})
	step.Do(t, func(ctx context.Context, s step.MoveVM) error {
		return call(ctx, c, methods.MoveIntoResourcePool, types.MoveIntoResourcePool{This: s.Pool, List: []ref{s.VM.Ref}})
	})
	step.Do(t, func(ctx context.Context, s step.Customize) error {
		return doTask(ctx, c, methods.CustomizeVM_Task, types.CustomizeVM_Task{This: s.VM.Ref, Spec: s.Spec})
	})
	step.Do(t, func(ctx context.Context, s step.SetCustomValue) error {
		return call(ctx, c, methods.SetField, types.SetField{This: *c.content.CustomFieldsManager, Entity: s.VM.Ref, Key: s.Field, Value: s.Value})
	})
}
