package file

import (
	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// State is a path, as a task returns it.
type State struct {
	Path   string  `json:"path" doc:"The path as C([datastore] directory/file), which is how other modules take it."`
	State  string  `json:"state" doc:"C(file), C(directory) or C(absent)."`
	Size   *int64  `json:"size" doc:"A file's size in bytes, or null."`
	SHA256 *string `json:"sha256" doc:"A file's digest, or null if the task had no need to learn it."`
}

type planner struct {
	*Options
	*core.Plan
	facts      *core.Facts
	site       *site.Site
	datacenter *site.Entity
	at         *place
	token      string
}

// Job converges the path. The token tells this run's temporary file from that of any other.
func (o *Options) Job(token string) core.Job[*State] {
	return core.Job[*State]{Subject: o.Subject(), Plan: func(f *core.Facts, p *core.Plan) *State {
		s := &planner{Options: o, Plan: p, facts: f, token: token}
		if !s.locate() {
			return nil
		}
		state := &State{Path: s.at.Path.String(), State: o.State}
		switch o.State {
		case absent:
			s.remove()
		case directory:
			s.makeDirectory()
		default:
			content := s.fill()
			state.Size, state.SHA256 = &content.Size, core.Given(content.SHA256)
		}
		return state
	}}
}

func (s *planner) locate() (ok bool) {
	if s.site, ok = site.Load(s.facts, site.Settled{}); !ok {
		return false
	}
	var err error
	if s.datacenter, err = s.site.FindDatacenter(s.Datacenter); s.Refused("datacenter", err) {
		return false
	}
	s.at, err = observe(s.facts, s.site, s.datacenter, s.target)
	return !s.Refused("path", err) && !s.facts.Waiting()
}

func (s *planner) makeDirectory() {
	switch {
	case s.at.info == nil:
		s.makeParents()
		s.Do(step.MakeDirectory{File: s.at.File()}, core.Change{Path: "state", Before: absent, After: directory})
		s.foresee(s.at.Location, &site.FileInfo{Directory: true}, Content{})
	case !s.at.info.Directory:
		s.Refuse("it is a file, not a directory. Delete it first, or choose another path")
	}
}

func (s *planner) makeParents() {
	var missing []site.Location
	for dir := s.at.Path.Dir(); dir.File != ""; dir = dir.Dir() {
		info, known := core.Ask(s.facts, site.FileAt{Location: s.at.At(dir)})
		if info != nil && !info.Directory {
			s.Refuse("path: %s is a file, not a directory. Choose another path", dir)
		}
		if info != nil || !known {
			break
		}
		missing = append(missing, s.at.At(dir))
		s.foresee(s.at.At(dir), &site.FileInfo{Directory: true}, Content{})
	}
	if len(missing) > 0 {
		s.Do(step.MakeDirectory{File: missing[0].File()}, core.Change{Path: "parent", After: missing[0].Path.String()})
	}
}

func (s *planner) remove() {
	s.sweep()
	switch {
	case s.at.info == nil:
		if s.at.hasRecord() {
			s.deleteLeftover(s.at.recordName())
		}
		return
	case s.at.info.Directory:
		s.requireEmpty()
	case s.requireUnused("deleted") && s.at.isDisk():
		s.Refuse("it is a disk, whose data would stay behind. Delete it with esxi_disk")
	}
	if s.at.hasRecord() {
		s.Do(step.DeleteFile{File: s.at.sibling(s.at.recordName()).File})
	}
	was := regular
	if s.at.info.Directory {
		was = directory
	}
	s.Do(step.DeleteFile{File: s.at.File(), Directory: s.at.info.Directory}, core.Change{Path: "state", Before: was, After: absent})
	s.foresee(s.at.Location, nil, Content{})
}

// sweep deletes what interrupted transfers have left.
func (s *planner) sweep() {
	for _, name := range s.at.parts() {
		s.deleteLeftover(name)
	}
}

func (s *planner) deleteLeftover(name string) {
	s.Do(step.DeleteFile{File: s.at.sibling(name).File}, core.Change{Path: leftoverPath(name), Before: regular, After: absent})
}

func leftoverPath(name string) string { return "leftovers[" + name + "]" }

func (s *planner) foresee(at site.Location, info *site.FileInfo, content Content) {
	what := at.Path.String()
	if info == nil {
		what = "the removal of " + what
	}
	core.Predict(s.Plan, site.FileAt{Location: at}, info, what)
	core.Foresee(s.Plan, foreseenContent{Location: at}, content, "")
}
