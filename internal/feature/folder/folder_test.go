package folder

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// facts has the folders /DC0/vm/a/b and /DC0/network, and a second datacenter.
func facts() *core.Facts {
	f := new(core.Facts)
	var entities []*site.Entity
	add := func(managedType, name string, parent site.Ref) site.Ref {
		ref := site.Ref{Type: managedType, Value: parent.Value + "/" + name}
		entities = append(entities, &site.Entity{Ref: ref, Name: name, Parent: parent})
		core.Tell(f, site.Object[mo.Folder]{Ref: ref, Properties: "childEntity"}, new(mo.Folder))
		return ref
	}
	root := add("Folder", "Datacenters", site.Ref{})
	datacenter := add("Datacenter", "DC0", root)
	add("Folder", "b", add("Folder", "a", add("Folder", "vm", datacenter)))
	add("Folder", "network", datacenter)
	add("Folder", "vm", add("Datacenter", "DC1", root))
	core.Tell(f, site.About{}, site.Server{VCenter: true})
	core.Tell(f, site.Whole{}, site.New(entities...))
	return f
}

// The last of a case's tasks is planned as in a dry run, after the others.
func TestPlan(t *testing.T) {
	gone := func(path string) Spec { return Spec{Path: path, State: "absent"} }
	for name, c := range map[string]struct {
		tasks []Spec
		want  string
	}{
		"it exists":        {[]Spec{{Path: "a/b/"}}, ""},
		"parents":          {[]Spec{{Path: "/DC0/vm/a/x/y"}}, "create /DC0/vm/a/x; create /DC0/vm/a/x/y"},
		"another type":     {[]Spec{{Path: "x", Type: "network"}}, "create /DC0/network/x"},
		"which datacenter": {[]Spec{{Path: "x"}}, "refused: datacenter: is needed.*"},
		"delete":           {[]Spec{gone("a/b")}, "delete"},
		"not empty":        {[]Spec{gone("a")}, `refused: .* holds: "b".*`},
		"built in":         {[]Spec{gone("/DC0/vm")}, "refused: .* is built in.*"},
		"it lies deeper":   {[]Spec{gone("b")}, "nothing is at that path, and the folder /DC0/vm/a/b stays.*"},
		"made earlier":     {[]Spec{{Path: "DC1/vm/x"}, {Path: "x"}}, ""},
		"emptied earlier":  {[]Spec{gone("a/b"), gone("a")}, "delete"},
	} {
		t.Run(name, func(t *testing.T) {
			f, p := facts(), new(core.Plan)
			for _, spec := range c.tasks {
				f.After(p)
				p = new(core.Plan)
				spec.plan(f, p)
				require.False(t, f.Waiting())
			}
			require.Regexp(t, "^"+c.want+"$", outline(p))
		})
	}
}

// outline is a plan's refusals, or else its steps and warnings.
func outline(p *core.Plan) string {
	if len(p.Refusals) > 0 {
		return "refused: " + strings.Join(p.Refusals, "; ")
	}
	var lines []string
	for _, action := range p.Actions {
		lines = append(lines, action.Step.String())
	}
	return strings.Join(append(lines, p.Warnings...), "; ")
}
