package snapshot

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// revert is planned once in every run: the server does not say whether the guest has written since the snapshot.
func (s *planner) revert(n node) {
	reverted := step.Called[types.RevertToSnapshot_Task](s.facts.Done, nil)
	if reverted && s.tree.current == n.Snapshot && s.vm.Runtime.PowerState == n.State {
		s.dropInheritedMarks()
		return
	}
	saved, _ := site.Read[mo.VirtualMachineSnapshot](s.facts, n.Snapshot, "config")
	var edit core.Edit
	edit.Note("state", present, revert)
	if current := s.tree.get(s.tree.current); current == nil {
		edit.Note("current_snapshot", nil, n.name())
	} else if current.Snapshot != n.Snapshot {
		edit.Note("current_snapshot", current.name(), n.name())
	}
	if s.vm.Running() && n.State == types.VirtualMachinePowerStatePoweredOn {
		s.Restart = append(s.Restart, "the revert stops the running guest, and resumes the one that the snapshot saved")
	}
	core.Set(&edit, "power_state", &s.vm.Runtime.PowerState, &n.State)
	s.Do(revertCall(s.vm, n), edit.Changes...)

	s.tree.current = n.Snapshot
	if !s.vm.Running() {
		s.vm.Guest = types.GuestInfo{}
	}
	if saved != nil {
		s.restore(saved.Config)
		s.dropInheritedMarks()
	}
}

func (s *planner) restore(saved types.VirtualMachineConfigInfo) {
	for _, disk := range flatDisks(s.vm.Config) {
		file := base(disk).FileName
		if !slices.ContainsFunc(flatDisks(&saved), func(kept *backing) bool { return base(kept).FileName == file }) {
			s.Warn("the disk %s is newer than the snapshot, so the revert takes it from the VM", file)
		}
	}
	saved.Name, saved.Files = s.vm.Config.Name, s.vm.Config.Files
	s.vm.Config = withBackings(&saved, s.layered)
}
