package lab

import "fmt"

// snapshotShelf stands for the .vmsd files of VMs that a lone host has unregistered.
type snapshotShelf struct{ byFile map[file]shelvedSnapshots }

type shelvedSnapshots struct {
	instanceUUID string
	all          []*snapshot
	current      *snapshot
	last         int32
}

func (l *Lab) shelveSnapshots(v *vm) {
	shelf := state[snapshotShelf](l)
	if shelf.byFile == nil {
		shelf.byFile = map[file]shelvedSnapshots{}
	}
	if !l.isVCenter() && v.Config != nil {
		shelf.byFile[v.vmx] = shelvedSnapshots{v.Config.InstanceUuid, v.snapshots, v.current, v.lastSnapshot}
	}
}

// reattachSnapshots gives a VM that is registered again its snapshots back, under its new id.
func (l *Lab) reattachSnapshots(v *vm) {
	shelved := state[snapshotShelf](l).byFile[v.vmx]
	if v.Config == nil || v.Config.InstanceUuid != shelved.instanceUUID || len(shelved.all) == 0 {
		return
	}
	v.snapshots, v.current, v.lastSnapshot = shelved.all, shelved.current, shelved.last
	for _, s := range v.snapshots {
		s.Self.Value, s.Vm = fmt.Sprintf("%s-snapshot-%d", v.Self.Value, s.info.Id), v.Self
		s.info.Snapshot, s.info.Vm, l.objects[s.Self] = s.Self, v.Self, s
	}
	l.saveSnapshots(v)
}
