package step

import "fmt"

// Snapshot is the snapshot that a step works on. The API takes Ref, and the shell VM and ID.
type Snapshot struct {
	VM   VM
	Ref  Ref
	ID   int32
	Name string
}

// TakeSnapshot makes a snapshot below the current one.
type TakeSnapshot struct {
	VM                VM
	Name, Description string
	Memory, Quiesce   bool
}

func (TakeSnapshot) String() string { return "take the snapshot" }

// DescribeSnapshot gives a snapshot a name and a description. The shell cannot.
type DescribeSnapshot struct {
	Snapshot
	NewName, Description string
}

func (DescribeSnapshot) String() string { return "update the snapshot" }

// RevertToSnapshot drops a VM's present state for a snapshot's, its power included.
type RevertToSnapshot struct{ Snapshot }

func (RevertToSnapshot) String() string { return "revert" }

// RemoveSnapshot removes a snapshot, and keeps the VM's present state. The shell cannot take the Children.
type RemoveSnapshot struct {
	Snapshot
	Children bool
}

func (s RemoveSnapshot) String() string { return fmt.Sprintf("remove %q (id %d)", s.Name, s.ID) }

// RemoveAllSnapshots removes every snapshot of a VM, and keeps its present state.
type RemoveAllSnapshots struct{ VM VM }

func (RemoveAllSnapshots) String() string { return "remove all snapshots" }
