package esxishell

import (
	"context"

	"plumb.vmware/internal/core/step"
)

func (w *Writer) makeDirectory(ctx context.Context, s step.MakeDirectory) error {
	dir, err := w.hostPath(ctx, s.Path)
	if err == nil {
		_, err = w.run(ctx, words("mkdir", "-p", dir))
	}
	return err
}
