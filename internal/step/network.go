package step

import "github.com/vmware/govmomi/vim25/types"

// AddSwitch makes a standard switch with no uplinks and the host's default policy.
// System is a host's network system, here and below. A host takes names as they are, unescaped.
type AddSwitch struct {
	System Ref
	Name   string
	Ports  int32
}

func (AddSwitch) String() string { return "create the switch" }

// ID implements core.Step.
func (s AddSwitch) ID() string { return s.String() }

// UpdateSwitch takes a standard switch from one complete spec to another.
type UpdateSwitch struct {
	System   Ref
	Name     string
	From, To types.HostVirtualSwitchSpec
}

func (UpdateSwitch) String() string { return "reconfigure the switch" }

// ID implements core.Step.
func (s UpdateSwitch) ID() string { return s.String() }

// RemoveSwitch deletes a standard switch that has no port groups.
type RemoveSwitch struct {
	System Ref
	Name   string
}

func (RemoveSwitch) String() string { return "delete the switch" }

// ID implements core.Step.
func (s RemoveSwitch) ID() string { return s.String() }

// AddPortGroup makes a standard port group.
type AddPortGroup struct {
	System Ref
	Spec   types.HostPortGroupSpec
}

func (AddPortGroup) String() string { return "create the port group" }

// ID implements core.Step.
func (s AddPortGroup) ID() string { return s.String() }

// UpdatePortGroup takes a standard port group from one complete spec to another. What To leaves unset is inherited.
type UpdatePortGroup struct {
	System   Ref
	From, To types.HostPortGroupSpec
}

func (UpdatePortGroup) String() string { return "reconfigure the port group" }

// ID implements core.Step.
func (s UpdatePortGroup) ID() string { return s.String() }

// RemovePortGroup deletes a standard port group that nothing uses.
type RemovePortGroup struct {
	System       Ref
	Name, Switch string
}

func (RemovePortGroup) String() string { return "delete the port group" }

// ID implements core.Step.
func (s RemovePortGroup) ID() string { return s.String() }

// CreateDVPortGroup makes a distributed port group.
type CreateDVPortGroup struct {
	Switch Ref
	Spec   types.DVPortgroupConfigSpec
}

func (CreateDVPortGroup) String() string { return "create the port group" }

// ID implements core.Step.
func (s CreateDVPortGroup) ID() string { return s.String() }

// ReconfigureDVPortGroup edits a distributed port group that still has the spec's ConfigVersion.
// The spec's Description counts even if it is empty, and Ports, if set, even if it is zero.
type ReconfigureDVPortGroup struct {
	Group Ref
	Spec  types.DVPortgroupConfigSpec
	Ports *int32
}

func (ReconfigureDVPortGroup) String() string { return "reconfigure the port group" }

// ID implements core.Step.
func (s ReconfigureDVPortGroup) ID() string { return s.String() }

// DestroyDVPortGroup deletes a distributed port group that nothing uses.
type DestroyDVPortGroup struct{ Group Ref }

func (DestroyDVPortGroup) String() string { return "delete the port group" }

// ID implements core.Step.
func (s DestroyDVPortGroup) ID() string { return s.String() }
