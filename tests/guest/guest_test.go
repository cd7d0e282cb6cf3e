// Package guest tests esxi_guest and esxi_disk against the labs.
package guest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const (
	guest = "esxi_guest"
	disk  = "esxi_disk"

	blank   = `guest_id: ubuntu64Guest, datastore: datastore1, `
	cloned  = `template: golden, `
	running = `template: golden, state: poweredon, wait_for_ip_address: true, `
)

var withAPI = []lab.Mode{lab.VCenter, lab.ESXi}

// web is a task for the VM that most tests use.
func web(options string) string { return `{name: web, ` + options + `}` }

func vCenter(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t, lab.Options{})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func boots(r *rig.Rig) int { return must(r.Lab.Boots("web")) }

func snapshot(r *rig.Rig, vm, name string) {
	r.Await(object.NewVirtualMachine(r.Admin, r.VM(vm).Self).CreateSnapshot(r.T.Context(), name, "", false, false))
}

func requireWarning(t *testing.T, result rig.Result, text string) {
	t.Helper()
	require.Len(t, result.Warnings, 1)
	require.Contains(t, result.Warnings[0], text)
}
