package lab

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/printout"
	"plumb.vmware/internal/lab/shell"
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
func (l *Lab) InjectQuirk(q Quirk) {
	defer l.lock()()
	list := state[quirkList](l)
	list.armed = append(list.armed, &armedQuirk{Quirk: q})
}

// ClearQuirks disarms every quirk.
func (l *Lab) ClearQuirks() {
	defer l.lock()()
	state[quirkList](l).armed = nil
}

func (l *Lab) meetQuirk(commandLine string) (met *armedQuirk) {
	for _, q := range state[quirkList](l).armed {
		if strings.Contains(commandLine, q.Command) {
			if q.matches++; met == nil && (q.Nth == 0 || q.Nth == q.matches) {
				met = q
			}
		}
	}
	return met
}

// tool is one run of a host's own program. It holds the lab's lock, so its output waits in buffers:
// a full pipe must not stop the server.
type tool struct {
	*Lab
	process        *shell.Process
	stdout, stderr bytes.Buffer
}

func addTool(name string, run func(t *tool, args []string) (status int)) {
	programs[name] = func(l *Lab, p *shell.Process) int {
		t := &tool{Lab: l, process: p}
		status := 1
		unlock := l.lock()
		_, _ = l.guard(func() (any, fault) {
			status = t.underQuirk(name+" "+strings.Join(p.Args, " "), func() int { return run(t, p.Args) })
			return nil, nil
		})
		unlock()
		_, _ = t.stdout.WriteTo(p.Stdout)
		_, _ = t.stderr.WriteTo(p.Stderr)
		return status
	}
}

func (t *tool) underQuirk(commandLine string, run func() int) int {
	quirk := t.meetQuirk(commandLine)
	if quirk == nil {
		return run()
	}
	switch quirk.Habit {
	case DoesNothing:
		return 0
	case FailsFalsely:
		run()
	case ObjectGone:
		return t.report(notFound(ref{Type: "VirtualMachine", Value: "0"}))
	case HostdDown:
		return t.fail("Failed to login: Connection refused: The remote service is not running, OR is overloaded.")
	case FailsSilently:
	}
	return t.fail("Operation failed")
}

func (t *tool) printf(format string, args ...any) { fmt.Fprintf(&t.stdout, format, args...) }

// fail writes a line to standard error, and returns status 1.
func (t *tool) fail(format string, args ...any) int {
	fmt.Fprintf(&t.stderr, format+"\n", args...)
	return 1
}

// report dumps a fault, if there is one, and returns the exit status.
func (t *tool) report(f fault) int {
	if f == nil {
		return 0
	}
	t.stderr.WriteString(printout.Fault(f, faultText(f)))
	return 1
}

// change runs an API write as hostd does for a local client: under any licence, and with a task,
// in which the reason for a failure can be read later.
func (t *tool) change(req any) (result any, f fault) {
	result, f = t.do(req)
	if f == nil {
		t.process.Changed()
	}
	if method := typeName(req); strings.HasSuffix(method, "_Task") {
		task := t.newTask(method, reflect.ValueOf(req).Elem().FieldByName("This").Interface().(ref))
		task.Info.Reason = &types.TaskReasonUser{UserName: "root"}
		if resume, ok := result.(blocked); ok {
			resume(task)
			return nil, t.await(task)
		}
		finishTask(task, result, f)
	}
	return result, f
}

// await lets go of the lock until a task ends: only another command can answer its question.
func (t *tool) await(task *mo.Task) fault {
	t.announce()
	for task.Info.State == types.TaskInfoStateRunning {
		if t.ctx.Err() != nil {
			return &types.RequestCanceled{}
		}
		changed := t.changed
		t.mu.Unlock()
		select {
		case <-changed:
		case <-t.ctx.Done():
		}
		t.mu.Lock()
	}
	if task.Info.Error != nil {
		return task.Info.Error.Fault
	}
	return nil
}

// apply is change for a command that prints nothing but its fault.
func (t *tool) apply(req any) int {
	_, f := t.change(req)
	return t.report(f)
}
