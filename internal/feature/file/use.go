package file

import (
	"maps"
	"slices"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// ofPlannedVM returns what a VM that only a dry run has made would have put at a path, or nil.
func ofPlannedVM(f *core.Facts, path site.Path) *site.FileInfo {
	for _, seen := range site.PredictedVMs(f) {
		for _, name := range site.PlannedFiles(seen.VM) {
			if file := seen.VM.Near.PathOf(name); path.Holds(file) {
				return &site.FileInfo{Directory: path != file}
			}
		}
	}
	return nil
}

// wentWithVM reports whether an earlier task of the dry run would have deleted it with a VM, as it does
// the VM's directory if that holds nothing else.
func (p *place) wentWithVM() bool {
	destroyed := site.DestroyedFiles(p.facts, p.store)
	if !p.info.Directory || len(destroyed) == 0 {
		return destroyed[p.Path]
	}
	names := p.contents()
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !destroyed[p.Path.Join(name)] })
}

// contents lists what is in a directory, and what the earlier tasks of a dry run would have put there or deleted.
func (p *place) contents() []string {
	listing, _ := core.Ask(p.facts, Listing{Location: p.Location})
	names := slices.Collect(maps.Keys(listing))
	for _, prediction := range p.facts.PredictionsOfType(site.FileKey(p.Path).Object.Type) {
		path, _ := site.ParsePath(prediction.Object.Value)
		if path.Dir() == p.Path && prediction.Key == (site.FileAt{Location: p.At(path)}).Key() {
			names = append(names, path.Base())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *planner) requireUnused(fate string) bool {
	names := site.UsersOf(s.facts, s.at.store, s.at.Path, site.Ref{})
	if len(names) > 0 {
		s.Refuse("it is not %s, since it is in use by the VM %s. Eject or detach it there, or remove the VM", fate, core.List(names))
	}
	return len(names) == 0
}

// requireEmpty matters since the API deletes a directory with all that it holds.
func (s *planner) requireEmpty() {
	names := s.at.contents()
	if !s.requireUnused("deleted") {
		return
	}
	destroyed := site.DestroyedFiles(s.facts, s.at.store)
	names = slices.DeleteFunc(names, func(name string) bool { return s.wouldBeGone(s.at.Path.Join(name), destroyed) })
	if len(names) > 0 {
		s.Refuse("it is not deleted, since it holds %s. Delete what is in it first", core.List(names))
	}
}

// wouldBeGone reports whether an earlier task of the dry run would have deleted a file.
func (s *planner) wouldBeGone(path site.Path, destroyed map[site.Path]bool) bool {
	if info, ok := core.Predicted(s.facts, site.FileAt{Location: s.at.At(path)}); ok {
		return info == nil
	}
	owner := path
	owner.File = companionEnding.ReplaceAllString(path.File, "")
	if info, ok := core.Predicted(s.facts, site.FileAt{Location: s.at.At(owner)}); ok {
		return info == nil
	}
	owner.File = extentEnding.ReplaceAllString(path.File, ".vmdk")
	if disk, ok := core.Predicted(s.facts, site.DiskAt{Location: s.at.At(owner)}); ok {
		return disk == nil
	}
	return destroyed[path]
}
