package recording

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"golang.org/x/sync/errgroup"

	"plumb.vmware/internal/lab/vim"
)

// objectFile matches the name that govc gives an object's file: 0012-Folder-group-v3.xml.
var objectFile = regexp.MustCompile(`^\d{4,}-[A-Z]\w+-.*\.xml$`)

const howToRecord = "Give a folder that plumb-lab -capture or govc object.save wrote"

// Read decodes a folder, and writes nothing to it.
func Read(dir string) (*Recording, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a recording. %s; unpack an archive first", dir, howToRecord)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the recording: %w. %s", err, howToRecord)
	}
	r := &Recording{dir: dir, objects: map[vim.Ref]mo.Reference{}}
	var files []*file
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."): // such as the ._ twins in an archive from macOS
		case entry.IsDir():
			r.notes.add("skipped folders, where govc keeps the answers of methods", name)
		case filepath.Ext(name) == ".xml":
			files = append(files, &file{path: filepath.Join(dir, name)})
		}
	}
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		decoders.Go(f.decode)
	}
	if err := decoders.Wait(); err != nil {
		return nil, r.damaged(err)
	}
	for _, f := range files {
		r.take(f)
	}
	if len(all[mo.ManagedEntity](r)) == 0 {
		return nil, noInventory(dir, entries)
	}
	if services := all[mo.ServiceInstance](r); len(services) > 0 {
		r.content = services[0].Content
	} else {
		r.inferService()
	}
	if r.content.RootFolder.Type != "Folder" {
		return nil, r.damaged(errors.New("its ServiceInstance names no root folder"))
	}
	return r, nil
}

func (r *Recording) take(f *file) {
	for _, each := range f.notes {
		for _, name := range each.names {
			r.notes.add(each.text, name)
		}
	}
	switch {
	case f.object == nil:
	case r.objects[f.object.Reference()] != nil:
		r.notes.add("skipped files that repeat an object", filepath.Base(f.path))
	default:
		r.add(f.object)
	}
}

// noInventory points at a recording one level down, which is where an archive puts it.
func noInventory(dir string, entries []os.DirEntry) error {
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		inner, _ := os.ReadDir(below)
		for _, file := range inner {
			if objectFile.MatchString(file.Name()) && !strings.HasPrefix(entry.Name(), ".") {
				return fmt.Errorf("%s is not a recording, but holds one. Give %s", dir, below)
			}
		}
	}
	return fmt.Errorf("%s is not a recording: it holds no datacenter, host or VM. %s", dir, howToRecord)
}
