package guest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestDeleteStaysInItsDatacenter(t *testing.T) {
	r := vCenter(t)
	must(r.Lab.AddDatacenter("DC0 B"))
	r.Must(guest, web(cloned))
	r.Unchanged(guest, web(`datacenter: DC0 B, state: absent`))
	requireWarning(t, r.Unchanged(guest, `{datacenter: DC0 B, state: absent, moid: `+r.VM("web").Self.Value+`}`),
		"left alone")
	r.Refused(guest, web(`datacenter: DC, state: absent`), `no datacenter "DC"`)
	requireWarning(t, r.Unchanged(guest, web(`folder: typo, state: absent`)), `no folder "typo"`)
	require.True(t, r.HasVM("web"))
}

func TestNamesakesAreAmbiguous(t *testing.T) {
	r := vCenter(t)
	for _, folder := range []string{"a", "a/b"} {
		r.Must("vsphere_folder", `{path: `+folder+`}`)
		r.Converge(guest, web(cloned+`folder: `+folder+`, annotation: `+folder))
	}
	directories := map[string]bool{}
	for _, vm := range rig.All[mo.VirtualMachine](r) {
		directories[vm.Config.Files.VmPathName] = vm.Name == "web"
	}
	require.Len(t, directories, len(rig.All[mo.VirtualMachine](r)), "each VM has a directory of its own")

	r.Refused(guest, web(`state: absent`), "/DC0/vm/a/web", "/DC0/vm/a/b/web")
	require.Equal(t, "a", r.Unchanged(guest, web(`name_match: first`)).Get("instance.annotation"))
	require.Equal(t, "a/b", r.Unchanged(guest, web(`name_match: last`)).Get("instance.annotation"))
	for _, folder := range []string{"/DC0/vm/a/b", "DC0/vm/a/b/", "/vm/a/b", "/a/b", "a/b"} {
		for _, datacenter := range []string{"", "datacenter: DC0, "} {
			require.Equal(t, "/DC0/vm/a/b", r.Unchanged(guest,
				web(datacenter+`folder: `+folder)).Get("instance.hw_folder"))
		}
	}
	r.Refused(guest, web(`folder: b, state: poweredon`), `no folder "b"`)
}

func TestNamesAreText(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		names := []string{"web (a)", "web[1]", "web*", "web1", "café", "a/b", "a%2fb", "50%", `a\b`}
		for _, name := range names {
			r.Converge(guest, map[string]any{
				"name": name, "template": "golden", "datastore": "Fast SSD 1", "annotation": name, "convert": "thin",
			})
		}
		for _, name := range names {
			require.Equal(t, name, r.VM(name).Config.Annotation)
			result := r.Converge(guest, map[string]any{"name": name, "disk": []any{map[string]any{"size_gb": 9}}})
			require.Equal(t, name, result.Get("instance.hw_name"))
			r.Converge(guest, map[string]any{"name": name, "state": "absent"})
			require.False(t, r.HasVM(name))
		}
		r.Refused(guest, `{template: golden, name: `+strings.Repeat("x", 80)+`}`, "limit is 79")
	})
}

func TestRenameByID(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(running))
		r.Must(guest, web(`state: poweredoff`))
		vm := r.VM("web")
		for i, id := range []string{"moid: " + vm.Self.Value, "uuid: " + strings.ToUpper(vm.Config.Uuid),
			"use_instance_uuid: true, uuid: " + vm.Config.InstanceUuid} {
			name := fmt.Sprintf("50%% a/b %d", i)
			require.Equal(t, []string{"name"}, r.Converge(guest, `{name: "`+name+`", `+id+`}`).Paths())
			require.Equal(t, vm.Self, r.VM(name).Self)
		}
		r.Refused(guest, `{name: golden, moid: `+vm.Self.Value+`}`, "has it already")
		r.Refused(guest, `{name: golden, state: absent, moid: `+vm.Self.Value+`}`, "the VM with that id is")
		r.Refused(guest, `{name: new, template: golden, moid: vm-9999}`, "no such VM")
	})
}

func TestUnchangedVMCostsFewRequests(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{VMs: 1500})
	must(r.Lab.AddDistributedNetwork("DVS0", "app"))
	task := web(running + `hardware: {num_cpus: 2, version: latest}, disk: [{size_gb: 8}, {size_gb: 1}, ` +
		`{size_gb: 1, datastore: pod1}, {size_gb: 1, type: thin}],
		networks: [{name: VM Network}, {name: app}, {name: app, dvswitch_name: DVS0}, {name: VM Network}],
			permissions: [{principal: 'LAB\ops', role: ReadOnly}]`)
	r.Must(guest, task)
	require.LessOrEqual(t, len(r.Unchanged(guest, task).Requests), 10)
	require.LessOrEqual(t, len(r.Unchanged(guest, `{name: vm0750}`).Requests), 6)
	require.LessOrEqual(t, len(r.Unchanged(guest, `{name: vm0750, folder: /DC0/vm}`).Requests), 5)
}

