package site

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

// Path is a place on a datastore. File is "" for the datastore's top.
type Path struct{ Datastore, File string }

// ParsePath reads "[datastore] dir/file" or "/vmfs/volumes/datastore/dir/file". The datastore may be a name or a UUID.
func ParsePath(text string) (Path, error) {
	var p Path
	text = strings.TrimSpace(text)
	// The server writes a path that lies on no datastore that it knows as "[] /absolute".
	if rest, ok := strings.CutPrefix(text, "[]"); ok {
		text = strings.TrimSpace(rest)
	}
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(text, "ds://"), "/vmfs/volumes/"); ok {
		p.Datastore, p.File, _ = strings.Cut(rest, "/")
	} else if rest, ok := strings.CutPrefix(text, "["); ok && strings.Contains(rest, "]") {
		p.Datastore, p.File, _ = strings.Cut(rest, "]")
		p.File = strings.TrimLeft(p.File, " ")
	}
	if p.Datastore == "" {
		return Path{}, fmt.Errorf(`%q is no datastore path: write it, in quotes, as "[datastore] directory/file"`, text)
	}
	if slices.Contains(strings.Split(p.Datastore+"/"+p.File, "/"), "..") {
		return Path{}, errors.New(`a datastore path may not hold "..": write it from the datastore's top`)
	}
	p.File = path.Clean("/" + p.File)[1:]
	// Written back in brackets, it would lose the blank and name another file.
	if p.File != strings.TrimSpace(p.File) {
		return Path{}, fmt.Errorf("%q has a blank at the start or the end of %q, which a datastore path cannot carry: remove the blank", text, p.File)
	}
	return p, nil
}

// UnmarshalText lets a Path be an option.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

// MarshalText is the inverse of UnmarshalText.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p Path) String() string { return strings.TrimSuffix("["+p.Datastore+"] "+p.File, " ") }

// Dir returns the directory that holds p.
func (p Path) Dir() Path { return Path{p.Datastore, path.Dir("/" + p.File)[1:]} }

// Base returns the last name in p.
func (p Path) Base() string { return path.Base(p.File) }

// Join returns the path of a name in directory p.
func (p Path) Join(name string) Path { return Path{p.Datastore, path.Join(p.File, name)} }

// Holds reports whether other is p or lies below it.
func (p Path) Holds(other Path) bool {
	return p.Datastore == other.Datastore && (p.File == "" || p.File == other.File || strings.HasPrefix(other.File, p.File+"/"))
}

// Canonical gives a path its datastore's name in place of a UUID, so that equal places compare equal.
func (s *Site) Canonical(p Path) Path {
	for _, e := range s.entities {
		if e.Kind() == Datastore && e.ID != "" && strings.EqualFold(e.ID, p.Datastore) {
			return Path{e.Name, p.File}
		}
	}
	return p
}

// PathOf is the canonical form of a file name that the server reported. One that lies on no datastore is kept whole in File.
func (s *Site) PathOf(fileName string) Path {
	p, err := ParsePath(fileName)
	if err != nil {
		return Path{File: fileName}
	}
	return s.Canonical(p)
}

// Location is a canonical path on a datastore that exists.
type Location struct {
	Path                Path
	Datacenter, Browser Ref
}

// Locate finds the datastore of a path, in one datacenter or, for nil, in any.
func (s *Site) Locate(datacenter *Entity, p Path) (Location, *Entity, error) {
	store, err := s.Find(datacenter, p.Datastore, Datastore)
	if err != nil {
		return Location{}, nil, err
	}
	return s.On(store, p.File), store, nil
}

// On returns the location of a file on a datastore.
func (s *Site) On(store *Entity, file string) Location {
	return Location{Path{store.Name, file}, core.Or(s.Above(store.Ref, Datacenter), Entity{}).Ref, store.Browser}
}

// At returns another location on the same datastore.
func (l Location) At(p Path) Location { return Location{p, l.Datacenter, l.Browser} }

// File is the location as a step takes it.
func (l Location) File() step.File { return step.File{Datacenter: l.Datacenter, Path: l.Path.String()} }

// FileInfo describes what lies at a location.
type FileInfo struct {
	Directory bool
	Size      int64
	Modified  time.Time
}

// FileAt asks what lies at a location. The answer is nil for nothing.
type FileAt struct {
	core.Gives[*FileInfo]
	Location
}

// Key implements core.Predictable.
func (q FileAt) Key() core.Key { return q.Aspect("file") }

// FileKey stands for a file in a plan's footprint: whether it exists, what it holds, and which VMs use it.
func FileKey(path Path) core.Key { return core.Key{Object: Ref{Type: "File", Value: path.String()}} }

// Aspect is the key of one thing that can be predicted of the file at a location.
// Two datacenters may have one name for two datastores.
func (l Location) Aspect(name string) core.Key {
	key := FileKey(l.Path)
	key.Entry = name + " in " + l.Datacenter.Value
	return key
}

// DiskInfo describes a disk's file.
type DiskInfo struct {
	SizeKB int64
	Format step.Format
	// MaybeEager is set for a thick disk of which the server does not say whether it is eager-zeroed.
	MaybeEager bool
}

// DiskAt asks for the disk at a location. The answer is nil for none.
type DiskAt struct {
	core.Gives[*DiskInfo]
	Location
}

// Key implements core.Predictable.
func (q DiskAt) Key() core.Key { return q.Aspect("disk") }
