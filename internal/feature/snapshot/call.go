package snapshot

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// describeCall has no command in the host's shell.
func describeCall(n node, name, description string) step.Call {
	// govmomi's type would leave out an empty description.
	type RenameSnapshot struct {
		This        site.Ref `xml:"_this"`
		Name        string   `xml:"name"`
		Description string   `xml:"description"`
	}
	return step.Call{Text: "update the snapshot", Request: RenameSnapshot{n.Snapshot, site.Escape(name), description}}
}

// revertCall drops a VM's present state for a snapshot's, its power included.
func revertCall(vm *site.VM, n node) step.Call {
	const keepPowerState = "0"
	return step.Call{
		Text: "revert", Destructive: true,
		Request: types.RevertToSnapshot_Task{This: n.Snapshot},
		Shell:   []step.Command{step.VimCmd("vmsvc/snapshot.revert", vm.Ref.Value, fmt.Sprint(n.Id), keepPowerState)},
	}
}

// removeCall keeps the VM's present state.
func removeCall(vm *site.VM, n node, children bool) step.Call {
	call := step.Call{
		Text: fmt.Sprintf("remove %q (id %d)", n.name(), n.Id), Destructive: true,
		Request: types.RemoveSnapshot_Task{This: n.Snapshot, RemoveChildren: children},
		Shell:   []step.Command{step.VimCmd("vmsvc/snapshot.remove", vm.Ref.Value, fmt.Sprint(n.Id))},
	}
	if children {
		call.NoShell = "vim-cmd leaves a snapshot's children in place"
	}
	return call
}

func removeAllCall(vm *site.VM) step.Call {
	return step.Call{
		Text: "remove all snapshots", Destructive: true,
		Request: types.RemoveAllSnapshots_Task{This: vm.Ref},
		Shell:   []step.Command{step.VimCmd("vmsvc/snapshot.removeall", vm.Ref.Value)},
	}
}
