package core

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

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
	if !SameStep(a.Step, b.Step) {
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
	return fmt.Errorf("the server accepted the step %q, but %s. "+
		"Its task log may say why; leave out a setting that it will not keep",
		action.Step, strings.Join(left, "; "))
}
