package folder_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const module = "vsphere_folder"

func vCenter(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t, lab.Options{})
}

func moveInto(r *rig.Rig, folder string, entity types.ManagedObjectReference) {
	r.Await(object.NewFolder(r.Admin, rig.Named[mo.Folder](r, folder).Self).MoveInto(r.T.Context(),
		[]types.ManagedObjectReference{entity}))
}

func TestALoneHostHasNoFolders(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) { r.Refused(module, `path: a`, "need vCenter") }, lab.ESXi, lab.Free)
}

func TestEverySpellingOfAPathIsOneFolder(t *testing.T) {
	r := vCenter(t)
	r.Converge(module, `path: a/b`)
	for _, task := range []string{
		`path: /DC0/vm/a/b`, `path: DC0/vm/a/b/`, `path: /vm/a/b`, `path: /a//b`,
		`{path: /DC0/vm/a/b, datacenter: DC0, folder_type: VM}`,
		`{folder_name: b, parent_folder: a, datacenter_name: DC0}`,
	} {
		require.Equal(t, "/DC0/vm/a/b", r.Unchanged(module, task).Get("folder.path"), task)
	}
	require.Equal(t, "/DC0/vm/network", r.Converge(module, `path: network`).Get("folder.path"))
}

func TestEachTypeOfFolder(t *testing.T) {
	r := vCenter(t)
	for kind, holds := range map[string]string{"vm": "VirtualMachine", "host": "ComputeResource",
		"datastore": "Datastore", "network": "Network"} {
		result := r.Converge(module, map[string]any{"path": "50% a%2fb", "folder_type": kind})
		require.Contains(t, rig.Named[mo.Folder](r, "50% a/b").ChildType, holds)
		require.Equal(t, kind, result.Get("folder.folder_type"))
		r.Converge(module, map[string]any{"path": result.Get("folder.path"), "state": "absent"})
		require.Nil(t, rig.Named[mo.Folder](r, "50% a/b"))
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	r := vCenter(t)
	for task, text := range map[string]string{
		`{path: /DC0/host/a, folder_type: vm}`: "Make the two agree",
		`path: /network/a`:                     "folder_type: is needed",
		`path: /DC9/vm/a`:                      `no datacenter "DC9"`,
		`path: /DC0/host/DC0_C0/a`:             `already holds the cluster "DC0_C0"`,
		`path: ""`:                             "is empty",
		`{path: /DC0/vm, state: absent}`:       "built in",
		`{path: vm, permissions: [{group: 'LAB\devs', role: ReadOnly}]}`:    "built in",
		`{path: a/b, permissions: [{group: 'LAB\nobody', role: ReadOnly}]}`: "knows no group",
	} {
		r.Refused(module, task, text)
	}
}

func TestScopeBinds(t *testing.T) {
	r := vCenter(t)
	_, err := r.Lab.AddDatacenter("DC1")
	require.NoError(t, err)
	r.Refused(module, `path: a`, "datacenter: is needed", "DC0", "DC1")
	r.Refused(module, `{path: /DC0/vm/a, datacenter: DC1}`, "Make the two agree")
	r.Converge(module, `path: /DC1/vm/a`)
	r.Unchanged(module, `{path: a, datacenter: DC0, state: absent}`)
	r.Converge(module, `{path: a, datacenter: DC0}`)
	r.Refused(module, `{path: a, state: absent}`, "/DC0/vm/a", "/DC1/vm/a")
}

func TestAFolderThatHoldsAnythingStays(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `path: a/b`)
	moveInto(r, "a", r.VM("golden").Self)
	moveInto(r, "a", rig.Named[mo.VirtualApp](r, "golden-app").Self)
	r.Refused(module, `{path: a, state: absent}`, `"b", "golden", "golden-app"`)
}

func TestAVMThatArrivesDuringTheDeleteKeepsItsDisk(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `path: a`)
	golden := r.VM("golden")
	r.Lab.Inject(lab.Fault{Method: "UnregisterAndDestroy_Task", Before: func() { moveInto(r, "a", golden.Self) }})
	r.Must(module, `{path: a, state: absent}`)
	require.False(t, r.HasVM("golden"))
	require.FileExists(t, r.Lab.File(golden.Disks()[0].File))
}

func TestADryRunKnowsEarlierTasks(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `path: old/inner`)
	const permitted = `{path: a/b, permissions: [{group: 'LAB\devs', role: ReadOnly}]}`
	require.Nil(t, r.Rehearse(module, `path: a/b`).Get("folder.moid"))
	require.Equal(t, []any{`folder "b"`}, r.Rehearse(module, permitted).Get("relies_on"))
	require.False(t, r.Rehearse(module, permitted).Changed)
	require.Contains(t, r.Rehearse(module, `{path: a, state: absent}`).Msg, `holds: "b"`)
	for _, path := range []string{"a/b", "a", "old/inner", "old"} {
		result := r.Rehearse(module, map[string]any{"path": path, "state": "absent"})
		require.True(t, result.Changed, result.Msg)
	}
}
