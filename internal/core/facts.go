package core

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core/step"
)

// Gives is embedded in a comparable struct to make it a query with an answer of type A.
type Gives[A any] struct{}

func (Gives[A]) gives(A) {}

// Query is a question for the server, as plain data.
type Query[A any] interface{ gives(A) }

// Lasting is embedded in a query whose answer the job's own writes do not outdate.
// It is kept until a write fails with ErrStale.
type Lasting struct{}

func (Lasting) lasts() {}

type lasting interface{ lasts() }

// Facts is what a planner knows: the answers so far, and what its job has done.
type Facts struct {
	// Done lists the steps that this run has applied, oldest first.
	Done []Applied
	// Failed is the step that has just failed. Only Plan.Rescue is still of use then.
	Failed *Failure

	ledger   *Ledger
	known    map[any]any
	missing  []any
	asked    map[any]bool // what is in missing: a listing asks for thousands
	reliesOn []string
}

// Applied is a step that the server accepted.
type Applied struct {
	Action
	// Created is the object that the step made, if any.
	Created types.ManagedObjectReference
}

// Failure is a step that returned an error.
type Failure struct {
	Step step.Step
	// Unsure means that the server may have carried it out, or may yet.
	Unsure bool
}

// Ask returns the answer to q. Without one the plan will not be used, so the planner may return at
// once, or go on to ask for more: what it asks for in one call is read together.
func Ask[A any](f *Facts, q Query[A]) (answer A, known bool) {
	if answer, ok := Foreseen(f, q); ok {
		return answer, true
	}
	if value, ok := f.known[q]; ok {
		answer, _ = value.(A) // nil stands for the zero value
		return answer, true
	}
	if f.asked == nil {
		f.asked = map[any]bool{}
	}
	if !f.asked[q] {
		f.missing, f.asked[q] = append(f.missing, q), true
	}
	return answer, false
}

// Tell supplies an answer, for a planner's tests.
func Tell[A any](f *Facts, q Query[A], answer A) { f.learn(q, answer) }

// Waiting reports whether the planner has asked for something that is not known yet.
func (f *Facts) Waiting() bool { return len(f.missing) > 0 }

// RelyOn notes that the plan needs something that an earlier task of the dry run would have done.
func (f *Facts) RelyOn(what string) { f.reliesOn = appendNew(f.reliesOn, what) }

// Created returns the newest object that this run has made.
func (f *Facts) Created() (types.ManagedObjectReference, bool) {
	for _, applied := range slices.Backward(f.Done) {
		if applied.Created.Value != "" {
			return applied.Created, true
		}
	}
	return types.ManagedObjectReference{}, false
}

// Did reports whether this run has applied a step of type S that match accepts; a nil match accepts any.
// It is for steps that leave no trace to observe, such as a reboot.
func Did[S step.Step](done []Applied, match func(S) bool) bool {
	return slices.ContainsFunc(done, func(applied Applied) bool {
		s, ok := applied.Step.(S)
		return ok && (match == nil || match(s))
	})
}

func (f *Facts) learn(q, answer any) {
	if f.known == nil {
		f.known = map[any]any{}
	}
	f.known[q] = answer
}
