package step

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/types"
)

// CreatePool makes a resource pool. Every field of both allocations is set.
type CreatePool struct {
	Parent Ref
	Name   string
	Path   string // for messages
	Spec   types.ResourceConfigSpec
}

func (s CreatePool) String() string { return "create " + s.Path }

// ID implements core.Step.
func (s CreatePool) ID() string { return s.String() }

// Allocate sets the CPU and memory of a resource pool or vApp. Every field of both allocations is set.
type Allocate struct {
	Pool Ref
	Spec types.ResourceConfigSpec
}

func (Allocate) String() string { return "set the allocation" }

// ID implements core.Step.
func (s Allocate) ID() string { return s.String() }

// MoveIntoPool puts a VM, pool or vApp into another pool or vApp of its cluster, running or not. It needs vCenter.
type MoveIntoPool struct {
	Entity, Pool   Ref
	Name, PoolName string
}

func (s MoveIntoPool) String() string { return fmt.Sprintf("move %q into %q", s.Name, s.PoolName) }

// ID implements core.Step.
func (s MoveIntoPool) ID() string { return s.String() }

// DeletePool deletes an empty resource pool.
type DeletePool struct{ Pool Ref }

func (DeletePool) String() string { return "delete" }

// ID implements core.Step.
func (s DeletePool) ID() string { return s.String() }

// Destroys is for core.Destroys.
func (DeletePool) Destroys() bool { return true }
