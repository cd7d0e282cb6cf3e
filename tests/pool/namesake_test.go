package pool_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestAbsentWarnsOfANamesakeFurtherDown(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	r.Must("esxi_resource_pool", `{resource_pool: lab/build}`)
	result := r.Unchanged("esxi_resource_pool", `{resource_pool: build, state: absent}`)
	require.Len(t, result.Warnings, 1)
	require.Contains(t, result.Warnings[0], "Resources/lab/build stays")
	require.Empty(t, r.Unchanged("esxi_resource_pool", `{resource_pool: lab/other, state: absent}`).Warnings)
}
