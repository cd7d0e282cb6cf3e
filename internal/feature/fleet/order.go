package fleet

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest"
	"plumb.vmware/internal/site"
)

// link works out, from the first rehearsal, which members must follow which.
func link(members []*Member, dryRun bool) {
	unsettled := slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return m.Err == nil && !m.Changed })
	linkSources(unsettled)
	linkAutostart(members)
	if dryRun {
		linkNamesakes(unsettled)
	}
}

// linkSources puts a clone after the entry for its template.
func linkSources(members []*Member) {
	byKey := map[string][]*Member{}
	for _, m := range members {
		for _, key := range m.keys() {
			byKey[key] = append(byKey[key], m)
		}
	}
	for _, m := range members {
		template := m.options.Template
		if template == "" || !m.isNew() {
			continue
		}
		folder, name := path.Split(template)
		candidates := slices.Concat(byKey[template], byKey[strings.ToLower(template)+uuidSuffix])
		for _, other := range byKey[name] {
			if vm := cmp.Or(other.State.VM, other.found); folder != "" && (vm == nil || (site.Scope{Folder: folder}).Holds(vm.Near, vm.Home())) {
				candidates = append(candidates, other)
			}
		}
		// Its namesakes cannot be what a clone is made from, if they are made from the same.
		m.sources = slices.DeleteFunc(candidates, func(other *Member) bool { return other.isNew() && other.options.Template == template })
		m.after = append(m.after, m.sources...)
	}
}

// uuidSuffix keeps UUIDs apart from names, which hold no control character.
const uuidSuffix = "\x00"

// keys lists what a template option could call the member's VM, before the run or after.
func (m *Member) keys() []string {
	keys := []string{m.options.Name}
	if vm := m.found; vm != nil && vm.Config != nil {
		keys = append(keys, vm.Name, vm.Config.Uuid+uuidSuffix, vm.Config.InstanceUuid+uuidSuffix)
	}
	return slices.Compact(keys)
}

func (m *Member) isNew() bool {
	return m.options.State != guest.Absent && (m.found == nil || m.found.Config != nil && m.found.Setting(guest.UnfinishedKey) != "")
}

// linkAutostart fills a host's start sequence from its front, since it can have no gap and an insertion moves the rest.
func linkAutostart(members []*Member) {
	order := func(m *Member) int32 { return core.Or(m.options.Autostart.Order, -1) }
	ordered := slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return order(m) < 0 })
	slices.SortStableFunc(ordered, func(a, b *Member) int { return cmp.Compare(order(a), order(b)) })
	if first := slices.IndexFunc(ordered, func(m *Member) bool { return m.Err != nil || m.Changed }); first >= 0 {
		for i := first + 1; i < len(ordered); i++ {
			ordered[i].after = append(ordered[i].after, ordered[i-1])
		}
	}
}

// linkNamesakes lets a dry run's record of a name list every new VM that has it.
func linkNamesakes(members []*Member) {
	last := map[string]*Member{}
	for _, m := range members {
		if m.isNew() {
			if earlier := last[m.options.Name]; earlier != nil {
				m.after = append(m.after, earlier)
			}
			last[m.options.Name] = m
		}
	}
}

// wavesOf groups members so that each follows only those of earlier waves. It cuts any circle.
func wavesOf(members []*Member) [][]*Member {
	const open = -1
	depths := map[*Member]int{}
	var visit func(*Member) int
	visit = func(m *Member) int {
		if depth, seen := depths[m]; seen {
			return depth
		}
		depths[m] = open
		circular := func(other *Member) bool { return visit(other) == open }
		m.after, m.sources = slices.DeleteFunc(m.after, circular), slices.DeleteFunc(m.sources, circular)
		depth := 0
		for _, other := range m.after {
			depth = max(depth, depths[other]+1)
		}
		depths[m] = depth
		return depth
	}
	var waves [][]*Member
	for _, m := range members {
		depth := visit(m)
		for len(waves) <= depth {
			waves = append(waves, nil)
		}
		waves[depth] = append(waves[depth], m)
	}
	return waves
}
