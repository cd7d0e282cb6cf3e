package site

import (
	"regexp"
	"slices"
	"strings"

	"plumb.vmware/internal/core"
)

// volume is a datastore under all its names: each datacenter that mounts it has an entity of its own.
type volume struct {
	*Entity
	site   *Site
	mounts []Ref
}

func volumeOf(f *core.Facts, store *Entity) volume {
	v := volume{store, New(store), []Ref{store.Ref}}
	if server, _ := core.Ask(f, About{}); !server.VCenter || store.ID == "" {
		return v
	}
	if s, known := Load(f, Settled{}); known {
		v.site = s
	}
	for _, other := range v.site.All(nil, Datastore) {
		if other.Ref != store.Ref && strings.EqualFold(other.ID, store.ID) {
			v.mounts = append(v.mounts, other.Ref)
		}
	}
	return v
}

func (v volume) uses(u *user, path Path) bool {
	if home, here := v.pathOf(u, u.home, path); here && home.Holds(path) {
		return true
	}
	return slices.ContainsFunc(u.files, func(name string) bool {
		file, here := v.pathOf(u, name, path)
		return here && path.Holds(file)
	})
}

// pathOf spells a VM's file name as like is spelt, if it is on the volume.
// Two datacenters may have one name for two datastores.
func (v volume) pathOf(u *user, fileName string, like Path) (_ Path, here bool) {
	path, err := ParsePath(fileName)
	if err != nil {
		return Path{}, false
	}
	here = path.Datastore == v.Name || strings.EqualFold(path.Datastore, v.ID)
	for _, ref := range u.stores {
		if store := v.site.Get(ref); store != nil && store.Name == path.Datastore && store.ID != "" && v.ID != "" {
			here = slices.Contains(v.mounts, ref)
		}
	}
	// Which id a name leads to is not known, so it may be this one.
	top, rest, below := strings.Cut(like.File, "/")
	if below && v.ByLink(path) != v.ByLink(like) && strings.HasSuffix(path.File, "/"+rest) {
		path.File = top + "/" + rest
	}
	return Path{like.Datastore, path.File}, here
}

var objectID = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|^naa\.`)

// ByLink reports whether a path on this datastore starts with a link. On vSAN and vVols a top
// directory's name is one, and a VM reports the id that it leads to.
func (e *Entity) ByLink(path Path) bool {
	top, _, _ := strings.Cut(path.File, "/")
	return (e.Type == "vsan" || e.Type == "VVOL") && !objectID.MatchString(top)
}
