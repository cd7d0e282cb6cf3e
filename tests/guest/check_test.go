package guest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/tests/rig"
)

// Under --check, a task with check_mode: false is real. The last task of each case says what later ones then see.
func TestARealTaskOutranksOlderPredictions(t *testing.T) {
	const blank = `guest_id: ubuntu64Guest, datastore: datastore1`
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for _, test := range []struct {
			name                    string
			exists                  bool
			predicted, real, thenOK string
		}{
			{"same-option", true, `annotation: dry`, `annotation: real`, `annotation: real`},
			{
				"other-option", true, `annotation: dry`, `hardware: {num_cpus: 2}`,
				`annotation: dry, hardware: {num_cpus: 2}`,
			},
			{"real-was-ok", true, `annotation: dry`, `annotation: ""`, `annotation: ""`},
			{"both-create", false, blank + `, annotation: dry`, blank + `, annotation: real`, `annotation: real`},
			{"dry-deletes", true, `state: absent`, `annotation: real`, `annotation: real`},
			{"real-deletes", true, `annotation: dry`, `state: absent`, `state: absent`},
		} {
			task := func(options string) string { return `{name: ` + test.name + `, ` + options + `}` }
			if test.exists {
				r.Must("esxi_guest", task(blank))
			}
			require.True(t, r.Rehearse("esxi_guest", task(test.predicted)).Changed, test.name)
			real := r.RunUnderCheck("esxi_guest", task(test.real))
			require.False(t, real.Failed, "%s: %s", test.name, real.Msg)
			later := r.Rehearse("esxi_guest", task(test.thenOK))
			require.False(t, later.Failed || later.Changed, "%s: %s %v", test.name, later.Msg, later.Changes)
		}
		require.Empty(t, r.VM("other-option").Config.Annotation, "the real task wrote what was only predicted")
		made := r.Rehearse("esxi_guest", `{name: both-create}`)
		require.Equal(t, r.VM("both-create").Self.Value, made.Get("instance.moid"))
	})
}
