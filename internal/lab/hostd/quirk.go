package hostd

import (
	"strings"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// Habit is something that a host's tools do only sometimes.
type Habit int

// The habits that a Quirk can bring on.
const (
	DoesNothing   Habit = iota // exits 0, and has not run
	FailsFalsely               // does its work, and exits 1
	FailsSilently              // exits 1 with no reason, like the first power-on after registering
	ObjectGone                 // ManagedObjectNotFound, as while other VMs come and go
	HostdDown                  // cannot log in to hostd
)

// Quirk brings on a habit in the runs of vim-cmd, vmkfstools and esxcli that it matches.
type Quirk struct {
	Command string // part of the tool's command line, such as "vmsvc/power.on"; "" matches any
	Nth     int    // counts matches from now, from 1; 0 is every one
	Habit   Habit
}

type armedQuirk struct {
	Quirk
	matches int
}

type quirkList struct{ armed []*armedQuirk }

// InjectQuirk arms a quirk. Where several match one run, the first one armed applies.
func InjectQuirk(l *kernel.Lab, q Quirk) {
	defer l.Lock()()
	list := kernel.State[quirkList](l)
	list.armed = append(list.armed, &armedQuirk{Quirk: q})
}

// ClearQuirks disarms every quirk.
func ClearQuirks(l *kernel.Lab) {
	defer l.Lock()()
	kernel.State[quirkList](l).armed = nil
}

func meetQuirk(l *kernel.Lab, commandLine string) (met *armedQuirk) {
	for _, q := range kernel.State[quirkList](l).armed {
		if strings.Contains(commandLine, q.Command) {
			q.matches++
			if met == nil && (q.Nth == 0 || q.Nth == q.matches) {
				met = q
			}
		}
	}
	return met
}

func (t *Tool) underQuirk(commandLine string, run func() int) int {
	quirk := meetQuirk(t.Lab, commandLine)
	if quirk == nil {
		return run()
	}
	switch quirk.Habit {
	case DoesNothing:
		return 0
	case FailsFalsely:
		run()
	case ObjectGone:
		return t.Report(vim.NotFound(vim.Ref{Type: "VirtualMachine", Value: "0"}))
	case HostdDown:
		return t.Fail("Failed to login: Connection refused: The remote service is not running, OR is overloaded.")
	case FailsSilently:
	}
	return t.Fail("Operation failed")
}
