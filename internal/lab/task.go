package lab

import (
	"cmp"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	keptTasks   = 20000
	recentTasks = 10
)

// blocked is the result of a rule whose task goes on. It is handed the task, and ends it later.
type blocked func(*mo.Task)

// startTask runs work inside a new task: at once, or when the task's running time is over.
func (c *call) startTask(method string, target ref, runFor time.Duration, work func() (any, fault)) ref {
	task := c.newTask(method, target)
	task.Info.Reason = &types.TaskReasonUser{UserName: c.session.UserName}
	if method == "CloneVM_Task" {
		runFor = cmp.Or(runFor, c.opts.CloneTime)
	}
	finish := func() {
		result, f := c.guard(work)
		if resume, ok := result.(blocked); ok {
			resume(task)
			return
		}
		finishTask(task, result, f)
	}
	if runFor = cmp.Or(runFor, c.opts.TaskTime); runFor == 0 || c.session.Key == adminSession {
		finish()
		return task.Self
	}
	c.after(runFor/2, func() {
		if task.Info.State == types.TaskInfoStateRunning {
			task.Info.Progress = 50
		}
	})
	c.after(runFor, finish)
	return task.Self
}

func (l *Lab) newTask(method string, target ref) *mo.Task {
	now := time.Now()
	task := &mo.Task{}
	task.Self = l.newRef("Task", "task-")
	operation := strings.TrimSuffix(strings.TrimSuffix(method, "_Task"), "VM")
	if operation == "Reconfig" {
		operation = "Reconfigure"
	}
	task.Info = types.TaskInfo{
		Key: task.Self.Value, Task: task.Self, Name: method, DescriptionId: target.Type + "." + lowerFirst(operation),
		State: types.TaskInfoStateRunning, QueueTime: now, StartTime: &now, Reason: &types.TaskReasonSystem{},
	}
	if e, ok := l.objects[target].(mo.Entity); ok {
		entity := e.Entity()
		task.Info.Entity, task.Info.EntityName = &target, entity.Name
		entity.RecentTask = append(entity.RecentTask[max(0, len(entity.RecentTask)-recentTasks):], task.Self)
	}
	l.objects[task.Self] = task
	if l.tasks = append(l.tasks, task.Self); len(l.tasks) > keptTasks {
		delete(l.objects, l.tasks[0])
		l.tasks = l.tasks[1:]
	}
	return task
}

func finishTask(task *mo.Task, result any, f fault) {
	task.Info.CompleteTime, task.Info.Progress = new(time.Now()), 0
	if f != nil {
		task.Info.State = types.TaskInfoStateError
		task.Info.Error = &types.LocalizedMethodFault{Fault: f, LocalizedMessage: faultText(f)}
		return
	}
	task.Info.State, task.Info.Result = types.TaskInfoStateSuccess, clone(result)
}

func lowerFirst(s string) string { return strings.ToLower(s[:1]) + s[1:] }
