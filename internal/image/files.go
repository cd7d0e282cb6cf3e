package image

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"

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
		name := step.Unescaped(file.Href)
		if isMissing(beside(d.pkg.Location, name)) {
			name = file.Href
		}
		s, err := d.open(ctx, beside(d.pkg.Location, name))
		if err != nil {
			return fmt.Errorf("the descriptor needs %q: %w", file.Href, err)
		}
		err = d.deliver(ctx, file, path.Clean(name), s.size, s)
		s.Close()
		if err != nil {
			return err
		}
	}
	return d.verify()
}

func (d *delivery) fetchManifest(ctx context.Context) error {
	at := beside(d.pkg.Location, strings.TrimSuffix(d.pkg.Name, path.Ext(d.pkg.Name))+".mf")
	if isMissing(at) {
		return nil
	}
	s, err := d.open(ctx, at)
	if errors.Is(err, errNoFile) {
		return nil
	} else if err != nil {
		return err
	}
	defer s.Close()
	return d.readManifest(s)
}
