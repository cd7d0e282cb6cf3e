package fleet

import (
	"cmp"
	"fmt"
	"strings"

	"plumb.vmware/internal/site"
)

// twinsShown bounds the message for a list that was pasted twice.
const twinsShown = 10

// twins collects the pairs of entries that are for one VM.
type twins struct {
	pairs []string
	named map[*Member]bool
}

// checkTwins fails if two entries mean one VM, as it is now or as the run would leave it.
func checkTwins(members []*Member) error {
	t := twins{named: map[*Member]bool{}}
	first, byName := map[any]*Member{}, map[string][]*Member{}
	for _, m := range members {
		for _, claim := range m.claims() {
			if first[claim] = cmp.Or(first[claim], m); first[claim] != m {
				t.add(first[claim], m)
			}
		}
		if !m.options.ByID() && (m.found == nil || m.options.NameMatch == "") {
			byName[m.options.Name] = append(byName[m.options.Name], m)
		}
	}
	for _, m := range members {
		if vm := m.arrival(); vm != nil && !t.named[m] {
			for _, other := range byName[vm.Name] {
				if other != m && other.options.Holds(vm.Near, vm.Home()) {
					t.add(m, other)
				}
			}
		}
	}
	return t.err()
}

// claims lists what no other entry may have too.
func (m *Member) claims() []any {
	claims := []any{m.options.Identity}
	if m.found != nil {
		claims = append(claims, m.found.Ref)
	}
	if vm := m.arrival(); vm != nil {
		claims = append(claims, vm.Path())
	}
	return claims
}

// arrival returns the VM as it will be, if the run gives it its name or its place.
func (m *Member) arrival() *site.VM {
	if vm := m.State.VM; vm != nil && (m.found == nil || vm.Name != m.found.Name || vm.Home() != m.found.Home()) {
		return vm
	}
	return nil
}

func (t *twins) add(a, b *Member) {
	if t.named[a] && t.named[b] {
		return
	}
	subject := a.Subject
	if vm := cmp.Or(a.State.VM, a.found); vm != nil {
		subject = fmt.Sprintf("VM %q", vm.Path())
	}
	if t.named[a], t.named[b] = true, true; a.index > b.index {
		a, b = b, a
	}
	t.pairs = append(t.pairs, fmt.Sprintf("%s and %s are both for %s", a, b, subject))
}

func (t *twins) err() error {
	if len(t.pairs) == 0 {
		return nil
	}
	if more := len(t.pairs) - twinsShown; more > 0 {
		t.pairs = append(t.pairs[:twinsShown], fmt.Sprintf("and %d more pairs", more))
	}
	return fmt.Errorf("nothing was done, since %s. Merge such entries, or tell their VMs apart by name or folder", strings.Join(t.pairs, "; "))
}
