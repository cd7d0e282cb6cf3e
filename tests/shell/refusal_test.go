package shell

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/step"
)

// unknownStep is a step that its author has given to no writer.
type unknownStep struct{}

func (unknownStep) String() string { return "do something new" }

func (unknownStep) ID() string { return "" }

func TestAStepThatAWriterLacksIsRefusedWhilePlanning(t *testing.T) {
	r := freeHost(t)
	apiOnly := step.Call{Text: "rename", Request: types.Rename_Task{}}
	w := newWriter(r)
	for _, s := range []step.Step{unknownStep{}, apiOnly} {
		require.ErrorContains(t, w.Check(t.Context(), []step.Step{s}), "the host's shell has no command for this")
	}
	require.NoError(t, newClient(r).Check([]step.Step{apiOnly}))
	require.ErrorContains(t, newClient(r).Check([]step.Step{apiOnly, unknownStep{}}), "cannot do something new")
}

func TestOneRefusedStepStopsThePlanBeforeTheLogin(t *testing.T) {
	r := freeHost(t)
	w := newWriter(r)
	apiOnly := step.Call{Text: "customize", Request: types.CustomizeVM_Task{}}
	unknownKey := edit(r.VM("golden"), spec{SwapPlacement: "hostLocal"})
	for _, s := range []step.Step{step.CloneVM{}, apiOnly, step.Import{}, unknownKey} {
		require.ErrorContains(t, w.Check(t.Context(), []step.Step{creation("web"), s}),
			"cannot "+s.String()+" over SSH")
	}
	require.Zero(t, r.Lab.SSH().Stats().Connections)
}
