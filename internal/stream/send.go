package stream

import (
	"context"
	"fmt"
	"io"

	"plumb.vmware/internal/step"
)

// Send hands the file of an upload to send, and fails unless that was the content that was planned.
func Send(ctx context.Context, upload step.Upload, progress func(string), send func(io.Reader) error) error {
	file, size, err := Open(upload.Source)
	if err != nil {
		return err
	}
	defer file.Close()
	changed := fmt.Errorf("%s changed while the task read it. Run the task again once it is complete", upload.Source)
	if size != upload.Size {
		return changed
	}
	meter := Measure(ctx, io.LimitReader(file, size), upload.String(), size, progress)
	if err := send(meter); err != nil {
		return err
	}
	sum, err := meter.Digest()
	if err == nil && sum != upload.SHA256 {
		return changed
	}
	return err
}
