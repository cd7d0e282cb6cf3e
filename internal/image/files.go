package image

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"

	"plumb.vmware/internal/step"
)

func pathOf(at step.Location) string {
	if address, err := url.Parse(string(at)); err == nil && at.IsURL() {
		return address.Path
	}
	return string(at)
}

// beside keeps a URL's account and query, which usually open the whole directory.
func beside(descriptor step.Location, name string) step.Location {
	file := path.Join(path.Dir(pathOf(descriptor)), name)
	if address, err := url.Parse(string(descriptor)); err == nil && descriptor.IsURL() {
		address.Path, address.RawPath = file, ""
		return step.Location(address.String())
	}
	return step.Location(file)
}

func isMissing(at step.Location) bool {
	_, err := os.Stat(string(at))
	return !at.IsURL() && errors.Is(err, os.ErrNotExist)
}

// fromFiles reads a bare descriptor, and the files beside it.
func (d *delivery) fromFiles(ctx context.Context, descriptor *source) error {
	if err := d.readDescriptor(descriptor); err != nil {
		return err
	}
	if err := checkWhole(d.pkg.Checksum, d.seen[d.pkg.Name]); err != nil {
		return err
	}
	present := func(name string) bool { return name == d.pkg.Name || !isMissing(beside(d.pkg.Location, name)) }
	if err := d.checkComplete(present); err != nil {
		return err
	}
	if err := d.fetchManifest(ctx); err != nil {
		return err
	}
	d.settled = true
	for _, file := range d.pkg.Files {
		if err := d.deliverBeside(ctx, file); err != nil {
			return err
		}
	}
	return d.verify()
}

// deliverBeside has one download open at a time, and ends it once the file is sent.
func (d *delivery) deliverBeside(ctx context.Context, file step.PackedFile) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	closeLast := func() {}
	fetch := func(name string) (*part, error) {
		closeLast()
		s, err := d.open(ctx, beside(d.pkg.Location, name))
		if err != nil {
			return nil, err
		}
		closeLast = sync.OnceFunc(func() { s.Close() })
		context.AfterFunc(ctx, closeLast)
		return &part{s, name, s.size}, nil
	}
	var first *part
	var err error
	for _, name := range namesOf(d.pkg.Name, file) {
		first, err = fetch(name)
		if !d.lacks(name, err) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("the descriptor needs %q: %w", file.Href, err)
	}
	return d.deliver(ctx, file, first, func(name string) (*part, error) {
		next, err := fetch(name)
		if d.lacks(name, err) {
			return nil, nil
		}
		return next, err
	})
}

// lacks reports whether a file beside the descriptor failed to open because it is not there.
func (d *delivery) lacks(name string, err error) bool {
	return err != nil && (errors.Is(err, errNoFile) || isMissing(beside(d.pkg.Location, name)))
}

func (d *delivery) fetchManifest(ctx context.Context) error {
	if d.pkg.SkipManifest {
		return nil
	}
	name := strings.TrimSuffix(d.pkg.Name, path.Ext(d.pkg.Name)) + ".mf"
	s, err := d.open(ctx, beside(d.pkg.Location, name))
	if d.lacks(name, err) {
		return nil
	} else if err != nil {
		return err
	}
	defer s.Close()
	return d.readManifest(s)
}
