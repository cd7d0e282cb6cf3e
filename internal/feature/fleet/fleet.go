// Package fleet converges many VMs with package guest's planner.
//
// All entries are first rehearsed together, as in a dry run, so that they share their reads. That
// settles those with nothing to do. Each of the others is planned anew when its turn comes.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest"
	"plumb.vmware/internal/site"
)

// Options describe a fleet.
type Options struct {
	Defaults guest.Options   `arg:"defaults" inherit:"partial" doc:"Merged under each entry of I(guests). Mappings are merged at every depth, and an entry's list replaces the list here. An empty text in an entry cancels a text here."`
	Guests   []guest.Options `arg:"guests" required:"true" max:"10000" over:"defaults" doc:"The VMs. Two entries for one VM are an error."`
	Parallel int             `arg:"parallel" default:"8" min:"1" max:"64" doc:"How many VMs are changed at once. A VM that is being restarted counts until it is back; one that is only waited for does not."`
}

// Member is an entry, and what became of it.
type Member struct {
	core.Outcome[guest.State]
	// Name is the VM's name, and Label that or, among namesakes, its path.
	Name, Label string

	options *guest.Options
	index   int
	// found is the VM as the rehearsal saw it, or nil.
	found *site.VM
	// after lists the members that come first, and sources those among them that this one is cloned from.
	after, sources []*Member
}

// Converge returns a member for each entry, in their order. If it fails, nothing was written.
func (o *Options) Converge(ctx context.Context, r *core.Runner) ([]*Member, error) {
	members := make([]*Member, len(o.Guests))
	for i := range members {
		members[i] = &Member{options: &o.Guests[i], index: i}
	}
	rehearse(ctx, r, nil, members)
	link(members, r.DryRun)
	waves := wavesOf(members)
	rehearseFollowers(ctx, r, waves)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := checkTwins(members); err != nil {
		return nil, err
	}
	label(members)
	if !r.DryRun {
		newCrew(r, o.Parallel).work(ctx, waves)
	}
	return members, nil
}

// rehearse plans members as a dry run does, as if the tasks that left the records had been real.
func rehearse(ctx context.Context, r *core.Runner, records []core.Record, members []*Member) {
	dry := *r
	dry.DryRun, dry.Parallel, dry.Ledger = true, runtime.GOMAXPROCS(0), r.Ledger.With(r.Server, records)
	jobs := make([]core.Job[guest.State], len(members))
	for i, m := range members {
		jobs[i] = core.Job[guest.State]{Subject: m.options.Subject(), Plan: func(f *core.Facts, p *core.Plan) guest.State {
			m.found, _ = m.options.Find(f) // the planner refuses with the error
			return m.options.Plan(f, p)
		}}
	}
	for i, outcome := range core.Converge(ctx, &dry, jobs...) {
		members[i].Outcome = outcome
	}
}

// rehearseFollowers plans each later wave again, now in the light of those before it.
func rehearseFollowers(ctx context.Context, r *core.Runner, waves [][]*Member) {
	var records []core.Record
	for n := 1; n < len(waves); n++ {
		for _, m := range waves[n-1] {
			records = append(records, m.Records...)
		}
		rehearse(ctx, r, records, slices.DeleteFunc(slices.Clone(waves[n]), (*Member).failWithSource))
	}
}

// failWithSource keeps a VM from being cloned from one that is not as its entry says, which no later run would mend.
func (m *Member) failWithSource() bool {
	for _, source := range m.sources {
		if source.Err != nil {
			m.fail(fmt.Errorf("template: not cloned, since %s failed", source))
			return true
		}
	}
	return false
}

func (m *Member) fail(err error) {
	m.Outcome = core.Outcome[guest.State]{Report: core.Report{Subject: m.Subject, Changes: []core.Change{}, Err: fmt.Errorf("%s: %w", m.Subject, err)}}
}

// String is the entry's path in the task.
func (m *Member) String() string { return fmt.Sprintf("guests[%d]", m.index) }

// hasWork reports whether the rehearsal left anything to do, or could not tell.
func (m *Member) hasWork() bool { return m.Err == nil && len(m.Done)+len(m.after) > 0 }

func label(members []*Member) {
	count := map[string]int{}
	for _, m := range members {
		m.Name = cmp.Or(m.options.Name, core.Copy(m.found).Name, m.options.MOID, m.options.UUID)
		count[m.Name]++
	}
	for _, m := range members {
		if m.Label = m.Name; count[m.Name] > 1 {
			if vm := cmp.Or(m.State.VM, m.found); vm != nil {
				m.Label = vm.Path()
			}
			// A lone host lets namesakes share a folder.
			if m.found != nil && m.options.ByID() {
				m.Label += " (" + m.found.Ref.Value + ")"
			}
		}
		m.Subject = fmt.Sprintf("VM %q", m.Label)
	}
}
