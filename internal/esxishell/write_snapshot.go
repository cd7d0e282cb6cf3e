package esxishell

import (
	"context"
	"errors"
	"fmt"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

const snapshotCreate = "vmsvc/snapshot.create"

func snapshotArgs(s step.TakeSnapshot) []string {
	flag := map[bool]string{false: "0", true: "1"}
	return []string{s.VM.Ref.Value, site.Escape(s.Name), s.Description, flag[s.Memory], flag[s.Quiesce]}
}

func snapshotFits(s step.TakeSnapshot) error {
	if excess := len(vimCommand(snapshotCreate, nil, snapshotArgs(s)...)) - maxCommand + 1; excess > 0 {
		return fmt.Errorf("description is too long for a command: shorten it by %d bytes", excess)
	}
	return nil
}

func (w *Writer) takeSnapshot(ctx context.Context, s step.TakeSnapshot) error {
	_, err := w.vimCmd(ctx, snapshotCreate, snapshotArgs(s)...)
	return err
}

func (w *Writer) revertToSnapshot(ctx context.Context, s step.RevertToSnapshot) error {
	const keepPowerState = "0"
	_, err := w.vimCmd(ctx, "vmsvc/snapshot.revert", s.VM.Ref.Value, fmt.Sprint(s.Number), keepPowerState)
	return err
}

func withoutChildren(s step.RemoveSnapshot) error {
	if s.Children {
		return errors.New("vim-cmd leaves a snapshot's children in place")
	}
	return nil
}

func (w *Writer) removeSnapshot(ctx context.Context, s step.RemoveSnapshot) error {
	_, err := w.vimCmd(ctx, "vmsvc/snapshot.remove", s.VM.Ref.Value, fmt.Sprint(s.Number))
	return err
}

func (w *Writer) removeAllSnapshots(ctx context.Context, s step.RemoveAllSnapshots) error {
	_, err := w.vimCmd(ctx, "vmsvc/snapshot.removeall", s.VM.Ref.Value)
	return err
}