func TestOrphanedVM(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, web(cloned))
	require.NoError(t, r.Lab.Orphan("web"))
	r.Refused(guest, web(cloned), "orphaned", "delete_from_inventory")
	r.Refused(guest, web(`state: absent`), "orphaned")
	r.Converge(guest, web(`state: absent, delete_from_inventory: true`))
	require.False(t, r.HasVM("web"))
}

func TestBadInputIsRefusedBeforeAnyWrite(t *testing.T) {
	elevenCards := strings.Repeat("{name: VM Network}, ", 11)
	cases := map[string]string{
		`template: nope`:                                                              `no template or VM "nope"`,
		`state: poweredon`:                                                            "To create it, give template",
		`guest_id: ubuntu`:                                                            "ubuntu64Guest",
		`guest_id: ubuntu64Guest`:                                                     "datastore: is needed",
		cloned + `datastore: nope`:                                                    `"Fast SSD 1"`,
		cloned + `cluster: nope`:                                                      "cluster: ",
		cloned + `resource_pool: nope`:                                                `no resource pool "nope"`,
		cloned + `nvdimm: {state: present}`:                                           "nvdimm",
		cloned + `hardware: {num_cpu: 2}`:                                             "num_cpus",
		cloned + `hardware: {memory_mb: 1023}`:                                        "multiple of 4",
		cloned + `hardware: {secure_boot: true}`:                                      "needs EFI",
		cloned + `hardware: {version: 7}`:                                             "cannot go back",
		cloned + `hardware: {version: 99}`:                                            "does not offer",
		cloned + `hardware: {mem_reservation: 4096}`:                                  "cannot be reserved",
		cloned + `advanced_settings: {numvcpus: 2}`:                                   "use the option for it",
		cloned + `advanced_settings: [{key: a}]`:                                      "value",
		cloned + `disk: [{size_gb: 4}]`:                                               "never shrinks",
		cloned + `disk: [{size: 20}]`:                                                 "with a unit",
		cloned + `disk: [{}, {type: thin}]`:                                           "Give size_gb",
		cloned + `disk: [{}, {size_tb: 60}]`:                                          "free",
		cloned + `disk: [{unit_number: 7, size_gb: 1}]`:                               "cannot be 7",
		cloned + `disk: [{state: absent}]`:                                            "needs filename or unit_number",
		cloned + `disk: [{unit_number: 1, size_gb: 1}, {unit_number: 1, size_gb: 2}]`: "slot scsi0:1",
		cloned + `disk: [{filename: "[datastore1] no/such.vmdk"}]`:                    "there is no disk at",
		cloned + `cdrom: [{iso_path: "[datastore1] no.iso"}]`:                         "there is no file at",
		cloned + `networks: [` + elevenCards + `]`:                                    "at most 10",
		cloned + `networks: [{name: VM Netwrk}]`:                                      `"VM Network"`,
		cloned + `networks: [{mac: "00:50:56"}]`:                                      "networks[0].mac",
		cloned + `networks: [{mac: 8041827059}]`:                                      "quot",
		cloned + `networks: [{ip: 10.0.0.256, netmask: 24}]`:                          "networks[0].ip",
		cloned + `networks: [{ip: 10.0.0.2}]`:                                         "netmask",
		cloned + `permissions: [{principal: '${USER}', role: Boss}]`:                  `no role "Boss"`,
		cloned + `permissions: [{principal: nobody, role: Admin}]`:                    `no user "nobody"`,
		cloned + `boot_order: [cdrom, cdrom]`:                                         "twice",
		cloned + `hardware: {num_cpus: 3, num_cpu_cores_per_socket: 2}`:               "do not fill",
	}
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		for options, text := range cases {
			r.Refused(guest, web(options), text)
		}
	})
}

func TestLoneHostNamesTheAlternative(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		for options, text := range map[string]string{
			`customization: {hostname: a}`: "cloud_init", `networks: [{ip: 10.0.0.2/24}]`: "cloud_init",
			`is_template: true`:    "Keep the VM off",
			`customvalues: {a: b}`: "annotation", `vapp_properties: [{id: a}]`: "ovf_properties", `tpm: true`: "tpm",
			`snapshot_src: a`: "full copy",
		} {
			r.Refused(guest, web(cloned+options), "needs vCenter", text)
		}
		r.Must(guest, web(running))
		r.Refused(guest, `{name: copy, template: web}`, "only copy a VM that is off")
	}, lab.ESXi, lab.Free)
}

func TestNamesakeOutsideTheFolderIsAWarning(t *testing.T) {
	r := vCenter(t)
	r.Must("vsphere_folder", `{path: moved, datacenter: DC0}`)
	r.Must(guest, web(cloned+`folder: moved`))
	requireWarning(t, r.Change(guest, web(cloned+`folder: /DC0/vm`)), "/DC0/vm/moved/web")
}
