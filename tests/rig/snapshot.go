package rig

import (
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// SnapshotTree draws the VM's snapshots as "a(b c*)", with a star on the current one.
func (vm VM) SnapshotTree() string {
	if vm.Snapshot == nil {
		return ""
	}
	return vm.draw(vm.Snapshot.RootSnapshotList)
}

func (vm VM) draw(siblings []types.VirtualMachineSnapshotTree) string {
	names := make([]string, len(siblings))
	for i, s := range siblings {
		names[i] = s.Name
		if current := vm.Snapshot.CurrentSnapshot; current != nil && *current == s.Snapshot {
			names[i] += "*"
		}
		if len(s.ChildSnapshotList) > 0 {
			names[i] += "(" + vm.draw(s.ChildSnapshotList) + ")"
		}
	}
	return strings.Join(names, " ")
}
