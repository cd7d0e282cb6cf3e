package step

import (
	"context"
	"reflect"
)

// Work carries out one step, and returns the object that it made, if any.
type Work func(context.Context) (Ref, error)

// Table says how one writer carries out each type of step. The writer's check of a plan and its writes both
// go through it, so a step that it lacks is refused in a dry run too.
type Table map[reflect.Type]func(Step) (Work, error)

// Work returns the work for a step, or nil if the table has none, or the step's refusal.
// It does no I/O, and the step may name objects that are only planned.
func (t Table) Work(s Step) (Work, error) {
	prepare := t[reflect.TypeOf(s)]
	if prepare == nil {
		return nil, nil
	}
	return prepare(s)
}

// Make adds a type of step that makes an object. Each check may refuse a step.
func Make[S Step](t Table, run func(context.Context, S) (Ref, error), checks ...func(S) error) {
	t[reflect.TypeFor[S]()] = func(s Step) (Work, error) {
		for _, check := range checks {
			if err := check(s.(S)); err != nil {
				return nil, err
			}
		}
		return func(ctx context.Context) (Ref, error) { return run(ctx, s.(S)) }, nil
	}
}

// Do is Make for a type of step that makes no object.
func Do[S Step](t Table, run func(context.Context, S) error, checks ...func(S) error) {
	Make(t, func(ctx context.Context, s S) (Ref, error) { return Ref{}, run(ctx, s) }, checks...)
}
