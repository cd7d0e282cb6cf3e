package modules

import (
	"context"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/modutil"
	"plumb.vmware/internal/vsphere"
)

// session is one task's login, with a runner on it.
type session struct {
	*core.Runner
	task   *modutil.Task
	client *vsphere.Client
	writer *transport
}

// withSession runs work between a login and the logout that follows it on every path.
func withSession[R any](ctx context.Context, task *modutil.Task, conn *Connection, work func(*session) (R, error)) (result R, err error) {
	var records []core.Record
	if err := task.Internal("planned", &records); err != nil {
		return result, err
	}
	config := conn.api(task.Progress)
	client, err := vsphere.Connect(ctx, config)
	if err != nil {
		return result, err
	}
	defer func() {
		if err := client.Close(ctx); err != nil {
			task.Warn(err.Error())
		}
	}()
	writer, err := newTransport(client, conn, task)
	if err != nil {
		return result, err
	}
	defer writer.close()

	runner := &core.Runner{
		Reader: &imageReader{server: client, images: config.Images}, Writer: writer, DryRun: task.Check, Server: config.Address(),
		Patience: config.Timeout, Progress: task.Progress, Guard: modutil.Catch, Memory: new(core.Memory),
	}
	if task.Check {
		runner.Ledger = core.NewLedger(runner.Server, records)
	}
	return work(&session{runner, task, client, writer})
}

// converge is the whole of a module that manages one object. The state is zero if there is an error.
func converge[S any](ctx context.Context, task *modutil.Task, conn *Connection, job core.Job[S]) (Result, core.Outcome[S], error) {
	var outcome core.Outcome[S]
	result, err := withSession(ctx, task, conn, func(s *session) (Result, error) {
		outcome = core.Converge(ctx, s.Runner, job)[0]
		return s.report(outcome.Report), outcome.Err
	})
	return result, outcome, err
}
