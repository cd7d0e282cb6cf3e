package vapp_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func requireFormat(r *rig.Rig, app, format string) {
	r.T.Helper()
	vms := vmsOf(r, app)
	require.Len(r.T, vms, 2)
	for _, vm := range vms {
		require.Equal(r.T, format, vm.Disks()[0].Format)
	}
}

func TestEachDiskFormat(t *testing.T) {
	r := vCenter(t)
	for _, format := range []string{"thin", "thick", "eagerzeroedthick"} {
		r.Converge(module, map[string]any{"name": format, "template": "golden-app", "disk_provisioning": format,
			"datastore": "Fast SSD 1"})
		requireFormat(r, format, format)
		require.Contains(t, vmsOf(r, format)["golden-db"].Disks()[0].File, "[Fast SSD 1]")
		r.Converge(module, map[string]any{"name": format + "2", "template": format,
			"disk_provisioning": "sameAsSource"})
		requireFormat(r, format+"2", format)
		require.Contains(t, vmsOf(r, format+"2")["golden-db"].Disks()[0].File, "[Fast SSD 1]")
	}
	r.Unchanged(module, `{name: thin, template: gone, disk_provisioning: thick}`)
}

func TestAFormatThatTheCloneLostIsRepairedBeforeTheFirstStart(t *testing.T) {
	r := vCenter(t)
	r.Lab.ThinClones(true)
	writes := r.Converge(module, `{name: a, template: golden-app, state: poweredon}`).Writes()
	require.Equal(t, []string{"CloneVApp_Task", "InflateVirtualDisk_Task", "Reload", "InflateVirtualDisk_Task",
		"Reload", "Rename_Task", "PowerOnVApp_Task"}, writes)
	requireFormat(r, "a", "eagerzeroedthick")
}

func TestOnNFSTheStorageDecides(t *testing.T) {
	r := vCenter(t)
	result := r.Converge(module,
		`{name: a, template: golden-app, datastore: nfs1, disk_provisioning: eagerzeroedthick}`)
	require.Equal(t, []string{"CloneVApp_Task", "Rename_Task"}, result.Writes())
	require.Contains(t, result.Warnings[0], "nfs1")
	requireFormat(r, "a", "thin")
}

func TestADatastoreCluster(t *testing.T) {
	r := vCenter(t)
	r.Converge(module, `{name: a, template: golden-app, datastore: pod1, disk_provisioning: thin}`)
	require.Subset(t, rig.Named[mo.StoragePod](r, "pod1").ChildEntity, held(r, "a").Datastore)
}

func TestAnInterruptedCloneIsFinished(t *testing.T) {
	t.Parallel()
	const task = `{name: a, template: golden-app, disk_provisioning: eagerzeroedthick, properties: {tier: x}, ` +
		`state: poweredon}`
	for _, fault := range []lab.Fault{
		{Method: "CloneVApp_Task", Drop: true},
		{Method: "EagerZeroVirtualDisk_Task", Nth: 2, Fail: &types.SystemError{}},
		{Method: "UpdateVAppConfig", Fail: &types.SystemError{}}, {Method: "Rename_Task", Fail: &types.SystemError{}},
	} {
		t.Run(fault.Method, func(t *testing.T) {
			r := vCenter(t)
			r.Lab.Inject(fault)
			result := r.Run(module, task)
			require.True(t, result.Failed && result.Changed, result.Text)
			require.NotContains(t, result.Writes(), "PowerOnVApp_Task")
			r.Lab.ClearFaults()
			r.Refused(module, `{name: a, state: poweredon}`, "cut short")
			require.NotContains(t, r.Converge(module, task).Writes(), "CloneVApp_Task")
			requireFormat(r, "a", "eagerzeroedthick")
			require.Len(t, rig.All[mo.VirtualApp](r), 2)
		})
	}
}

func TestAnUnfinishedCloneWaitsForTheTaskThatMayBeFillingIt(t *testing.T) {
	r := vCenter(t)
	r.Lab.Inject(lab.Fault{Method: "Rename_Task", Nth: 1, Fail: &types.SystemError{}})
	require.True(t, r.Run(module, `{name: a, template: golden-app}`).Failed)
	r.Lab.Inject(lab.Fault{Method: "CloneVApp_Task", Drop: true, TaskTime: 500 * time.Millisecond})
	require.True(t, r.Run(module, `{name: b, template: golden-app}`).Failed)
	r.Must(module, `{name: a, template: golden-app}`)
	require.NotNil(t, held(r, "b (unfinished)"))
}

