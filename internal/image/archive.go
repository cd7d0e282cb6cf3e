package image

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
)

var (
	errCutOff = errors.New("the archive is cut off. Download it again")
	errFound  = errors.New("found")
)

// walk visits an archive's files. Given an *os.File, it seeks past what visit does not read.
func walk(archive io.Reader, visit func(name string, size int64, content io.Reader) error) error {
	entries := tar.NewReader(archive)
	for first := true; ; first = false {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case first && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return errors.New("it is neither an OVA archive nor an OVF descriptor. " +
				"Check that the path or the URL is the image's own")
		case errors.Is(err, tar.ErrHeader):
			return errors.New("the archive is damaged. Download it again")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errCutOff
		case err != nil:
			return err
		}
		name := path.Clean(header.Name)
		isLink := header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink
		if isLink || !filepath.IsLocal(strings.ReplaceAll(name, `\`, "/")) {
			return fmt.Errorf("the entry %q is a link or points outside the package. "+
				"Pack the image again from plain files", header.Name)
		}
		// The tar of macOS adds a ._ file to each.
		if header.FileInfo().Mode().IsRegular() && !strings.HasPrefix(path.Base(name), "._") {
			if err := visit(name, header.Size, entry{entries}); err != nil {
				return err
			}
		}
	}
}

type entry struct{ content io.Reader }

func (e entry) Read(buffer []byte) (int, error) {
	n, err := e.content.Read(buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutOff
	}
	return n, err
}

func hasExtension(name, extension string) bool { return strings.EqualFold(path.Ext(name), extension) }

func findDescriptor(archive io.Reader) (found string, raw []byte, err error) {
	err = walk(archive, func(name string, _ int64, content io.Reader) (err error) {
		if !hasExtension(name, ".ovf") {
			return nil
		}
		if raw, err = readSmall(content, "the descriptor"); err != nil {
			return err
		}
		found = name
		return errFound
	})
	switch {
	case errors.Is(err, errFound):
		err = nil
	case err == nil:
		err = errors.New("it holds no .ovf descriptor. Check that the path or the URL is the image's own")
	}
	return found, raw, err
}

func (d *delivery) fromArchive(ctx context.Context, s *source) error {
	if s.file != nil {
		if err := d.survey(s); err != nil {
			return err
		}
	}
	whole := hashesFor(d.pkg.Checksum)
	archive := whole.over(ctx, s.Reader)
	err := walk(archive, func(name string, size int64, content io.Reader) error {
		file, needed := d.fileNamed(name)
		switch _, twice := d.seen[name]; {
		case twice:
			return fmt.Errorf("the archive holds %q twice. Pack the image again", name)
		case name == d.pkg.Name:
			return d.readDescriptor(content)
		case d.isManifest(name):
			return d.readManifest(content)
		case needed:
			return d.deliver(ctx, file, name, size, content)
		}
		return nil
	})
	if err == nil && len(whole) > 0 {
		if _, err = io.Copy(io.Discard, archive); err == nil {
			err = checkWhole(d.pkg.Checksum, whole.digests())
		}
	}
	if err != nil {
		return err
	}
	d.settled = true
	return errors.Join(d.checkComplete(func(name string) bool { return d.seen[name] != nil }), d.verify())
}

// survey reads a local archive's headers and manifest. That finds most faults before a byte is sent,
// and spares hashing with every algorithm that a later manifest might name.
func (d *delivery) survey(s *source) error {
	present := map[string]bool{}
	err := walk(s.file, func(name string, _ int64, content io.Reader) error {
		present[name] = true
		if d.isManifest(name) {
			return d.readManifest(content)
		}
		return nil
	})
	if err == nil {
		err = d.checkComplete(func(name string) bool { return present[name] })
	}
	if err == nil {
		d.settled = true
		_, err = s.file.Seek(0, io.SeekStart)
	}
	return err
}

func (d *delivery) isManifest(name string) bool {
	return hasExtension(name, ".mf") && path.Dir(name) == path.Dir(d.pkg.Name)
}
