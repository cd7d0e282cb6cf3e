package fleet

import (
	"cmp"
	"fmt"
	"strings"

	"plumb.vmware/internal/feature/guest"
	"plumb.vmware/internal/site"
)

// pairsShown bounds the message for a list that was pasted twice.
const pairsShown = 10

// duplicates collects the pairs of entries that are for one VM.
type duplicates struct {
	pairs []string
	named map[*Entry]bool
}

// checkDuplicates fails if two entries mean one VM, as it is now or as the run would leave it.
func checkDuplicates(entries []*Entry) error {
	d := duplicates{named: map[*Entry]bool{}}
	first, byName := map[any]*Entry{}, map[string][]*Entry{}
	for _, e := range entries {
		for _, claim := range e.claims() {
			first[claim] = cmp.Or(first[claim], e)
			if first[claim] != e {
				d.add(first[claim], e)
			}
		}
		if !e.options.ByID() && (e.found == nil || e.options.NameMatch == "") {
			byName[e.options.Name] = append(byName[e.options.Name], e)
		}
	}
	for _, e := range entries {
		if vm := e.arrival(); vm != nil && !d.named[e] {
			for _, other := range byName[vm.Name] {
				// An earlier entry that deletes a VM sets its name free for a rename.
				vacates := e.options.ByID() && other.rank < e.rank && other.found != nil &&
					other.options.State == guest.Absent
				if other != e && !vacates && other.options.Holds(vm.Near, vm.Home()) {
					d.add(e, other)
				}
			}
		}
	}
	return d.err()
}

// claims lists what no other entry may have too.
func (e *Entry) claims() []any {
	claims := []any{e.options.Identity}
	if e.found != nil {
		claims = append(claims, e.found.Ref)
	}
	if vm := e.arrival(); vm != nil {
		claims = append(claims, vm.Path())
	}
	return claims
}

// arrival returns the VM as it will be, if the run gives it its name or its place.
func (e *Entry) arrival() *site.VM {
	vm := cmp.Or(e.State.VM, e.alone)
	if vm != nil && (e.found == nil || vm.Name != e.found.Name || vm.Home() != e.found.Home()) {
		return vm
	}
	return nil
}

func (d *duplicates) add(a, b *Entry) {
	if d.named[a] && d.named[b] {
		return
	}
	subject := a.Subject
	if vm := cmp.Or(a.State.VM, a.found); vm != nil {
		subject = fmt.Sprintf("VM %q", vm.Path())
	}
	d.named[a], d.named[b] = true, true
	if a.index > b.index {
		a, b = b, a
	}
	d.pairs = append(d.pairs, fmt.Sprintf("%s and %s are both for %s", a, b, subject))
}

func (d *duplicates) err() error {
	if len(d.pairs) == 0 {
		return nil
	}
	if more := len(d.pairs) - pairsShown; more > 0 {
		d.pairs = append(d.pairs[:pairsShown], fmt.Sprintf("and %d more pairs", more))
	}
	return fmt.Errorf("nothing was done, since %s. Merge such entries, or tell their VMs apart by name or folder",
		strings.Join(d.pairs, "; "))
}
