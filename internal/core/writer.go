package core

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Writer carries out steps. It is used by several jobs at once.
type Writer interface {
	// Check refuses steps that Apply could not carry out, and writes nothing. Steps after the first
	// may name objects that do not exist yet.
	Check(ctx context.Context, steps []Step) error
	// Apply returns the object that the step made, if any.
	Apply(ctx context.Context, s Step) (created Ref, err error)
	// Lag is how long a write may take to show in what is read.
	Lag() time.Duration
}

// A writer wraps these, with Mark, to say what may be done about an error.
var (
	// ErrStale means that the step did nothing, since the server is not as it was observed. Planning again may help.
	ErrStale = errors.New("the server changed meanwhile")
	// ErrBusy is ErrStale for an object that another task holds. It is worth a long wait.
	ErrBusy = fmt.Errorf("another task is running: %w", ErrStale)
	// ErrTimedOut ends a wait without failing the job. The planner finds it in Applied, and decides what follows.
	ErrTimedOut = errors.New("timed out")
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