func TestAnUnfinishedCloneIsDeletedByItsName(t *testing.T) {
	r := vCenter(t)
	r.Lab.Inject(lab.Fault{Method: "Rename_Task", Fail: &types.SystemError{}})
	require.True(t, r.Run(module, `{name: a, template: golden-app}`).Failed)
	r.Converge(module, `{name: a, state: absent, members_on_delete: destroy}`)
	require.Len(t, rig.All[mo.VirtualApp](r), 1)
}

func TestTheSlowerOfTwoForksLeavesNoClone(t *testing.T) {
	r := vCenter(t)
	args := r.Args(`{name: a, template: golden-app}`)
	r.Lab.Inject(lab.Fault{Method: "CloneVApp_Task", Nth: 1, Before: func() { r.Invoke(t.Context(), module, args) }})
	require.Len(t, rig.Sent[types.CloneVApp_Task](r.Must(module, args)), 2)
	require.Len(t, rig.All[mo.VirtualApp](r), 2)
	require.Len(t, vmsOf(r, "a"), 2)
}

func TestARunningTemplateIsRefused(t *testing.T) {
	r := vCenter(t)
	r.Await(goldenApp(r).PowerOn(t.Context()))
	r.Refused(module, `{name: a, template: golden-app}`, "template", "Stop it first")
}

func TestNetworksAreMappedToThoseInReach(t *testing.T) {
	r := vCenter(t)
	_, err := r.Lab.AddCluster(lab.Cluster{Name: "far", Switch: "DVS1"})
	require.NoError(t, err)
	near, err := r.Lab.AddDistributedNetwork("DVS0", "10.0.0.0/24")
	require.NoError(t, err)
	far, err := r.Lab.AddDistributedNetwork("DVS1", "10.0.0.0/24")
	require.NoError(t, err)

	r.Converge(module, `{name: a, template: golden-app, network_mapping: {VM Network: 10.0.0.0/24}}`)
	require.Equal(t, []types.ManagedObjectReference{near}, held(r, "a").Network)
	r.Refused(module, `{name: b, template: a, cluster: far}`, "network_mapping", `"10.0.0.0/24"`)
	r.Converge(module, `{name: b, template: a, cluster: far, network_mapping: {10.0.0.0/24: 10.0.0.0/24}}`)
	require.Equal(t, []types.ManagedObjectReference{far}, held(r, "b").Network)
}

func TestForksOfOneRunMakeOneClone(t *testing.T) {
	r := vCenter(t)
	r.Locks = t.TempDir()
	args := r.Args(`{name: a, template: golden-app, state: poweredon}`)
	results := make([]rig.Result, 3)
	var forks sync.WaitGroup
	for i := range results {
		forks.Go(func() { results[i] = r.Invoke(t.Context(), module, args) })
	}
	forks.Wait()
	for _, result := range results {
		require.False(t, result.Failed, result.Msg)
	}
	require.Len(t, slices.DeleteFunc(results, func(result rig.Result) bool { return !result.Changed }), 1)
	clones := slices.DeleteFunc(r.Lab.Requests(), func(s lab.Request) bool { return s.Method != "CloneVApp_Task" })
	require.Len(t, clones, 1)
}

func TestWhatIsReadOnlyAtCreationWarnsIfItDiffers(t *testing.T) {
	r := vCenter(t)
	_, err := r.Lab.AddDistributedNetwork("DVS0", "other")
	require.NoError(t, err)
	const task = `{name: a, template: golden-app, datastore: pod1, disk_provisioning: thin, ` +
		`esxi_hostname: DC0_C0_H1, network_mapping: {VM Network: other}}`
	require.Empty(t, r.Change(module, task).Warnings)
	require.Empty(t, r.Unchanged(module, task).Warnings)
	for _, option := range []string{"datastore: nfs1", "disk_provisioning: thick", "network_mapping: {a: VM Network}"} {
		warnings := r.Unchanged(module, `{name: a, template: golden-app, `+option+`}`).Warnings
		require.Len(t, warnings, 1, option)
		require.Contains(t, warnings[0], strings.Split(option, ":")[0]+": is read only at creation")
	}
}
