// Package step holds everything that a planner can ask of a writer, as plain data.
//
// A name in a step is the user's text, unless it stands in one of govmomi's specs: there it is escaped already.
package step

import "github.com/vmware/govmomi/vim25/types"

// Ref names an object on the server.
type Ref = types.ManagedObjectReference

// Step is one write, or one wait. Its text follows the object's name in progress lines and errors,
// holds no secret, and tells it from other steps of the same job.
type Step interface{ String() string }

// Wait is embedded in a step that only reads. It is no change, and never needs the shell.
type Wait struct{}

func (Wait) waits() {}

// IsWait reports whether s leaves the server as it is.
func IsWait(s Step) bool {
	_, ok := s.(interface{ waits() })
	return ok
}
