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

// archive reads an OVA's files in their order. Given an *os.File, it seeks past what is not read.
type archive struct {
	entries *tar.Reader
	started bool
	// ahead is a file that was looked at, and is still to be visited.
	ahead *part
}

// part is one file of a package as it is stored. Size is -1 if it is unknown.
type part struct {
	io.Reader
	name string
	size int64
}

// next returns nil at the end.
func (a *archive) next() (*part, error) {
	if file := a.ahead; file != nil {
		a.ahead = nil
		return file, nil
	}
	for {
		header, err := a.entries.Next()
		first := !a.started
		a.started = true
		switch {
		case errors.Is(err, io.EOF):
			return nil, nil
		case first && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return nil, errors.New("it is neither an OVA archive nor an OVF descriptor. " +
				"Check that the path or the URL is the image's own")
		case errors.Is(err, tar.ErrHeader):
			return nil, errors.New("the archive is damaged. Download it again")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errCutOff
		case err != nil:
			return nil, err
		}
		name := path.Clean(header.Name)
		isLink := header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink
		if isLink || !filepath.IsLocal(strings.ReplaceAll(name, `\`, "/")) {
			return nil, fmt.Errorf("the entry %q is a link or points outside the package. "+
				"Pack the image again from plain files", header.Name)
		}
		// The tar of macOS adds a ._ file to each.
		if header.FileInfo().Mode().IsRegular() && !strings.HasPrefix(path.Base(name), "._") {
			return &part{entry{a.entries}, name, header.Size}, nil
		}
	}
}

// nextNamed returns the next file if it has that name, and otherwise leaves it to be visited.
func (a *archive) nextNamed(name string) (*part, error) {
	file, err := a.next()
	switch {
	case file == nil || file.name == name:
		return file, err
	case chunkNumber.ReplaceAllString(file.name, "") == chunkNumber.ReplaceAllString(name, ""):
		return nil, outOfOrder(file.name)
	}
	a.ahead = file
	return nil, nil
}

func newArchive(content io.Reader) *archive { return &archive{entries: tar.NewReader(content)} }

func (a *archive) walk(visit func(*part) error) error {
	for {
		file, err := a.next()
		if file == nil {
			return err
		}
		if err := visit(file); err != nil {
			return err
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

func findDescriptor(content io.Reader) (found string, raw []byte, err error) {
	err = newArchive(content).walk(func(file *part) (err error) {
		if !hasExtension(file.name, ".ovf") {
			return nil
		}
		raw, err = readSmall(file, "the descriptor")
		if err != nil {
			return err
		}
		found = file.name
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
	content := whole.over(ctx, s.Reader)
	files := newArchive(content)
	err := files.walk(func(next *part) error {
		file, needed := d.fileNamed(next.name)
		switch _, twice := d.seen[next.name]; {
		case twice:
			return fmt.Errorf("the archive holds %q twice. Pack the image again", next.name)
		case next.name == d.pkg.Name:
			return d.readDescriptor(next)
		case d.isManifest(next.name):
			return d.readManifest(next)
		case needed:
			return d.deliver(ctx, file, next, files.nextNamed)
		case d.isLaterChunk(next.name):
			return outOfOrder(next.name)
		}
		return nil
	})
	if err == nil && len(whole) > 0 {
		_, err = io.Copy(io.Discard, content)
		if err == nil {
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
	err := newArchive(s.file).walk(func(file *part) error {
		present[file.name] = true
		if d.isManifest(file.name) {
			return d.readManifest(file)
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
	return !d.pkg.SkipManifest && hasExtension(name, ".mf") && path.Dir(name) == path.Dir(d.pkg.Name)
}
