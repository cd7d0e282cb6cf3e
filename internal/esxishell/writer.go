// Package esxishell is the writer for a host whose licence forbids writing through the API. It carries
// steps out over SSH, with the host's own administrator commands, and puts no program on the host.
package esxishell

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/core/step"
)

// Writer is a core.Writer. It connects when it first has something to write, and is safe for concurrent use.
type Writer struct {
	connection
	// reader is the API, which says in typed data what the host's commands say in ambiguous text.
	reader core.Reader

	volumesMu sync.Mutex
	volumes   []volume
}

// New returns a writer that has not connected yet. The caller must Close it.
func New(config Config, reader core.Reader) *Writer {
	return &Writer{connection: connection{config: config, slots: make(chan struct{}, maxSessions)}, reader: reader}
}

// work carries out one step, and returns the object that it made, if any.
type work func(context.Context) (step.Ref, error)

// lower returns the work for a step, or refuses it. Check and Apply share it, and so cannot disagree.
// It does no I/O, and in a check a step may name objects that are only planned.
func (w *Writer) lower(s step.Step) (work, error) {
	switch s := s.(type) {
	case step.CreateVM:
		return create(w.createVM, s, creatable)
	case step.CopyVM:
		return create(w.copyVM, s, copyable)
	case step.Unpack:
		return do(w.unpack, s)
	case step.DiscardImport:
		return do(w.discardImport, s)
	case step.Reconfigure:
		return do(w.reconfigure, s, translatable)
	case step.Upgrade:
		return do(w.upgrade, s)
	case step.Power:
		return do(w.power, s)
	case step.MarkResume:
		return do(w.markResume, s)
	case step.MoveVM:
		return create(w.moveVM, s)
	case step.RemoveVM:
		return do(w.removeVM, s)
	case step.SetAutostart:
		return do(w.setAutostart, s)
	case step.CloneVM, step.MarkTemplate, step.Customize, step.SetCustomValue:
		return nil, errors.New("that needs vCenter")

	case step.MakeDirectory:
		return do(w.makeDirectory, s)
	case step.CreateDisk:
		return do(w.createDisk, s)
	case step.CopyDisk:
		return do(w.copyDisk, s)
	case step.GrowDisk:
		return do(w.growDisk, s)
	case step.ZeroDisk:
		return do(w.zeroDisk, s)
	case step.DeleteDisk:
		return do(w.deleteDisk, s)

	case step.CreatePool:
		return create(w.createPool, s)
	case step.Allocate:
		return do(w.allocate, s)
	case step.DeletePool:
		return do(w.deletePool, s)

	case step.Upload:
		return do(w.uploadFile, s)
	case step.WriteFile:
		return do(w.writeText, s)
	case step.CopyFile:
		return do(w.copyFile, s)
	case step.MoveFile:
		return do(w.moveFile, s)
	case step.DeleteFile:
		return do(w.deleteFile, s)

	case step.TakeSnapshot:
		return do(w.takeSnapshot, s, snapshotFits)
	case step.RevertToSnapshot:
		return do(w.revertToSnapshot, s)
	case step.RemoveSnapshot:
		return do(w.removeSnapshot, s, withoutChildren)
	case step.RemoveAllSnapshots:
		return do(w.removeAllSnapshots, s)

	case step.AddSwitch:
		return do(w.addSwitch, s)
	case step.UpdateSwitch:
		return do(w.updateSwitch, s, keepsPorts)
	case step.RemoveSwitch:
		return do(w.removeSwitch, s)
	case step.AddPortGroup:
		return do(w.addPortGroup, s)
	case step.UpdatePortGroup:
		return do(w.updatePortGroup, s)
	case step.RemovePortGroup:
		return do(w.removePortGroup, s)

	case step.Grant:
		return do(w.grant, s)
	case step.Revoke:
		return do(w.revoke, s)
	}
	return nil, errors.New("the host's shell has no command for this: it needs a licence that allows writing through the API")
}

// do is the work of a step that makes no object. Each check may refuse the step.
func do[S step.Step](run func(context.Context, S) error, s S, checks ...func(S) error) (work, error) {
	return create(func(ctx context.Context, s S) (step.Ref, error) { return step.Ref{}, run(ctx, s) }, s, checks...)
}

// create is the work of a step that makes an object.
func create[S step.Step](run func(context.Context, S) (step.Ref, error), s S, checks ...func(S) error) (work, error) {
	for _, check := range checks {
		if err := check(s); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (step.Ref, error) { return run(ctx, s) }, nil
}

// Translatable refuses the steps that the shell cannot carry out, without connecting.
func (w *Writer) Translatable(steps []step.Step) error {
	var refusals []error
	for _, s := range steps {
		if _, err := w.lower(s); err != nil {
			refusals = append(refusals, fmt.Errorf("cannot %s over SSH: %w", s, err))
		}
	}
	return errors.Join(refusals...)
}

// Check is Translatable, and also proves that the login works.
func (w *Writer) Check(ctx context.Context, steps []step.Step) error {
	if err := w.Translatable(steps); err != nil {
		return err
	}
	_, err := w.connect(ctx)
	return err
}

// Apply carries a step out, and returns the object that it made, if any.
func (w *Writer) Apply(ctx context.Context, s step.Step) (step.Ref, error) {
	run, err := w.lower(s)
	if err != nil {
		return step.Ref{}, err
	}
	return run(ctx)
}

// Lag is how long the API may take to show what a command did.
func (*Writer) Lag() time.Duration { return 2 * time.Second }

// ask puts one query to the API.
func ask[A any](ctx context.Context, w *Writer, q core.Query[A]) (A, error) {
	reply := w.reader.Answer(ctx, []any{q})[0]
	answer, _ := reply.Value.(A) // nil stands for the zero value
	return answer, reply.Err
}
