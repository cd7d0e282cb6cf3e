package core

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"plumb.vmware/internal/core/step"
)

// staleLimit is how often in a row a step may meet a server that has changed.
const staleLimit = 8

// run is one job under way.
type run struct {
	Report
	runner  *Runner
	planner func(*Facts, *Plan)
	facts   Facts
	plan    Plan
	scratch *Change // of the plan that was last accepted
}

func (r *Runner) start(subject string, planner func(*Facts, *Plan)) *run {
	return &run{Report: Report{Subject: subject}, runner: r, planner: planner, facts: Facts{ledger: r.Ledger}}
}

func (j *run) guarded(work func() error) error {
	if j.runner.Guard == nil {
		return work()
	}
	return j.runner.Guard(work)
}

func (j *run) replan() {
	j.plan, j.facts.missing, j.facts.reliesOn = Plan{}, nil, nil
	clear(j.facts.asked)
	j.Err = j.guarded(func() error { j.planner(&j.facts, &j.plan); return nil })
}

func (j *run) learn(answers map[any]Answer) {
	for _, q := range j.facts.missing {
		if j.Err = answers[q].Err; j.Err != nil {
			return
		}
		j.facts.learn(q, answers[q].Value)
	}
}

// look reads the server and plans again.
func (j *run) look(ctx context.Context, lastingToo bool) error {
	for q := range j.facts.known {
		if _, lasts := q.(lasting); !lasts || lastingToo {
			delete(j.facts.known, q)
			j.runner.Memory.answers.Delete(q)
		}
	}
	j.runner.observe(ctx, j)
	return j.Err
}

func (j *run) finish(ctx context.Context) {
	if j.Err == nil {
		j.Err = j.guarded(func() error { return j.converge(ctx) })
	}
	if j.Err != nil {
		j.Err = fmt.Errorf("%s: %w", j.Subject, j.salvage(ctx, j.Err))
	}
	j.Changes = append([]Change{}, j.Changes...)
	j.facts.known, j.plan = nil, Plan{}
}

func (j *run) converge(ctx context.Context) (err error) {
	if j.runner.DryRun {
		if err := j.accept(ctx); err != nil {
			return err
		}
		for _, action := range j.plan.Actions {
			j.Done = append(j.Done, Applied{Action: action})
		}
		j.Changed, j.ReliesOn = len(j.plan.Writes()) > 0, j.facts.reliesOn
		j.Records, err = j.plan.records(j.runner.Server)
		return err
	}
	var stale backOff
	for {
		if err := j.accept(ctx); err != nil || len(j.plan.Actions) == 0 {
			return err
		}
		err := j.apply(ctx, j.plan.Actions[0])
		switch {
		case err == nil:
			stale = backOff{}
			err = j.readBack(ctx)
		case stale.again(ctx, err, j.runner.Patience):
			j.facts.Failed = nil
			err = j.look(ctx, true)
		}
		if err != nil {
			return err
		}
	}
}

// accept takes the newest plan into the report, unless it or the writer refuses.
func (j *run) accept(ctx context.Context) error {
	j.Warnings = appendNew(j.Warnings, j.plan.Warnings...)
	if len(j.plan.Refusals) > 0 {
		return errors.New(strings.Join(j.plan.Refusals, "\n"))
	}
	if writes := j.plan.Writes(); len(writes) > 0 {
		if err := j.runner.Writer.Check(ctx, writes); err != nil {
			return err
		}
	}
	// Until the first write, a plan that lost a race has done nothing.
	if !j.Changed {
		j.Changes, j.Restart = nil, nil
	}
	j.Restart, j.scratch = appendNew(j.Restart, j.plan.Restart...), j.plan.Scratch
	for _, change := range j.plan.Changes() {
		if indexOfPath(j.Changes, change.Path) < 0 {
			j.Changes = append(j.Changes, change)
		}
	}
	return nil
}

func (j *run) apply(ctx context.Context, action Action) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if j.runner.Progress != nil {
		j.runner.Progress(j.Subject + ": " + action.Step.String())
	}
	created, err := j.runner.Writer.Apply(ctx, action.Step)
	if err != nil {
		j.facts.Failed = &Failure{Step: action.Step, Unsure: errors.Is(err, ErrUnsure)}
		return fmt.Errorf("%s: %w", action.Step, err)
	}
	j.record(Applied{action, created})
	return nil
}

func (j *run) record(applied Applied) {
	j.Done = append(j.Done, applied)
	j.facts.Done = j.Done
	j.Changed = j.Changed || !step.IsWait(applied.Step)
}

// readBack fails if the next action is one that the server has already accepted.
func (j *run) readBack(ctx context.Context) error {
	deadline := time.Now().Add(j.runner.Writer.Lag())
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		if err := j.look(ctx, false); err != nil {
			return fmt.Errorf("read the result back: %w", err)
		}
		if len(j.plan.Actions) == 0 {
			return nil
		}
		next := j.plan.Actions[0]
		if !slices.ContainsFunc(j.Done, func(done Applied) bool { return done.repeats(next) }) {
			return nil
		}
		if time.Now().After(deadline) {
			return notKept(next)
		}
		if err := Pause(ctx, pause); err != nil {
			return err
		}
	}
}

func (a Action) repeats(b Action) bool {
	if a.Step.String() != b.Step.String() {
		return false
	}
	shared := slices.ContainsFunc(a.Changes, func(c Change) bool { return indexOfPath(b.Changes, c.Path) >= 0 })
	return shared || len(a.Changes)+len(b.Changes) == 0
}

func notKept(action Action) error {
	left := []string{"it had no effect"}
	if len(action.Changes) > 0 {
		left = nil
	}
	for _, c := range action.Changes {
		left = append(left, fmt.Sprintf("%s has not become %s", c.Path, Show(c.After)))
	}
	return fmt.Errorf("the server accepted the step %q, but %s. Its task log may say why; leave out a setting that it will not keep",
		action.Step, strings.Join(left, "; "))
}

// backOff spaces the attempts at a step that did nothing.
type backOff struct {
	tries int
	since time.Time
}

func (b *backOff) again(ctx context.Context, err error, patience time.Duration) bool {
	if b.tries++; b.tries == 1 {
		b.since = time.Now()
	}
	worthIt := errors.Is(err, ErrStale) && b.tries <= staleLimit || errors.Is(err, ErrBusy) && time.Since(b.since) < patience
	pause := 10 * time.Millisecond << min(b.tries, 7)
	return worthIt && Pause(ctx, pause/2+rand.N(pause)) == nil
}
