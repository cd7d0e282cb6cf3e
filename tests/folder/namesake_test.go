package folder_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestAbsentWarnsOfANamesakeFurtherDown(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{})
	r.Must("vsphere_folder", `{path: lab/build}`)
	result := r.Unchanged("vsphere_folder", `{path: build, state: absent}`)
	require.Len(t, result.Warnings, 1)
	require.Contains(t, result.Warnings[0], "vm/lab/build stays")
	require.Empty(t, r.Unchanged("vsphere_folder", `{path: lab/other, state: absent}`).Warnings)
}
