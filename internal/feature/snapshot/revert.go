package snapshot

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func configOf(n node) site.Object[mo.VirtualMachineSnapshot] {
	return site.Object[mo.VirtualMachineSnapshot]{Ref: n.Snapshot, Properties: "config"}
}

// foreseeConfig lets a later task of the dry run revert to a snapshot that only this one would take.
func (s *planner) foreseeConfig(n node) {
	core.Foresee(s.Plan, configOf(n), &mo.VirtualMachineSnapshot{Config: *hardware.WithoutSecrets(s.vm).Config}, "")
}

// revert is planned once in every run: the server does not say whether the guest has written since the snapshot.
func (s *planner) revert(n node) {
	if s.tree.current == n.Snapshot && s.vm.Runtime.PowerState == n.State && core.Did[step.RevertToSnapshot](s.facts.Done, nil) {
		return
	}
	saved, _ := core.Ask(s.facts, configOf(n))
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
	s.Do(step.RevertToSnapshot{Snapshot: n.target(s.vm)}, edit.Changes...)

	if s.tree.current = n.Snapshot; !s.vm.Running() {
		s.vm.Guest = types.GuestInfo{}
	}
	if saved != nil {
		s.restore(saved.Config)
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
	s.vm.Config = withBackings(&saved, layered)
}
