package guest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestDryRunKnowsTheStartSequence(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		tasks := []struct {
			args             string
			changed, refused bool
		}{
			{`{name: a, template: golden}`, true, false},
			{`{name: b, template: golden, autostart: {order: 2}}`, false, true},
			{`{name: a, autostart: {order: 1}}`, true, false},
			{`{name: a, autostart: {order: 1}}`, false, false},
			{`{name: b, template: golden, autostart: {order: 2}}`, true, false},
			{`{name: b, state: absent}`, true, false},
			{`{name: golden, autostart: {order: 3}}`, false, true},
			{`{name: golden, autostart: {order: 2}}`, true, false},
		}
		for _, run := range []func(string, any) rig.Result{r.Rehearse, r.Run} {
			for _, task := range tasks {
				result := run(guest, task.args)
				assert.Equal(t, task.changed, result.Changed, "%s: %s", task.args, result.Msg)
				assert.Equal(t, task.refused, result.Failed, "%s: %s", task.args, result.Msg)
			}
		}
	}, lab.ESXi)
}
