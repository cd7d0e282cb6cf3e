package core

import (
	"reflect"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// Ref names an object on the server.
type Ref = types.ManagedObjectReference

// Step is one write, or one wait, as plain data.
type Step interface {
	// String follows the object's name in progress lines and errors, and holds no secret.
	String() string
	// ID tells it from other steps of its type. It is the same in each plan of a job, and is never shown.
	ID() string
}

// SameStep reports whether two steps, perhaps of two plans, are one.
func SameStep(a, b Step) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) && a.ID() == b.ID() }

// Wait is embedded in a step that only reads. It is no change, and never needs the shell.
type Wait struct{}

func (Wait) waits() {}

// IsWait reports whether s leaves the server as it is.
func IsWait(s Step) bool {
	_, ok := s.(interface{ waits() })
	return ok
}

// Destroys reports whether s deletes or overwrites data. The runner takes a last look before such a step.
func Destroys(s Step) bool {
	d, ok := s.(interface{ Destroys() bool })
	return ok && d.Destroys()
}

// BeginsRestart reports whether s stops something that a later step of the job is to start again.
func BeginsRestart(s Step) bool {
	r, ok := s.(interface{ BeginsRestart() bool })
	return ok && r.BeginsRestart()
}

// EndsRestart reports whether s starts something, which ends any restart that the job has begun.
func EndsRestart(s Step) bool {
	r, ok := s.(interface{ EndsRestart() bool })
	return ok && r.EndsRestart()
}

// delayed is a step that may return before it takes effect.
type delayed interface {
	// AwaitEffect returns the wait for that effect, or nil, and what to tell the user if the limit passes.
	AwaitEffect(limit time.Duration) (wait Step, pending string)
}

// discarding is a step of a rescue that takes away an object which was never finished.
type discarding interface{ Discards() Ref }
