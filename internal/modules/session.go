package modules

import (
	"context"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/lock"
	"plumb.vmware/internal/module"
	"plumb.vmware/internal/modutil"
	"plumb.vmware/internal/vsphere"
)

// Connect is the module.Connect that reaches a server.
func Connect(ctx context.Context, task *modutil.Task, conn *module.Connection, work func(*module.Session) error) error {
	var locks string
	if err := task.Internal("locks", &locks); err != nil {
		return err
	}
	config := apiConfig(conn, task.Progress)
	client, err := vsphere.Connect(ctx, config)
	if err != nil {
		return err
	}
	defer func() {
		if err := client.Close(ctx); err != nil {
			task.Warn(err.Error())
		}
	}()
	writer, err := newTransport(client, conn, task)
	if err != nil {
		return err
	}
	defer writer.close()

	queries := client.Router()
	routeContent(queries, writer, config.Images)
	runner := &core.Runner{
		Reader: queries, Writer: writer, DryRun: task.Check, Cache: new(core.Cache),
		Patience: config.Timeout, Progress: task.Progress, Guard: modutil.Catch,
	}
	if locks != "" {
		runner.Locker = lock.Directory{Path: locks, Server: conn.Address()}
	}
	return work(&module.Session{Runner: runner, Task: task, Transport: writer.name})
}
