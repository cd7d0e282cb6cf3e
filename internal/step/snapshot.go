package step

import "github.com/vmware/govmomi/vim25/types"

// TakeSnapshot makes a snapshot below the current one. The API returns it. The shell is not told which one it
// made, so it fails with core.ErrStale instead if the VM has come to have one that is not in Known.
type TakeSnapshot struct {
	VM                VM
	Name, Description string
	Memory, Quiesce   bool
	Known             []types.VirtualMachineSnapshotTree
}

func (TakeSnapshot) String() string { return "take the snapshot" }

// ID implements core.Step.
func (s TakeSnapshot) ID() string { return s.VM.Ref.Value + " " + s.Name }
