package step

import "fmt"

// Snapshot is the snapshot that a step works on. The API takes Ref, and the shell VM and Number.
type Snapshot struct {
	VM     VM
	Ref    Ref
	Number int32
	Name   string
}

// TakeSnapshot makes a snapshot below the current one.
type TakeSnapshot struct {
	VM                VM
	Name, Description string
	Memory, Quiesce   bool
}

func (TakeSnapshot) String() string { return "take the snapshot" }

// ID implements core.Step.
func (s TakeSnapshot) ID() string { return s.String() }

// DescribeSnapshot gives a snapshot a name and a description. The shell cannot.
type DescribeSnapshot struct {
	Snapshot
	NewName, Description string
}

func (DescribeSnapshot) String() string { return "update the snapshot" }

// ID implements core.Step.
func (s DescribeSnapshot) ID() string { return s.String() }

// RevertToSnapshot drops a VM's present state for a snapshot's, its power included.
type RevertToSnapshot struct{ Snapshot }

func (RevertToSnapshot) String() string { return "revert" }

// ID implements core.Step.
func (s RevertToSnapshot) ID() string { return s.String() }

// RemoveSnapshot removes a snapshot, and keeps the VM's present state. The shell cannot take the Children.
type RemoveSnapshot struct {
	Snapshot
	Children bool
}

func (s RemoveSnapshot) String() string { return fmt.Sprintf("remove %q (id %d)", s.Name, s.Number) }

// ID implements core.Step.
func (s RemoveSnapshot) ID() string { return s.String() }

// RemoveAllSnapshots removes every snapshot of a VM, and keeps its present state.
type RemoveAllSnapshots struct{ VM VM }

func (RemoveAllSnapshots) String() string { return "remove all snapshots" }

// ID implements core.Step.
func (s RemoveAllSnapshots) ID() string { return s.String() }
