// Package hostd joins a lone host's shell to the state that the API serves, and runs the host's own tools on it.
package hostd

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/printout"
	"plumb.vmware/internal/lab/shell"
	"plumb.vmware/internal/lab/vim"
)

// Tool is one run of a host's own program. It holds the lab's lock, so its output waits in buffers:
// a full pipe must not stop the server.
type Tool struct {
	*kernel.Lab
	Process        *shell.Process
	stdout, stderr bytes.Buffer
}

// AddTool adds a program to a lone host's shell.
func AddTool(l *kernel.Lab, name string, run func(t *Tool, args []string) (status int)) {
	service := kernel.State[sshService](l)
	if service.programs == nil {
		service.programs = map[string]shell.Program{}
	}
	service.programs[name] = func(p *shell.Process) int {
		t := &Tool{Lab: l, Process: p}
		status := 1
		unlock := l.Lock()
		_, _ = l.Guard(func() (any, vim.Fault) {
			status = t.underQuirk(name+" "+strings.Join(p.Args, " "), func() int { return run(t, p.Args) })
			return nil, nil
		})
		unlock()
		_, _ = t.stdout.WriteTo(p.Stdout)
		_, _ = t.stderr.WriteTo(p.Stderr)
		return status
	}
}

// Printf writes to standard output.
func (t *Tool) Printf(format string, args ...any) { fmt.Fprintf(&t.stdout, format, args...) }

// Fail writes a line to standard error, and returns status 1.
func (t *Tool) Fail(format string, args ...any) int {
	fmt.Fprintf(&t.stderr, format+"\n", args...)
	return 1
}

// Report dumps a fault, if there is one, and returns the exit status.
func (t *Tool) Report(f vim.Fault) int {
	if f == nil {
		return 0
	}
	t.stderr.WriteString(printout.Fault(f, vim.FaultText(f)))
	return 1
}

// Change runs an API write as hostd does for a local client: under any licence, and with a task,
// in which the reason for a failure can be read later.
func (t *Tool) Change(req any) (result any, f vim.Fault) {
	result, f = t.Do(req)
	if f == nil {
		t.Process.Changed()
	}
	if method := vim.TypeName(req); strings.HasSuffix(method, "_Task") {
		task := t.NewTask(method, reflect.ValueOf(req).Elem().FieldByName("This").Interface().(vim.Ref))
		task.Info.Reason = &types.TaskReasonUser{UserName: "root"}
		if resume, ok := result.(kernel.Blocked); ok {
			resume(task)
			return nil, t.await(task)
		}
		kernel.FinishTask(task, result, f)
	}
	return result, f
}

// await lets go of the lock until a task ends: only another command can answer its question.
func (t *Tool) await(task *mo.Task) vim.Fault {
	t.Announce()
	for task.Info.State == types.TaskInfoStateRunning {
		if t.Ctx.Err() != nil {
			return &types.RequestCanceled{}
		}
		t.AwaitChange(t.Ctx, nil)
	}
	if task.Info.Error != nil {
		return task.Info.Error.Fault
	}
	return nil
}

// Apply is change for a command that prints nothing but its fault.
func (t *Tool) Apply(req any) int {
	_, f := t.Change(req)
	return t.Report(f)
}

var (
	IntegerWord = regexp.MustCompile(`^-?\d{1,18}$`)
	BooleanWord = map[string]bool{"1": true, "true": true, "yes": true, "0": false, "false": false, "no": false}
)
