package modules

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/fleet"
	"plumb.vmware/internal/modutil"
)

// failuresShown bounds the task's message. Each entry has its own too.
const failuresShown = 10

type fleetArgs struct {
	Connection
	fleet.Options
}

type fleetResult struct {
	Result
	Guests []fleetGuest `json:"guests,omitzero" doc:"What became of each entry, in their order, with C(changed), C(failed) and, if it failed, C(msg)."`
}

type fleetGuest struct {
	Name    string        `json:"name" doc:"The VM's name."`
	Changed bool          `json:"changed" doc:"Whether it changed, or in a dry run would."`
	Failed  bool          `json:"failed" doc:"Whether it failed, or was not started."`
	Msg     string        `json:"msg" doc:"Why it failed; otherwise empty."`
	Changes []core.Change `json:"changes" doc:"Its changes. In the task's own C(changes), their paths start with C(guests[NAME].)."`
	guestOutcome
}

// Fleet is the module esxi_fleet.
func Fleet() modutil.Module {
	return modutil.Define(fleetDoc, func(ctx context.Context, task *modutil.Task, args *fleetArgs) (fleetResult, error) {
		return withSession(ctx, task, &args.Connection, func(s *session) (fleetResult, error) {
			members, err := args.Converge(ctx, s.Runner)
			if err != nil {
				return fleetResult{Result: s.report()}, err
			}
			return s.reportFleet(members), fleetError(members)
		})
	})
}

func (s *session) reportFleet(members []*fleet.Member) fleetResult {
	reports, guests, changes := make([]core.Report, len(members)), make([]fleetGuest, len(members)), []core.Change{}
	for i, m := range members {
		reports[i] = m.Report
		guests[i] = fleetGuest{Name: m.Name, Changed: m.Changed, Failed: m.Err != nil, Changes: m.Changes, guestOutcome: guestOutcomeOf(m.Outcome)}
		if m.Err != nil {
			guests[i].Msg = m.Err.Error()
		}
		for _, change := range m.Changes {
			change.Path = "guests[" + m.Label + "]." + change.Path
			changes = append(changes, change)
		}
	}
	result := fleetResult{s.report(reports...), guests}
	result.Changes = changes
	return result
}

func fleetError(members []*fleet.Member) error {
	failed := slices.DeleteFunc(slices.Clone(members), func(m *fleet.Member) bool { return m.Err == nil })
	if len(failed) == 0 {
		return nil
	}
	lines := []error{fmt.Errorf("%d of %d VMs failed", len(failed), len(members))}
	for _, m := range failed[:min(len(failed), failuresShown)] {
		lines = append(lines, fmt.Errorf("%s: %w", m, m.Err))
	}
	if more := len(failed) - failuresShown; more > 0 {
		lines = append(lines, fmt.Errorf("and %d more: see msg in each of guests", more))
	}
	return errors.Join(lines...)
}

var fleetDoc = modutil.Doc{
	Name:    "esxi_fleet",
	Summary: "Converge many VMs in one task",
	Description: []string{
		"Does for each entry what C(esxi_guest) does, with one login and shared reads. Hundreds of unchanged VMs cost about as many requests as one.",
		"Every entry is validated and planned before the first write. Invalid arguments, or two entries for one VM, fail the task with nothing done.",
		"A VM that is refused or fails does not stop the others. The task then fails, and C(guests) says what became of each.",
	},
	Notes: []string{
		"C(--diff) prints one block for each VM that changes. Ansible prints no diff for a task that fails, so read C(changes) then.",
		"I(defaults) may give the entries 2,000,000 values in all.",
		"A VM that has work to do is read and planned again when its turn comes. One that has none is reported as it was when the task began.",
		"Entries start in their order, but a clone waits for the entry of its I(template), and is not made if that fails.",
		"For a rolling restart, set I(allow_power_cycling) and I(wait_for_ip_address): at most I(parallel) VMs are then down, not counting those that failed.",
		"After a signal no further VM is started. Running the task again finishes the rest.",
	},
	Examples: `
- name: Three web servers, one of them larger
  plumb.vmware.esxi_fleet:
    defaults:
      template: golden
      state: poweredon
      hardware:
        num_cpus: 2
        memory_mb: 2048
      networks:
        - name: VM Network
    guests:
      - name: web1
      - name: web2
      - name: web3
        hardware:
          memory_mb: 8192
  register: web

- name: Give them more CPUs, restarting one at a time
  plumb.vmware.esxi_fleet:
    parallel: 1
    defaults:
      allow_power_cycling: true
      wait_for_ip_address: true
      hardware:
        num_cpus: 4
    guests:
      - name: web1
      - name: web2
      - name: web3
`,
}
