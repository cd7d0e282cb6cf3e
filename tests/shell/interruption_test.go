package shell

import (
	"fmt"
	"testing"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// A transaction is one request to the host, so a fault at each request does not reach into it.
// This fails each tool within.
func TestTaskIsFinishedAfterAnyToolFails(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	const vm = "{name: vm, template: golden, disk: [{size_gb: 8}, {size_gb: 1, datastore: Fast SSD 1}], " +
		"permissions: [{principal: ops, role: ReadOnly}]"
	for name, c := range map[string]struct {
		given, task string
		tools       int // about as many as it runs
	}{
		"clone": {"", vm + "}", 20},
		"edit": {
			vm + "}", "{name: vm, disk: [{size_gb: 9}, " +
				"{controller_type: paravirtual, controller_number: 0, unit_number: 5, size_gb: 2}]}", 8,
		},
		"live":   {vm + ", state: poweredon}", "{name: vm, disk: [{size_gb: 9}, {size_gb: 1}, {size_gb: 2}]}", 5},
		"move":   {vm + "}", "{name: vm, resource_pool: p}", 6},
		"delete": {vm + "}", "{name: vm, state: absent}", 3},
	} {
		prepare := func(t *testing.T) *rig.Rig {
			r := rig.New(t, lab.Options{Mode: lab.Free})
			r.Lab.SetGuest("", lab.Guest{NoTools: true})
			r.Must(poolModule, anyWrite())
			if c.given != "" {
				r.Must(guestModule, c.given)
			}
			return r
		}
		state := func(r *rig.Rig) []string {
			if r.HasVM("vm") {
				return portrait(r, "vm")
			}
			return files(r)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			undisturbed := prepare(t)
			undisturbed.Must(guestModule, c.task)
			want := state(undisturbed)
			for nth := 1; nth <= c.tools; nth++ {
				t.Run(fmt.Sprint(nth), func(t *testing.T) {
					r := prepare(t)
					r.Lab.InjectQuirk(lab.Quirk{Nth: nth, Habit: lab.FailsSilently})
					t.Log(r.Run(guestModule, c.task).Msg)
					r.Lab.ClearQuirks()
					r.Must(guestModule, c.task)
					requireAlike(t, want, state(r))
				})
			}
		})
	}
}
