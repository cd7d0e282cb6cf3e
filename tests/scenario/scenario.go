// Package scenario is the one suite that runs on every kind of server: on the labs, on a real server
// under make conformance, and with a fault at every request in the sweep.
//
// So a scenario names only objects of its own, which start with ${PREFIX}, and those in rig.Rig's Vars,
// and its Check reads through Rig.Admin alone.
package scenario

import (
	"slices"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// Task is one call of a module, with YAML arguments.
type Task struct{ Module, Args string }

// Scenario is a task that changes something, and then nothing more.
type Scenario struct {
	Name  string
	Modes []lab.Mode // nil for all
	// Files are local files for the tasks, which find them in ${LOCAL}.
	Files map[string]string
	Given []Task
	Task  Task
	// Check asserts what the server holds afterwards.
	Check func(r *rig.Rig)
	// Undo removes what the scenario leaves, other than VMs.
	Undo []Task
}

// All is filled by the files of this package.
var All []Scenario

func add(scenarios ...Scenario) { All = append(All, scenarios...) }

// RunsOn reports whether the scenario applies to a kind of server.
func (s Scenario) RunsOn(mode lab.Mode) bool { return s.Modes == nil || slices.Contains(s.Modes, mode) }

// Prepare runs the Given tasks.
func (s Scenario) Prepare(r *rig.Rig) {
	r.T.Helper()
	for name, content := range s.Files {
		r.Local(name, content)
	}
	for _, task := range s.Given {
		r.Must(task.Module, task.Args)
	}
}

// Play checks that the dry run writes nothing, the real run does what the dry run said, the server
// holds the result, a second run is ok with no write, and no login is left open.
func (s Scenario) Play(r *rig.Rig) {
	r.T.Helper()
	s.Prepare(r)
	r.Converge(s.Task.Module, s.Task.Args)
	s.Check(r)
	for _, task := range s.Undo {
		r.Must(task.Module, task.Args)
	}
}
