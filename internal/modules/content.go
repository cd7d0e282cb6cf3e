package modules

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/file"
	"plumb.vmware/internal/stream"
)

// contentReader is the core.Reader that also reads files: those on this machine, and those on a
// datastore, by the way that the task writes.
type contentReader struct {
	*session
	// digests outlast a failed step, after which the runner asks for everything again.
	digests sync.Map
}

type datastoreReader interface {
	ReadText(context.Context, file.Text) (string, error)
	ReadDigest(context.Context, file.Digest) (string, error)
}

func (r *contentReader) Answer(ctx context.Context, queries []any) []core.Answer {
	fromAPI := r.client.Answer(ctx, slices.DeleteFunc(slices.Clone(queries), asksForContent))
	answers := make([]core.Answer, len(queries))
	for i, q := range queries {
		if asksForContent(q) {
			answers[i].Value, answers[i].Err = r.read(ctx, q)
		} else {
			answers[i], fromAPI = fromAPI[0], fromAPI[1:]
		}
	}
	return answers
}

func asksForContent(query any) bool {
	switch query.(type) {
	case file.Local, file.Text, file.Digest:
		return true
	}
	return false
}

func (r *contentReader) read(ctx context.Context, query any) (answer any, err error) {
	if kept, ok := r.digests.Load(query); ok {
		return kept, nil
	}
	var datastore datastoreReader = r.client
	if r.writer.usesShell(ctx) {
		datastore = r.writer.shell
	}
	switch q := query.(type) {
	case file.Text:
		if answer, err = datastore.ReadText(ctx, q); err != nil {
			return nil, fmt.Errorf("read %s: %w", q.Path, err)
		}
		return answer, nil
	case file.Digest:
		if answer, err = datastore.ReadDigest(ctx, q); err != nil {
			return nil, fmt.Errorf("read %s to compare it: %w", q.Path, err)
		}
	case file.Local:
		if answer, err = r.local(ctx, q.Path); err != nil {
			return nil, fmt.Errorf("src: %w", err)
		}
	}
	r.digests.Store(query, answer)
	return answer, nil
}

func (r *contentReader) local(ctx context.Context, path string) (file.Content, error) {
	source, size, err := stream.Open(path)
	if err != nil {
		return file.Content{}, err
	}
	defer source.Close()
	sum, err := stream.Measure(ctx, source, "read "+path, size, r.task.Progress).Digest()
	return file.Content{Size: size, SHA256: sum}, err
}
