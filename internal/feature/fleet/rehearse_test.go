package fleet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest"
	"plumb.vmware/internal/site"
)

// footprint reads each letter of a text, and writes those in upper case too.
func footprint(letters string) (f core.Footprint) {
	for letter := range strings.SplitSeq(letters, "") {
		resource := core.Resource{Object: core.Ref{Value: strings.ToLower(letter)}}
		f.Reads = append(f.Reads, resource)
		if letter != resource.Object.Value {
			f.Writes = append(f.Writes, resource)
		}
	}
	return f
}

func TestWhichEntriesTheLastWaitsFor(t *testing.T) {
	for footprints, want := range map[string][]int{
		"A B":       nil,
		"tA tB":     nil,
		"A a":       {0},
		"a A":       {0},
		"A A A":     {1},
		"A a B a A": {0, 1, 3},
		"A B ab":    {0, 1},
	} {
		history, waitsFor := overlaps{}, map[int]bool{}
		for i, letters := range strings.Fields(footprints) {
			e := &Entry{index: i}
			e.Footprint = footprint(letters)
			clear(waitsFor)
			for _, earlier := range history.add(e) {
				waitsFor[earlier.index] = true
			}
		}
		require.Len(t, waitsFor, len(want), footprints)
		for _, index := range want {
			require.True(t, waitsFor[index], "%s: not for %d", footprints, index)
		}
	}
}

func TestOrderOfWork(t *testing.T) {
	type row struct {
		name, template, state string
		exists                bool
		start                 int32
	}
	for name, test := range map[string]struct {
		rows []row
		want string
	}{
		"a template that is made later": {[]row{{name: "c", template: "b"}, {name: "x"}, {name: "b"}}, "b c x"},
		"a chain of them": {
			[]row{{name: "c", template: "b"}, {name: "b", template: "a"}, {name: "a"}}, "a b c",
		},
		"a template that is changed later": {[]row{{name: "c", template: "b"}, {name: "b", exists: true}}, "c b"},
		"a template that is deleted later": {
			[]row{{name: "c", template: "b"}, {name: "b", state: guest.Absent, exists: true}}, "c b",
		},
		"a circle":     {[]row{{name: "a", template: "b"}, {name: "b", template: "a"}}, "b a"},
		"start places": {[]row{{name: "c", start: 3}, {name: "a", start: 1}, {name: "b", start: 2}}, "a b c"},
	} {
		t.Run(name, func(t *testing.T) {
			var entries []*Entry
			for _, r := range test.rows {
				e := &Entry{options: &guest.Options{State: r.state}}
				e.options.Name, e.options.Template, e.Changed = r.name, r.template, true
				e.options.Autostart.Order = core.Given(r.start)
				if r.exists {
					e.found = &site.VM{Name: r.name}
				}
				entries = append(entries, e)
			}
			var names []string
			for _, e := range inOrderOfWork(entries) {
				names = append(names, e.options.Name)
				for _, source := range e.sources {
					require.Less(t, source.rank, e.rank)
				}
			}
			require.Equal(t, test.want, strings.Join(names, " "))
		})
	}
}

func TestAFollowerTakesItsPlaceInTheQueue(t *testing.T) {
	first, settled := &Entry{rank: 0}, &Entry{rank: 1}
	follower, free := &Entry{rank: 2, after: []*Entry{first, settled}}, &Entry{rank: 3}
	q := newQueue([]*Entry{first, follower, free})
	require.Same(t, first, q.next())
	require.Equal(t, []*Entry{free}, q.ready)
	q.end(first)
	require.Equal(t, []*Entry{follower, free}, q.ready)
}
