package modules

import (
	"context"
	"errors"
	"time"

	"plumb.vmware/internal/core/step"
	"plumb.vmware/internal/modutil"
	"plumb.vmware/internal/vsphere"
)

// transport is the core.Writer that sends each step to the API or to the shell.
type transport struct {
	client *vsphere.Client
}

func newTransport(client *vsphere.Client, conn *Connection, _ *modutil.Task) (*transport, error) {
	if conn.Transport == "ssh" {
		return nil, errors.New("transport: ssh is not available yet")
	}
	return &transport{client}, nil
}

func (t *transport) Check(context.Context, []step.Step) error {
	if t.client.Server().Free {
		return errors.New("the host's free licence forbids writing through the API")
	}
	return nil
}

func (t *transport) Apply(ctx context.Context, s step.Step) (step.Ref, error) {
	return t.client.Apply(ctx, s)
}

func (t *transport) Lag() time.Duration { return 0 }

func (t *transport) name() string { return "api" }

func (t *transport) close() {}
