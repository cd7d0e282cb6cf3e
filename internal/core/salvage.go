package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"plumb.vmware/internal/core/step"
)

const (
	// outageLimit is how long a failed job waits for the server, to start a VM again.
	outageLimit = 2 * time.Minute
	// shutdownGrace is how long a failed job waits for a guest that it asked to stop, so that the outcome is known.
	shutdownGrace = 5 * time.Second
)

// salvage rescues what a failed job must not leave behind, and cuts its report down to what really happened.
func (j *run) salvage(ctx context.Context, cause error) error {
	failed := j.facts.Failed
	if !j.Changed && failed == nil {
		j.Changes, j.Restart, j.Done = nil, nil, nil
		return cause
	}
	ctx = context.WithoutCancel(ctx)
	if vm, underWay := j.shutdownUnderWay(); underWay {
		if _, err := j.runner.Writer.Apply(ctx, step.AwaitPowerOff{VM: vm, Timeout: shutdownGrace}); err != nil {
			cause = fmt.Errorf("%w. The guest was asked to shut down, and may yet stop", cause)
		}
	}
	before := j.plan
	seen := j.lookBack(ctx)
	after := j.plan
	if !seen {
		if after = before; j.midRestart() {
			cause = fmt.Errorf("%w. The VM was stopped to change it, and may still be off: run the task again, which starts it", cause)
		}
	}
	if failed != nil && failed.Unsure && !step.IsWait(failed.Step) {
		attempt := before.Actions[0]
		// A plan that is refused may lack the step for that reason alone.
		switch known := seen && len(after.Refusals) == 0; {
		case errors.Is(cause, ErrPartial):
			if j.Changed = true; known {
				j.record(Applied{Action: attempt})
			}
			cause = fmt.Errorf("%w. Run the task again to finish", cause)
		case !known:
			j.Changed = true
			cause = fmt.Errorf("%w. The server may have done it: run the task again", cause)
		case !slices.ContainsFunc(after.Actions, attempt.repeats):
			j.record(Applied{Action: attempt})
			cause = fmt.Errorf("%w. The server did it nonetheless: run the task again to finish", cause)
		default:
			j.Changed = true // a task or a command outlives the connection that started it
			cause = fmt.Errorf("%w. The server may yet do it: run the task again", cause)
		}
	}
	var made Plan
	for _, done := range j.Done {
		made.Actions = append(made.Actions, done.Action)
	}
	left := after.Changes()
	j.Changes = slices.DeleteFunc(made.Changes(), func(c Change) bool {
		i := indexOfPath(left, c.Path)
		return seen && i >= 0 && Show(left[i].After) == Show(c.After)
	})
	err := j.rescue(ctx, after.Rescue)
	j.forgetDiscarded()
	// A transfer whose end was not seen may yet make its file, unless that was there to delete.
	j.reportScratch(seen && err == nil && (failed == nil || !failed.Unsure || len(after.Rescue) > 0))
	return errors.Join(cause, err)
}

// shutdownUnderWay reports whether the job broke off between asking a guest to stop for good and seeing the outcome.
func (j *run) shutdownUnderWay() (vm step.VM, underWay bool) {
	var last Action
	switch failed := j.facts.Failed; {
	case failed != nil && !failed.Unsure:
	case failed != nil && !step.IsWait(failed.Step):
		last = j.plan.Actions[0]
	case len(j.Done) > 0:
		last = j.Done[len(j.Done)-1].Action
	}
	power, _ := last.Step.(step.Power)
	return power.VM, power.Op == step.Shutdown && len(last.Changes) > 0
}

// lookBack reads the server after a failure. For a VM that the job has stopped, it sits out a short outage.
func (j *run) lookBack(ctx context.Context) (seen bool) {
	deadline := time.Now().Add(min(j.runner.Patience, outageLimit))
	for pause := 100 * time.Millisecond; j.look(ctx, true) != nil; pause = min(2*pause, 5*time.Second) {
		if !j.midRestart() || time.Now().After(deadline) || Pause(ctx, pause) != nil {
			return false
		}
	}
	return true
}

// midRestart reports whether the last change of power is a stop that only served other changes.
func (j *run) midRestart() (stopped bool) {
	for _, done := range j.Done {
		if power, ok := done.Step.(step.Power); ok {
			stopped = len(done.Changes) == 0 && (power.Op == step.Shutdown || power.Op == step.PowerOff)
		}
	}
	return stopped
}

// forgetDiscarded reports no change for an object that the job made and its rescue took away again.
func (j *run) forgetDiscarded() {
	made, _ := j.facts.Created()
	if Did(j.Done, func(s step.DiscardImport) bool { return s.Entity == made }) {
		j.Changed, j.Changes = j.Done[0].Created != made, nil
	}
}

// reportScratch settles the report of a job that got no further than its temporary files.
func (j *run) reportScratch(cleaned bool) {
	if j.scratch == nil || len(j.Changes) > 0 || !j.Changed {
		return
	}
	if j.Changed = !cleaned; !cleaned {
		j.Changes = []Change{*j.scratch}
	}
}

func (j *run) rescue(ctx context.Context, steps []step.Step) error {
	for _, s := range steps {
		var busy backOff
		err := j.apply(ctx, Action{Step: s})
		for errors.Is(err, ErrBusy) && busy.again(ctx, err, j.runner.Patience) {
			err = j.apply(ctx, Action{Step: s})
		}
		if err != nil {
			return fmt.Errorf("putting things back failed too: %w", err)
		}
	}
	return nil
}
