package step

import "github.com/vmware/govmomi/vim25/types"

// Grant adds or updates one principal's permission on an entity, and leaves the others alone.
type Grant struct {
	Entity     Ref
	Permission types.Permission
	Role       string // the name of Permission.RoleId
}

func (s Grant) String() string { return "grant " + s.Role + " to " + s.Permission.Principal }

// ID implements core.Step.
func (s Grant) ID() string { return s.String() }

// Revoke removes one principal's permission from an entity.
type Revoke struct {
	Entity    Ref
	Principal string
	Group     bool
}

func (s Revoke) String() string { return "revoke the permission of " + s.Principal }

// ID implements core.Step.
func (s Revoke) ID() string { return s.String() }
