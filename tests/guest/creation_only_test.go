package guest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestAnOptionOfCreationThatDiffersIsAWarning(t *testing.T) {
	r := vCenter(t)
	const created = running + `cluster: DC0_C0, esxi_hostname: DC0_C0_H0, datastore: datastore1, convert: thin, ` +
		`customization: {hostname: www}, networks: [{ip: 10.0.0.5/24}]`
	require.Empty(t, r.Converge(guest, web(created)).Warnings)
	same, bare := r.Unchanged(guest, web(created)), r.Unchanged(guest, web(`state: poweredon`))
	require.Empty(t, same.Warnings)
	require.Len(t, same.Requests, len(bare.Requests))
	require.Empty(t, r.Unchanged(guest, web(`esxi_hostname: DC0_C0_H1`)).Warnings, "DRS chooses the host")

	for task, warning := range map[string]string{
		`cluster: other`:                               `only at creation, and the VM is in cluster "DC0_C0"`,
		`datastore: Fast SSD 1`:                        `the VM is on datastore "datastore1"`,
		`convert: thick`:                               `the disk in scsi0:0 is thin`,
		`customization: {hostname: db}`:                `customization.hostname: is read only at creation`,
		`networks: [{ip: 10.0.0.6/24}]`:                `the guest reports 10.0.0.5`,
		`networks: [{ip: 10.0.0.5/16}]`:                `networks[0].netmask: is read only at creation`,
		cloned + `snapshot_src: s, linked_clone: true`: `has disks of its own`,
	} {
		requireWarning(t, r.Unchanged(guest, web(task)), warning)
	}
	require.Contains(t, r.Unchanged("esxi_fleet", `guests: [{name: web, cluster: other}]`).Warnings[0],
		"only at creation")

	r.Must(guest, web(`state: poweredoff`))
	require.Empty(t, r.Unchanged(guest, web(`networks: [{ip: 10.0.0.6/24}]`)).Warnings, "it cannot be seen")
}

func TestAVMThatIsAsItWasCreatedGivesNoWarning(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, web(cloned))
	snapshot(r, "web", "s")
	for _, task := range []string{
		`{name: a, template: golden, datastore: pod1, convert: thin}`,
		`{name: b, template: web, snapshot_src: s, linked_clone: true}`,
		`{name: c, template: golden, datastore: nfs1, convert: thick}`,
	} {
		r.Must(guest, task)
		require.Empty(t, r.Unchanged(guest, task).Warnings, task)
	}
}

func TestAnotherHostIsAWarningWithoutDRS(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		require.Empty(t, r.Unchanged(guest, `{name: golden, esxi_hostname: LocalHost.localdomain}`).Warnings)
		requireWarning(t, r.Unchanged(guest, `{name: golden, esxi_hostname: other}`),
			`is on host "localhost.localdomain"`)
	}, lab.Free)
}

func TestAbsentWarnsOfAVMInASubfolder(t *testing.T) {
	r := vCenter(t)
	r.Must("vsphere_folder", `path: a/b`)
	r.Must("vsphere_folder", `path: c`)
	r.Must(guest, web(cloned+`folder: a/b`))
	snapshot(r, "web", "s")
	for _, folder := range []string{"a", "/DC0/vm"} {
		task := web(`state: absent, datacenter: DC0, folder: ` + folder)
		requireWarning(t, r.Unchanged(guest, task), "/DC0/vm/a/b/web")
		requireWarning(t, r.Unchanged("esxi_fleet", `guests: [`+task+`]`), "/DC0/vm/a/b/web")
	}
	requireWarning(t, r.Unchanged("esxi_snapshot", web(`snapshot_name: s, state: absent, folder: a`)),
		"/DC0/vm/a/b/web")
	require.Empty(t, r.Unchanged(guest, web(`state: absent, folder: c`)).Warnings)
	require.Equal(t, "s*", r.VM("web").SnapshotTree())
}
