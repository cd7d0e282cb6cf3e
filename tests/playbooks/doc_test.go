//go:build playbooks

package playbooks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/internal/modules"
	"plumb.vmware/tests/rig"
)

func TestAnsibleDocRendersEveryModule(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	var names []string
	for _, module := range modules.All() {
		names = append(names, "plumb.vmware."+module.Name())
	}
	require.NotEmpty(t, names)

	list, pages := p.run("ansible-doc", "--list", "plumb.vmware"), p.run("ansible-doc", names...)
	assert.NotContains(t, list+pages, "[WARNING]")
	for _, name := range names {
		assert.Contains(t, list, name)
	}
	for _, part := range []string{"VMWARE_THUMBPRINT", "EXAMPLES:", "RETURN VALUES:"} {
		assert.Equal(t, len(names), strings.Count(pages, part), part)
	}
}
