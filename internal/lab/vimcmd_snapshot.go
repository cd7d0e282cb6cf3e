package lab

import (
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	addVMVerb("snapshot.get", "", func(t *tool, m *vm, _ verbArgs) int {
		t.printf("Get Snapshot:\n")
		t.printSnapshots(snapshotRoots(m), 0)
		return 0
	})
	addVMVerb("snapshot.create", "SSBB", func(t *tool, m *vm, args verbArgs) int {
		return t.operate("Create Snapshot", "Create snapshot", &types.CreateSnapshot_Task{
			This: m.Self, Name: args.text(0), Description: args.text(1), Memory: args.flag(2), Quiesce: args.flag(3),
		})
	})
	addVMVerb("snapshot.removeall", "", func(t *tool, m *vm, _ verbArgs) int {
		return t.operate("Remove All Snapshots", "Remove all snapshots", &types.RemoveAllSnapshots_Task{This: m.Self})
	})
	// The second operand asks to remove the children too, and ESXi 7 was seen to ignore it.
	addVMVerb("snapshot.remove", "nB", func(t *tool, m *vm, args verbArgs) int {
		return t.onSnapshot(m, args, "Remove", func(snapshot ref) any { return &types.RemoveSnapshot_Task{This: snapshot} })
	})
	addVMVerb("snapshot.revert", "nb", func(t *tool, m *vm, args verbArgs) int {
		return t.onSnapshot(m, args, "Revert", func(snapshot ref) any {
			return &types.RevertToSnapshot_Task{This: snapshot, SuppressPowerOn: new(args.flag(1))}
		})
	})
}

func snapshotRoots(m *vm) []types.VirtualMachineSnapshotTree {
	if m.Snapshot == nil {
		return nil
	}
	return m.Snapshot.RootSnapshotList
}

func snapshotByID(trees []types.VirtualMachineSnapshotTree, id int64) *ref {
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

func (t *tool) onSnapshot(m *vm, args verbArgs, operation string, request func(snapshot ref) any) int {
	snapshot := snapshotByID(snapshotRoots(m), args.number(0))
	if snapshot == nil {
		return t.report(invalidArgument("snapshotId"))
	}
	status := t.operate(operation+" Snapshot", operation+" snapshot", request(*snapshot))
	t.printSnapshots(snapshotRoots(m), 0)
	return status
}

func (t *tool) printSnapshots(trees []types.VirtualMachineSnapshotTree, depth int) {
	kind, dashes := "CHILD", strings.Repeat("--", depth+1)
	if depth == 0 {
		kind = "ROOT"
	}
	for _, tree := range trees {
		created := tree.CreateTime.UTC()
		t.printf("%s|-%s\n", dashes[2:], kind)
		t.printf("%sSnapshot Name        : %s\n", dashes, tree.Name)
		t.printf("%sSnapshot Id        : %d\n", dashes, tree.Id)
		t.printf("%sSnapshot Desciption  : %s\n", dashes, tree.Description) // the host's own spelling
		t.printf("%sSnapshot Created On  : %s %d%s\n", dashes, created.Format("1/2/2006"), created.Hour(), created.Format(":4:5"))
		t.printf("%sSnapshot State       : %s\n", dashes, strings.ToLower(powerWords[tree.State]))
		t.printSnapshots(tree.ChildSnapshotList, depth+1)
	}
}
