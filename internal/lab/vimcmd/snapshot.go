package vimcmd

import (
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

func installSnapshot(l *kernel.Lab) {
	addVMVerb(l, "snapshot.get", "", func(t *hostd.Tool, m *machine.VM, _ verbArgs) int {
		t.Printf("Get Snapshot:\n")
		printSnapshots(t, snapshotRoots(m), 0)
		return 0
	})
	addVMVerb(l, "snapshot.create", "SSBB", func(t *hostd.Tool, m *machine.VM, args verbArgs) int {
		return operate(t, "Create Snapshot", "Create snapshot", &types.CreateSnapshot_Task{
			This: m.Self, Name: args.text(0), Description: args.text(1), Memory: args.flag(2), Quiesce: args.flag(3),
		})
	})
	addVMVerb(l, "snapshot.removeall", "", func(t *hostd.Tool, m *machine.VM, _ verbArgs) int {
		return operate(t, "Remove All Snapshots", "Remove all snapshots", &types.RemoveAllSnapshots_Task{This: m.Self})
	})
	// The second operand asks to remove the children too, and ESXi 7 was seen to ignore it.
	addVMVerb(l, "snapshot.remove", "nB", func(t *hostd.Tool, m *machine.VM, args verbArgs) int {
		return onSnapshot(t, m, args, "Remove", func(snapshot vim.Ref) any {
			return &types.RemoveSnapshot_Task{This: snapshot}
		})
	})
	addVMVerb(l, "snapshot.revert", "nb", func(t *hostd.Tool, m *machine.VM, args verbArgs) int {
		return onSnapshot(t, m, args, "Revert", func(snapshot vim.Ref) any {
			return &types.RevertToSnapshot_Task{This: snapshot, SuppressPowerOn: new(args.flag(1))}
		})
	})
}

func snapshotRoots(m *machine.VM) []types.VirtualMachineSnapshotTree {
	if m.Snapshot == nil {
		return nil
	}
	return m.Snapshot.RootSnapshotList
}

func snapshotByID(trees []types.VirtualMachineSnapshotTree, id int64) *vim.Ref {
	for _, tree := range trees {
		if int64(tree.Id) == id {
			return &tree.Snapshot
		}
		if found := snapshotByID(tree.ChildSnapshotList, id); found != nil {
			return found
		}
	}
	return nil
}

func onSnapshot(t *hostd.Tool, m *machine.VM, args verbArgs, operation string, request func(snapshot vim.Ref) any) int {
	snapshot := snapshotByID(snapshotRoots(m), args.number(0))
	if snapshot == nil {
		return t.Report(vim.InvalidArgument("snapshotId"))
	}
	status := operate(t, operation+" Snapshot", operation+" snapshot", request(*snapshot))
	printSnapshots(t, snapshotRoots(m), 0)
	return status
}

func printSnapshots(t *hostd.Tool, trees []types.VirtualMachineSnapshotTree, depth int) {
	kind, dashes := "CHILD", strings.Repeat("--", depth+1)
	if depth == 0 {
		kind = "ROOT"
	}
	for _, tree := range trees {
		created := tree.CreateTime.UTC()
		t.Printf("%s|-%s\n", dashes[2:], kind)
		t.Printf("%sSnapshot Name        : %s\n", dashes, tree.Name)
		t.Printf("%sSnapshot Id        : %d\n", dashes, tree.Id)
		t.Printf("%sSnapshot Desciption  : %s\n", dashes, tree.Description) // the host's own spelling
		t.Printf("%sSnapshot Created On  : %s %d%s\n", dashes, created.Format("1/2/2006"), created.Hour(),
			created.Format(":4:5"))
		t.Printf("%sSnapshot State       : %s\n", dashes, strings.ToLower(powerWords[tree.State]))
		printSnapshots(t, tree.ChildSnapshotList, depth+1)
	}
}
