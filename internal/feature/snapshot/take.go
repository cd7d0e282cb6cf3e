package snapshot

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (s *planner) take() {
	// A VM that is not running has no memory to save, and nothing to flush.
	take := step.TakeSnapshot{
		VM: s.vm.Target(), Name: s.SnapshotName, Description: core.Or(s.Description, ""),
		Memory: s.Memory && s.vm.Running(), Quiesce: s.Quiesce && s.vm.Running(),
	}
	s.vet(take)
	var edit core.Edit
	edit.Note("state", absent, present)
	if take.Description != "" {
		edit.Note("description", nil, take.Description)
	}
	if take.Memory {
		edit.Note("memory_dump", nil, true)
	}
	if take.Quiesce {
		edit.Note("quiesce", nil, true)
	}
	s.Do(take, edit.Changes...)

	made := node{parent: s.tree.current}
	made.Snapshot = site.PlannedRef("VirtualMachineSnapshot", fmt.Sprintf("%s/%d", s.vm.Ref.Value, s.tree.nextID()))
	made.Vm, made.Id, made.Name, made.Description = s.vm.Ref, s.tree.nextID(), site.Escape(take.Name), take.Description
	made.State, made.Quiesced = s.vm.Runtime.PowerState, take.Quiesce
	if s.vm.Running() && !take.Memory {
		made.State = types.VirtualMachinePowerStatePoweredOff
	}
	s.tree.nodes, s.tree.current = append(s.tree.nodes, made), made.Snapshot
	s.foreseeConfig(made)
	s.vm.Config = withBackings(s.vm.Config, layered)
}

// vet refuses what the server would fail at, or quietly leave out.
func (s *planner) vet(take step.TakeSnapshot) {
	s.Refused("snapshot_name", site.CheckName(take.Name))
	switch {
	case take.Quiesce && take.Memory:
		s.Refuse("quiesce: the server does not quiesce a guest whose memory it saves. Leave out quiesce or memory_dump")
	case take.Quiesce && !s.vm.ToolsRunning():
		s.Refuse("quiesce: needs VMware Tools running in the guest. Start them, or leave out quiesce")
	}
	for _, disk := range flatDisks(s.vm.Config) {
		switch {
		case independent(disk) && take.Memory:
			s.Refuse("memory_dump: is not possible with the independent disk %s. Leave out memory_dump", disk.FileName)
		case independent(disk):
			s.Warn("the disk %s is independent, so the snapshot leaves it out", disk.FileName)
		case disk.Sharing == string(types.VirtualDiskSharingSharingMultiWriter):
			s.Refuse("the disk %s is shared with multi-writer, which rules out snapshots. Make it independent first", disk.FileName)
		}
	}
}

// describe converges the name and description of a snapshot that exists.
func (s *planner) describe(n *node) {
	s.confirm(*n)
	update := step.DescribeSnapshot{Snapshot: n.target(s.vm), NewName: n.name(), Description: n.Description}
	var edit core.Edit
	if core.Set(&edit, "new_snapshot_name", &update.NewName, core.Given(s.NewName)) {
		if taken := s.tree.named(s.NewName); len(taken) > 0 {
			s.Refuse("new_snapshot_name: the VM has %s already. Choose another name, or remove that snapshot", list(taken))
		}
	}
	option := "description"
	if s.NewDescription != nil {
		option = "new_description"
	}
	if want := cmp.Or(s.NewDescription, s.Description); want != nil && !sameText(*want, n.Description) {
		core.Set(&edit, option, &update.Description, want)
	}
	if len(edit.Changes) == 0 {
		return
	}
	for _, change := range edit.Changes {
		if s.shell {
			s.Refuse("%s: is %s now, and the host's shell has no command that changes it. Leave the option out, or change it in the host client",
				change.Path, core.Show(change.Before))
		}
	}
	s.Do(update, edit.Changes...)
	n.Name, n.Description = site.Escape(update.NewName), update.Description
}

// sameText overlooks what XML and the host's files may do to line ends and outer blanks.
func sameText(a, b string) bool {
	plain := func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
	return plain(a) == plain(b)
}

// confirm fails if the snapshot that this run took is less than was asked for.
func (s *planner) confirm(n node) {
	if !n.Quiesced && core.Did(s.facts.Done, func(take step.TakeSnapshot) bool { return take.Quiesce }) {
		s.Refuse("quiesce: the server took the snapshot without quiescing the guest. Check VMware Tools, then remove it and take it again")
	}
	if n.State != types.VirtualMachinePowerStatePoweredOn && core.Did(s.facts.Done, func(take step.TakeSnapshot) bool { return take.Memory }) {
		s.Refuse("memory_dump: the server took the snapshot without the memory. Remove it, and take it again while the VM runs")
	}
}
