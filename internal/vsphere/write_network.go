package vsphere

import (
	"context"
	"fmt"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/step"
)

func (c *Client) editHostNetwork(ctx context.Context, s step.Step) error {
	switch s := s.(type) {
	case step.AddSwitch:
		return call(ctx, c, methods.AddVirtualSwitch, types.AddVirtualSwitch{This: s.System, VswitchName: s.Name, Spec: &types.HostVirtualSwitchSpec{NumPorts: s.Ports}})
	case step.UpdateSwitch:
		return call(ctx, c, methods.UpdateVirtualSwitch, types.UpdateVirtualSwitch{This: s.System, VswitchName: s.Name, Spec: s.To})
	case step.RemoveSwitch:
		return call(ctx, c, methods.RemoveVirtualSwitch, types.RemoveVirtualSwitch{This: s.System, VswitchName: s.Name})
	case step.AddPortGroup:
		return call(ctx, c, methods.AddPortGroup, types.AddPortGroup{This: s.System, Portgrp: s.Spec})
	case step.UpdatePortGroup:
		return call(ctx, c, methods.UpdatePortGroup, types.UpdatePortGroup{This: s.System, PgName: s.From.Name, Portgrp: s.To})
	case step.RemovePortGroup:
		return call(ctx, c, methods.RemovePortGroup, types.RemovePortGroup{This: s.System, PgName: s.Name})
	}
	return fmt.Errorf("internal error: a %T is no edit of a host's network", s)
}

// dvPortGroupSpec is the part of DVPortgroupConfigSpec that is used, in the schema's order. The
// generated type drops an empty description and a count of zero, which the server reads as "no change".
//
//nolint:staticcheck // typeattr is an option of govmomi's XML encoder
type dvPortGroupSpec struct {
	ConfigVersion     string                      `xml:"configVersion,omitempty"`
	Name              string                      `xml:"name,omitempty"`
	NumPorts          *int32                      `xml:"numPorts"`
	PortNameFormat    string                      `xml:"portNameFormat,omitempty"`
	DefaultPortConfig types.BaseDVPortSetting     `xml:"defaultPortConfig,omitempty,typeattr"`
	Description       string                      `xml:"description"`
	Type              string                      `xml:"type,omitempty"`
	Policy            types.BaseDVPortgroupPolicy `xml:"policy,omitempty,typeattr"`
	AutoExpand        *bool                       `xml:"autoExpand"`
}

type dvPortGroupRequest struct {
	This ref             `xml:"_this"`
	Spec dvPortGroupSpec `xml:"spec"`
}

type dvPortGroupBody struct {
	Req *dvPortGroupRequest `xml:"urn:vim25 ReconfigureDVPortgroup_Task"`
}

func (*dvPortGroupBody) Fault() *soap.Fault { return nil }

func (c *Client) reconfigureDVPortGroup(ctx context.Context, s step.ReconfigureDVPortGroup) error {
	send := func(ctx context.Context, r soap.RoundTripper, request *dvPortGroupRequest) (*types.ReconfigureDVPortgroup_TaskResponse, error) {
		var response methods.ReconfigureDVPortgroup_TaskBody
		err := r.RoundTrip(ctx, &dvPortGroupBody{request}, &response)
		return response.Res, err
	}
	return doTask(ctx, c, send, dvPortGroupRequest{This: s.Group, Spec: dvPortGroupSpec{
		ConfigVersion: s.Spec.ConfigVersion, Name: s.Spec.Name, NumPorts: s.Ports, PortNameFormat: s.Spec.PortNameFormat,
		DefaultPortConfig: s.Spec.DefaultPortConfig, Description: s.Spec.Description, Type: s.Spec.Type,
		Policy: s.Spec.Policy, AutoExpand: s.Spec.AutoExpand,
	}})
}

func (c *Client) networkCalls(t step.Table) {
	step.Do(t, func(ctx context.Context, s step.AddSwitch) error {
		return c.editHostNetwork(ctx, s)
	})
	step.Do(t, func(ctx context.Context, s step.UpdateSwitch) error {
		return c.editHostNetwork(ctx, s)
	})
	step.Do(t, func(ctx context.Context, s step.RemoveSwitch) error {
		return c.editHostNetwork(ctx, s)
	})
	step.Do(t, func(ctx context.Context, s step.AddPortGroup) error {
		return c.editHostNetwork(ctx, s)
	})
	step.Do(t, func(ctx context.Context, s step.UpdatePortGroup) error {
		return c.editHostNetwork(ctx, s)
	})
	step.Do(t, func(ctx context.Context, s step.RemovePortGroup) error {
		return c.editHostNetwork(ctx, s)
	})
	step.Make(t, func(ctx context.Context, s step.CreateDVPortGroup) (ref, error) {
		return runTask(ctx, c, methods.CreateDVPortgroup_Task, types.CreateDVPortgroup_Task{This: s.Switch, Spec: s.Spec})
	})
	step.Do(t, c.reconfigureDVPortGroup)
	step.Do(t, func(ctx context.Context, s step.DestroyDVPortGroup) error {
		return doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.Group})
	})
}
