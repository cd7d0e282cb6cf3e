package modules

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/appliance"
	"plumb.vmware/internal/image"
)

func (c *Connection) images(progress func(string)) image.Client {
	return image.Client{Validate: c.ValidateCerts, CAFile: c.CAFile, Timeout: time.Duration(c.Timeout) * time.Second, Progress: progress}
}

// imageReader is the core.Reader that also reads the descriptors of images.
type imageReader struct {
	server core.Reader
	images image.Client
	// envelopes outlast a failed step, after which the runner asks for everything again and the image may be out of reach.
	envelopes sync.Map
}

func (r *imageReader) Answer(ctx context.Context, queries []any) []core.Answer {
	fromServer := r.server.Answer(ctx, slices.DeleteFunc(slices.Clone(queries), func(q any) bool { _, ours := q.(appliance.EnvelopeAt); return ours }))
	answers := make([]core.Answer, len(queries))
	for i, query := range queries {
		if q, ours := query.(appliance.EnvelopeAt); ours {
			answers[i].Value, answers[i].Err = r.envelope(ctx, q)
		} else {
			answers[i], fromServer = fromServer[0], fromServer[1:]
		}
	}
	return answers
}

func (r *imageReader) envelope(ctx context.Context, q appliance.EnvelopeAt) (envelope any, err error) {
	if kept, ok := r.envelopes.Load(q); ok {
		return kept, nil
	}
	descriptor, err := r.images.Descriptor(ctx, q.Location, q.Checksum)
	if err == nil {
		envelope, err = appliance.Parse(descriptor)
	}
	if err != nil {
		return nil, fmt.Errorf("ovf: %w", err)
	}
	r.envelopes.Store(q, envelope)
	return envelope, nil
}
