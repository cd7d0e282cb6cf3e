package vsphere

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (c *Client) createVApp(ctx context.Context, s step.CreateVApp) (ref, error) {
	response, err := methods.CreateVApp(ctx, c.write, &types.CreateVApp{This: s.Pool, Name: site.Escape(s.Name), ResSpec: s.Allocation, VmFolder: core.Given(s.Folder)})
	if err != nil {
		return ref{}, err
	}
	return response.Returnval, nil
}

// vAppConfigBody is UpdateVAppConfig with the zeros and empty texts that govmomi's types would leave out.
// The fields are in the order of the schema.
type vAppConfigBody struct {
	Request struct {
		This       ref                `xml:"_this"`
		Properties []vAppPropertyEdit `xml:"spec>property"`
		Members    []vAppMemberEdit   `xml:"spec>entityConfig"`
		Annotation *string            `xml:"spec>annotation,omitempty"`
	} `xml:"urn:vim25 UpdateVAppConfig"`
}

type vAppPropertyEdit struct {
	Operation        types.ArrayUpdateOperation `xml:"operation"`
	Key              int32                      `xml:"info>key"`
	ID               string                     `xml:"info>id"`
	Type             string                     `xml:"info>type,omitempty"`
	UserConfigurable bool                       `xml:"info>userConfigurable,omitempty"`
	Value            string                     `xml:"info>value"`
}

type vAppMemberEdit struct {
	Key             ref     `xml:"key"`
	StartOrder      *int32  `xml:"startOrder,omitempty"`
	StartDelay      *int32  `xml:"startDelay,omitempty"`
	WaitingForGuest *bool   `xml:"waitingForGuest,omitempty"`
	StartAction     *string `xml:"startAction,omitempty"`
	StopDelay       *int32  `xml:"stopDelay,omitempty"`
	StopAction      *string `xml:"stopAction,omitempty"`
}

func (*vAppConfigBody) Fault() *soap.Fault { return nil }

func (c *Client) configureVApp(ctx context.Context, s step.ConfigureVApp) error {
	var body vAppConfigBody
	request := &body.Request
	request.This, request.Annotation = s.VApp, s.Description
	for _, p := range s.Properties {
		edit := vAppPropertyEdit{Operation: types.ArrayUpdateOperationEdit, Key: p.Key, ID: p.ID, Value: p.Value}
		if p.New {
			edit.Operation, edit.Type, edit.UserConfigurable = types.ArrayUpdateOperationAdd, "string", true
		}
		request.Properties = append(request.Properties, edit)
	}
	for _, m := range s.Startups {
		request.Members = append(request.Members, vAppMemberEdit{m.Member, m.Order, m.StartDelay, m.WaitForGuest, m.StartAction, m.StopDelay, m.StopAction})
	}
	return c.write.RoundTrip(ctx, &body, new(methods.UpdateVAppConfigBody))
}

func (c *Client) powerVApp(ctx context.Context, s step.PowerVApp) error {
	if s.On {
		return doTask(ctx, c, methods.PowerOnVApp_Task, types.PowerOnVApp_Task{This: s.VApp})
	}
	return doTask(ctx, c, methods.PowerOffVApp_Task, types.PowerOffVApp_Task{This: s.VApp})
}

func (c *Client) awaitVApp(ctx context.Context, s step.AwaitVApp) error {
	return poll(ctx, func(waited time.Duration) (bool, error) {
		app, err := readOne[mo.VirtualApp](ctx, c, s.VApp, "summary")
		summary, ok := core.Or(app, mo.VirtualApp{}).Summary.(*types.VirtualAppSummary)
		if !ok || summary.VAppState == types.VirtualAppVAppStateStarted || summary.VAppState == types.VirtualAppVAppStateStopped {
			return true, err
		}
		if waited > c.config.Timeout {
			return false, fmt.Errorf("it is still %s after %s; raise timeout if its members are only slow", summary.VAppState, c.config.Timeout)
		}
		return false, nil
	})
}

func (c *Client) awaitStartGroup(ctx context.Context, s step.AwaitStartGroup) error {
	return poll(ctx, func(waited time.Duration) (bool, error) {
		if len(s.Guests) == 0 || waited >= s.Delay {
			return waited >= s.Delay, nil
		}
		for _, guest := range s.Guests {
			vm, err := readOne[mo.VirtualMachine](ctx, c, guest, "guest.toolsRunningStatus")
			if vm == nil || vm.Guest == nil || vm.Guest.ToolsRunningStatus != string(types.VirtualMachineToolsRunningStatusGuestToolsRunning) {
				return false, err
			}
		}
		return true, nil
	})
}

func (c *Client) awaitForeignTask(ctx context.Context, s step.AwaitTask) error {
	if _, err := c.awaitTask(ctx, s.Task); errors.Is(err, core.ErrUnsure) {
		return err
	}
	return nil
}
