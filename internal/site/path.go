package site

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Path is a place on a datastore. File is "" for the datastore's top.
type Path struct{ Datastore, File string }

// ParsePath reads "[datastore] dir/file" or "/vmfs/volumes/datastore/dir/file".
// The datastore may be a name or a UUID.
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
		return Path{}, fmt.Errorf("%q has a blank at the start or the end of %q, "+
			"which a datastore path cannot carry: remove the blank", text, p.File)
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
	return p.Datastore == other.Datastore &&
		(p.File == "" || p.File == other.File || strings.HasPrefix(other.File, p.File+"/"))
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

// PathOf is the canonical form of a file name that the server reported.
// One that lies on no datastore is kept whole in File.
func (s *Site) PathOf(fileName string) Path {
	p, err := ParsePath(fileName)
	if err != nil {
		return Path{File: fileName}
	}
	return s.Canonical(p)
}
