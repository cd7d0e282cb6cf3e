package vapp_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const guest = "esxi_guest"

func TestAVMInAVAppIsFoundByItsFolderAndChanged(t *testing.T) {
	r := vCenter(t)
	before := len(rig.All[mo.VirtualMachine](r))
	r.Converge(guest, `{name: golden-db, folder: /DC0/vm, datacenter: DC0, template: golden, hardware: {num_cpus: 2}}`)
	require.EqualValues(t, 2, vmsOf(r, "golden-app")["golden-db"].Config.Hardware.NumCPU)
	require.Len(t, rig.All[mo.VirtualMachine](r), before)
}

func TestVMsAreCreatedInAVAppAndMovedIntoIt(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{VMs: 1})
	r.Must("vsphere_folder", `path: f`)
	r.Must(module, `{name: a, folder: f}`)
	r.Converge(guest, `{name: cloned, template: golden, resource_pool: a}`)
	r.Converge(guest, `{name: blank, guest_id: debian12_64Guest, datastore: datastore1, resource_pool: a, `+
		`folder: f, hardware: {num_cpus: 1, memory_mb: 512}}`)
	r.Converge(guest, `{name: vm0000, resource_pool: a}`)
	require.Len(t, vmsOf(r, "a"), 3)
}

func TestNamesakesInTwoVAppsAreToldApart(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `{name: copy, template: golden-app}`)
	r.Refused(guest, `{name: golden-db, annotation: x}`, "/DC0/vm/copy/golden-db", "/DC0/vm/golden-app/golden-db")
	r.Converge(guest, `{name: golden-db, resource_pool: copy, annotation: mine}`)
	require.Equal(t, "mine", vmsOf(r, "copy")["golden-db"].Config.Annotation)
	require.NotEqual(t, "mine", vmsOf(r, "golden-app")["golden-db"].Config.Annotation)
	for _, folder := range []string{"/DC0/vm/copy", "copy/"} {
		r.Unchanged(guest, map[string]any{"name": "golden-db", "folder": folder, "annotation": "mine"})
	}
	r.Converge(guest, `{name: golden-db, folder: /DC0/vm/copy, state: absent}`)
	r.Unchanged(guest, `{name: golden-db, folder: /DC0/vm/copy, state: absent}`)
	require.Len(t, vmsOf(r, "golden-app"), 2)
}

func TestADiskThatTwoMembersShareIsKept(t *testing.T) {
	r := vCenter(t)
	shared := r.VM("golden-web").Disks()[0].File
	r.Must(guest, `{name: golden-db, disk: [{filename: "`+shared+`"}]}`)
	result := r.Converge(module, `{name: golden-app, state: absent, members_on_delete: destroy}`)
	require.Equal(t, []any{shared}, result.Get("kept_disks"))
	require.FileExists(t, r.Lab.File(shared))
}

func TestDestroyingMembersKeepsDisksThatAreNotTheirs(t *testing.T) {
	r := vCenter(t)
	const shared = "[datastore1] shared/data.vmdk"
	r.Must("esxi_disk", `{path: "`+shared+`", size_gb: 1, type: thin}`)
	own := r.VM("golden-db").Disks()[0].File
	for _, name := range []string{"golden-db", "golden-web"} {
		r.Must(guest, `{name: `+name+`, disk: [{filename: "`+shared+`"}]}`)
	}
	result := r.Converge(module, `{name: golden-app, state: absent, members_on_delete: destroy}`)
	require.Equal(t, []any{shared}, result.Get("kept_disks"))
	require.FileExists(t, r.Lab.File(shared))
	require.NoFileExists(t, r.Lab.File(own))
}
