package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/core/step"
)

// Check and Apply share one switch, so a step that it lacks is refused before any write. This keeps
// a new step from going that way unnoticed.
func TestEveryStepIsTranslatedOrKnownToNeedMore(t *testing.T) {
	t.Parallel()
	needsMore := regexp.MustCompile(`Folder|DVPortGroup|VApp|^MoveIntoPool$|^DescribeSnapshot$|^Import$`)
	dispatch, err := os.ReadFile("../../internal/esxishell/writer.go")
	require.NoError(t, err)
	sources, err := filepath.Glob("../../internal/core/step/*.go")
	require.NoError(t, err)
	steps := 0
	for _, source := range sources {
		text, err := os.ReadFile(source)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`(?m)^func \((?:s )?(\w+)\) String\(\)`).FindAllSubmatch(text, -1) {
			if name := string(match[1]); !strings.HasPrefix(name, "Await") && !needsMore.MatchString(name) {
				steps++
				require.True(t, regexp.MustCompile(`step\.`+name+`[,:]`).Match(dispatch), "the shell writer does not know %s", name)
			}
		}
	}
	require.Greater(t, steps, 30)
}

func TestOneRefusedStepStopsThePlanBeforeTheLogin(t *testing.T) {
	r := freeHost(t)
	w := newWriter(r)
	for _, s := range []step.Step{step.CloneVM{}, step.Customize{}, step.CreateVApp{}, edit(r.VM("golden"), spec{SwapPlacement: "hostLocal"})} {
		require.ErrorContains(t, w.Check(t.Context(), []step.Step{creation("web"), s}), "cannot "+s.String()+" over SSH")
	}
	require.Zero(t, r.Lab.SSH().Stats().Connections)
}
