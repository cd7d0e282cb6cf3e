package network

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// addSwitch makes a switch with no uplinks and the host's default policy. A host takes names unescaped.
func (h *host) addSwitch(name string, ports int32) step.Call {
	spec := &types.HostVirtualSwitchSpec{NumPorts: ports}
	return step.Call{
		Text:    "create the switch",
		Request: types.AddVirtualSwitch{This: h.system, VswitchName: name, Spec: spec},
		Shell:   []step.Command{esxcli("add", switchOption(name), fmt.Sprint("--ports=", ports))},
	}
}

// updateSwitch takes a switch from one complete spec to another.
func (h *host) updateSwitch(name string, from, to types.HostVirtualSwitchSpec) step.Call {
	call := step.Call{
		Text:    "reconfigure the switch",
		Request: types.UpdateVirtualSwitch{This: h.system, VswitchName: name, Spec: to},
		Shell:   switchCommands(name, from, to),
	}
	if from.NumPorts != to.NumPorts {
		call.NoShell = fmt.Sprintf(
			"number_of_ports: esxcli sets it only for a new switch, and this one has %d. Leave it out", from.NumPorts)
	}
	return call
}

func (h *host) removeSwitch(name string) step.Call {
	return step.Call{
		Text:        "delete the switch",
		Request:     types.RemoveVirtualSwitch{This: h.system, VswitchName: name},
		Shell:       []step.Command{esxcli("remove", switchOption(name))},
		Destructive: true,
	}
}

func (h *host) addPortGroup(spec types.HostPortGroupSpec) step.Call {
	add := esxcli("portgroup add", groupOption(spec.Name), switchOption(spec.VswitchName))
	return step.Call{
		Text:    "create the port group",
		Request: types.AddPortGroup{This: h.system, Portgrp: spec},
		Shell:   append([]step.Command{add}, portGroupCommands(types.HostPortGroupSpec{}, spec)...),
	}
}

// updatePortGroup takes a port group from one complete spec to another. What that leaves unset is inherited.
func (h *host) updatePortGroup(from, to types.HostPortGroupSpec) step.Call {
	return step.Call{
		Text:    "reconfigure the port group",
		Request: types.UpdatePortGroup{This: h.system, PgName: from.Name, Portgrp: to},
		Shell:   portGroupCommands(from, to),
	}
}

func (h *host) removePortGroup(spec types.HostPortGroupSpec) step.Call {
	remove := esxcli("portgroup remove", groupOption(spec.Name), switchOption(spec.VswitchName))
	return step.Call{
		Text:        "delete the port group",
		Request:     types.RemovePortGroup{This: h.system, PgName: spec.Name},
		Shell:       []step.Command{remove},
		Destructive: true,
	}
}

func createDVPortGroup(vswitch site.Ref, c types.DVPortgroupConfigInfo) step.Call {
	spec := types.DVPortgroupConfigSpec{
		Name: c.Name, NumPorts: c.NumPorts, DefaultPortConfig: c.DefaultPortConfig, Description: c.Description,
		Type: c.Type, Policy: c.Policy, AutoExpand: c.AutoExpand,
	}
	return step.Call{Text: "create the port group", Request: types.CreateDVPortgroup_Task{This: vswitch, Spec: spec}}
}

// ReconfigureDVPortgroup_Task stands in for govmomi's request, which drops an empty description and
// a count of zero. The server reads those as "no change".
type ReconfigureDVPortgroup_Task struct {
	This site.Ref        `xml:"_this"`
	Spec dvPortGroupSpec `xml:"spec"`
}

// dvPortGroupSpec is the part of DVPortgroupConfigSpec that is used, in the schema's order.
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

// reconfigureDVPortGroup repeats what does not change, rather than count on the server to keep what is left out.
// Without ports, the server chooses their number.
func reconfigureDVPortGroup(group site.Ref, c types.DVPortgroupConfigInfo, ports *int32) step.Call {
	spec := dvPortGroupSpec{
		ConfigVersion: c.ConfigVersion, Name: c.Name, NumPorts: ports, PortNameFormat: c.PortNameFormat,
		DefaultPortConfig: c.DefaultPortConfig, Description: c.Description, Type: c.Type, Policy: c.Policy,
		AutoExpand: c.AutoExpand,
	}
	return step.Call{Text: "reconfigure the port group", Request: ReconfigureDVPortgroup_Task{This: group, Spec: spec}}
}

func destroyDVPortGroup(group site.Ref) step.Call {
	return step.Call{Text: "delete the port group", Request: types.Destroy_Task{This: group}, Destructive: true}
}
