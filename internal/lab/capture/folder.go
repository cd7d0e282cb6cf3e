package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"
)

const (
	markName  = ".plumb-capture" // holds the server's address
	stageName = ".unfinished"
)

var objectFile = regexp.MustCompile(`^\d{4,}-[A-Z]\w+-.*\.xml$`)

// folder receives a capture. An earlier one stays whole until the new one is.
type folder struct {
	path, server string
	earlier      []string // files of the earlier capture
	isMarked     bool
	written      int
}

// checkFolder takes a folder that is missing, empty, or holds only a capture of the same server. It changes nothing.
func checkFolder(path, server string) (*folder, error) {
	f := &folder{path: path, server: server}
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w. Give a new or empty folder", err)
	}
	mark, err := os.ReadFile(filepath.Join(path, markName))
	f.isMarked = err == nil
	if other := strings.TrimSpace(string(mark)); f.isMarked && other != server {
		return nil, fmt.Errorf("%s holds a capture of another server, %s. Give a new or empty folder", path, other)
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case f.isMarked && (name == markName || name == stageName):
		case f.isMarked && entry.Type().IsRegular() && objectFile.MatchString(name):
			f.earlier = append(f.earlier, name)
		default:
			return nil, fmt.Errorf("%s holds %s, which plumb-lab did not write. Give a new or empty folder", path, name)
		}
	}
	return f, nil
}

func (f *folder) stage() string { return filepath.Join(f.path, stageName) }

// fill runs work, which calls write, and then puts its files in place of the earlier ones.
func (f *folder) fill(work func() error) error {
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	mark := filepath.Join(f.path, markName)
	if err := os.WriteFile(mark, []byte(f.server+"\n"), 0o600); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(f.stage()), os.Mkdir(f.stage(), 0o700)); err != nil {
		return err
	}
	if err := work(); err != nil {
		_ = os.RemoveAll(f.stage())
		if !f.isMarked {
			_ = os.Remove(mark)
		}
		return err
	}
	return f.replaceEarlier()
}

func (f *folder) replaceEarlier() error {
	for _, name := range f.earlier {
		if err := os.Remove(filepath.Join(f.path, name)); err != nil {
			return err
		}
	}
	staged, err := os.ReadDir(f.stage())
	if err != nil {
		return err
	}
	for _, entry := range staged {
		if err := os.Rename(filepath.Join(f.stage(), entry.Name()), filepath.Join(f.path, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(f.stage())
}

// write names an object's file as govc does. Loaders take the files in that order.
func (f *folder) write(object types.ObjectContent) error {
	var text bytes.Buffer
	encoder := xml.NewEncoder(&text)
	encoder.Indent("", "  ")
	if err := encoder.Encode(object); err != nil {
		return fmt.Errorf("encode %s: %w", object.Obj, err)
	}
	name := fmt.Sprintf("%04d-%s.xml", f.written, object.Obj.Encode())
	if !objectFile.MatchString(name) || filepath.Base(name) != name {
		return fmt.Errorf("the server has an object of the type %q, which cannot name a file", object.Obj.Type)
	}
	f.written++
	return os.WriteFile(filepath.Join(f.stage(), name), text.Bytes(), 0o600)
}
