package core

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"

	"plumb.vmware/internal/core/step"
)

// A writer wraps these, with Mark, to say what may be done about an error.
var (
	// ErrStale means that the step did nothing, since the server is not as it was observed. Planning again may help.
	ErrStale = errors.New("the server changed meanwhile")
	// ErrBusy is ErrStale for an object that another task holds. It is worth a long wait.
	ErrBusy = fmt.Errorf("another task is running: %w", ErrStale)
	// ErrUnsure means that the step was sent, and its end was not seen.
	ErrUnsure = errors.New("the outcome is unknown")
	// ErrPartial is ErrUnsure for a step that ended after doing only some of its work.
	ErrPartial = fmt.Errorf("a part of it was done: %w", ErrUnsure)
)

// Mark makes errors.Is(err, kind) true, and leaves the text alone.
func Mark(err, kind error) error { return marked{err, kind} }

type marked struct{ err, kind error }

func (m marked) Error() string   { return m.err.Error() }
func (m marked) Unwrap() []error { return []error{m.err, m.kind} }

// Answer is a reader's reply to one query.
type Answer struct {
	Value any
	Err   error
}

// Reader answers queries, in their order and in as few requests as it can.
type Reader interface {
	Answer(ctx context.Context, queries []any) []Answer
}

// Writer carries out steps. It is used by several jobs at once.
type Writer interface {
	// Check refuses steps that Apply could not carry out, and writes nothing. Steps after the first
	// may name objects that do not exist yet.
	Check(ctx context.Context, steps []step.Step) error
	// Apply returns the object that the step made, if any.
	Apply(ctx context.Context, s step.Step) (created types.ManagedObjectReference, err error)
	// Lag is how long a write may take to show in what is read.
	Lag() time.Duration
}

// Runner owns check mode, read-back and the report of a failure.
type Runner struct {
	Reader Reader
	Writer Writer
	DryRun bool
	// Server and Ledger tie a dry run to the tasks before and after it.
	Server string
	Ledger *Ledger
	// Parallel is how many jobs may write at once; 1 unless set.
	Parallel int
	// Patience is how long to wait for an object that is busy.
	Patience time.Duration
	Progress func(string)
	// Guard turns a panic in a job into its error.
	Guard func(func() error) error
	// Memory is required. Copies of a runner share it, unless they are given their own.
	Memory *Memory
}

// Memory holds the answers to Lasting queries.
type Memory struct{ answers sync.Map }

// Job is one object to converge. Plan returns the object as it will be once the plan is carried out.
type Job[S any] struct {
	Subject string // such as `VM "web"`
	Plan    func(*Facts, *Plan) S
}

// Report is what a job did, or in a dry run would do.
type Report struct {
	Subject                     string
	Changed                     bool
	Changes                     []Change
	Warnings, Restart, ReliesOn []string
	// Done lists the steps applied, or in a dry run planned.
	Done    []Applied
	Records []Record
	Err     error
}

// Outcome is a report with the object as it now is, or in a dry run would be. A failed job has no State.
type Outcome[S any] struct {
	Report
	State S
}

// Converge plans all jobs, and then carries out each one's plan. A job that fails does not stop the others.
func Converge[S any](ctx context.Context, r *Runner, jobs ...Job[S]) []Outcome[S] {
	runs, states := make([]*run, len(jobs)), make([]S, len(jobs))
	for i, job := range jobs {
		runs[i] = r.start(job.Subject, func(f *Facts, p *Plan) { states[i] = job.Plan(f, p) })
	}
	r.observe(ctx, runs...)

	var group errgroup.Group
	group.SetLimit(max(r.Parallel, 1))
	for _, job := range runs {
		group.Go(func() error { job.finish(ctx); return nil })
	}
	_ = group.Wait()

	outcomes := make([]Outcome[S], len(jobs))
	for i, job := range runs {
		if outcomes[i].Report = job.Report; job.Err == nil {
			outcomes[i].State = states[i]
		}
	}
	return outcomes
}

// Observe returns what look makes of the facts that it asks for.
func Observe[S any](ctx context.Context, r *Runner, look func(*Facts) (S, error)) (state S, err error) {
	job := r.start("", func(f *Facts, _ *Plan) { state, err = look(f) })
	if r.observe(ctx, job); job.Err != nil {
		err = job.Err
	}
	return state, err
}

// observe plans each job until it asks for nothing more. What the jobs ask for in one round is read together.
func (r *Runner) observe(ctx context.Context, runs ...*run) {
	for len(runs) > 0 {
		var waiting []*run
		var queries []any
		answers := map[any]Answer{}
		for _, job := range runs {
			if job.replan(); job.Err != nil || !job.facts.Waiting() {
				continue
			}
			waiting = append(waiting, job)
			for _, q := range job.facts.missing {
				if _, asked := answers[q]; asked {
					continue
				}
				value, kept := r.Memory.answers.Load(q)
				if answers[q] = (Answer{Value: value}); !kept {
					queries = append(queries, q)
				}
			}
		}
		r.read(ctx, queries, answers)
		runs = nil
		for _, job := range waiting {
			if job.learn(answers); job.Err == nil {
				runs = append(runs, job)
			}
		}
	}
}

func (r *Runner) read(ctx context.Context, queries []any, answers map[any]Answer) {
	if len(queries) == 0 {
		return
	}
	for i, answer := range r.Reader.Answer(ctx, queries) {
		answers[queries[i]] = answer
		if _, lasts := queries[i].(lasting); lasts && answer.Err == nil {
			r.Memory.answers.Store(queries[i], answer.Value)
		}
	}
}

// Pause waits for d, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
