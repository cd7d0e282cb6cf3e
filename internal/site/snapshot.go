package site

import "github.com/vmware/govmomi/vim25/types"

// SnapshotsOf lists a VM's snapshots, each before its children.
func SnapshotsOf(vm *VM) []types.VirtualMachineSnapshotTree {
	if vm.Snapshots == nil {
		return nil
	}
	return flatten(vm.Snapshots.RootSnapshotList)
}

func flatten(trees []types.VirtualMachineSnapshotTree) (all []types.VirtualMachineSnapshotTree) {
	for _, tree := range trees {
		all = append(append(all, tree), flatten(tree.ChildSnapshotList)...)
	}
	return all
}

// SnapshotNames lists the names of a VM's snapshots.
func SnapshotNames(vm *VM) (names []string) {
	for _, snapshot := range SnapshotsOf(vm) {
		names = append(names, Unescape(snapshot.Name))
	}
	return names
}
