package vapp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const module = "vsphere_vapp"

func vCenter(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t, lab.Options{})
}

func held(r *rig.Rig, name string) *mo.VirtualApp { return rig.Named[mo.VirtualApp](r, name) }

// vmsOf returns the VMs directly in a vApp, by name.
func vmsOf(r *rig.Rig, name string) map[string]rig.VM {
	app, found := held(r, name), map[string]rig.VM{}
	for _, vm := range rig.All[mo.VirtualMachine](r) {
		if slices.Contains(app.Vm, vm.Self) {
			found[vm.Name] = rig.VM{VirtualMachine: &vm}
		}
	}
	return found
}

func entryOf(r *rig.Rig, app, vm string) types.VAppEntityConfigInfo {
	entries, ref := held(r, app).VAppConfig.EntityConfig, vmsOf(r, app)[vm].Self
	return entries[slices.IndexFunc(entries, func(e types.VAppEntityConfigInfo) bool { return *e.Key == ref })]
}

func goldenApp(r *rig.Rig) *object.VirtualApp {
	return object.NewVirtualApp(r.Admin, held(r, "golden-app").Self)
}

func TestALoneHostHasNoVApps(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) { r.Refused(module, `name: a`, "vApps need vCenter") }, lab.ESXi,
		lab.Free)
}

func TestNamesAreText(t *testing.T) {
	r := vCenter(t)
	for _, name := range []string{"a/b 50% [x]*", "a%2fb", strings.Repeat("é", 79)} {
		r.Converge(module, map[string]any{"name": name, "template": "golden-app", "disk_provisioning": "thin",
			"description": "<&>\n\"x\""})
		require.Equal(t, "<&>\n\"x\"", held(r, name).VAppConfig.Annotation)
		r.Converge(module, map[string]any{"name": name, "state": "absent", "members_on_delete": "destroy"})
		require.Len(t, rig.All[mo.VirtualApp](r), 1)
	}
}

func TestOnlyWhatIsNamedChanges(t *testing.T) {
	r := vCenter(t)
	db, web := entryOf(r, "golden-app", "golden-db"), entryOf(r, "golden-app", "golden-web")
	result := r.Converge(module, `
		name: golden-app
		members: [{name: golden-web, start_order: 0, start_delay: "0", stop_delay: 0,
		  stop_action: guest_shutdown, waiting_for_guest: yes, start_action: powerOn}]`)
	require.Equal(t, []string{"UpdateVAppConfig"}, result.Writes())
	require.Contains(t, result.Changes, core.Change{Path: "members[golden-web].start_delay", Before: 120.0, After: 0.0})
	require.Len(t, result.Changes, 5)
	web.StartOrder, web.StartDelay, web.StopDelay, web.StopAction, web.WaitingForGuest = 0, 0, 0, "guestShutdown",
		new(true)
	require.Equal(t, web, entryOf(r, "golden-app", "golden-web"))
	require.Equal(t, db, entryOf(r, "golden-app", "golden-db"))
	require.Equal(t, "golden-web", result.Get("vapp.members.0.name"))
}

func TestAnUnchangedVAppCostsTenRequests(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{VMs: 30})
	r.Must(module, `{name: inner, members: [vm0003]}`)
	const task = `
		name: shop
		template: golden-app
		datacenter: DC0
		folder: /DC0/vm
		resource_pool: Resources
		state: poweredon
		description: text
		cpu_limit: 9000
		properties: {tier: production}
		permissions: [{principal: ops@lab, role: ReadOnly}, {group: 'LAB\devs', role: Admin}]
		members: [{name: vm0001, start_order: 3}, {name: vm0002}, {name: inner}, {name: golden-db},
		  {name: vm0009, state: absent}]`
	r.Change(module, task)
	require.LessOrEqual(t, len(r.Unchanged(module, task).Requests), 10)
	require.Len(t, held(r, "shop").Permission, 2)
}

func TestNesting(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `name: outer`)
	result := r.Converge(module, `{name: inner, parent_vapp: outer}`)
	require.Nil(t, rig.Sent[types.CreateVApp](result)[0].VmFolder)
	require.Equal(t, "outer", result.Get("vapp.parent_vapp"))
	r.Converge(module, `{name: inner, parent_vapp: golden-app}`)
	r.Refused(module, `{name: inner, state: absent}`, "/DC0/vm/outer/inner", "/DC0/vm/golden-app/inner")
	r.Refused(module, `{name: inner, parent_vapp: outer, members: [{name: outer}]}`, "holds this vApp")

	r.Converge(module, `{name: outer, members: [{name: golden-app, type: vapp, start_order: 1}, {name: inner, `+
		`state: absent}]}`)
	require.Equal(t, held(r, "outer").Self, *held(r, "golden-app").ParentVApp)
	require.Nil(t, r.Unchanged(module, `{name: inner, folder: /DC0/vm}`).Get("vapp.parent_vapp"))
	r.Unchanged(module, `{name: golden-app, resource_pool: Resources}`)

	r.Converge(module, `{name: copy, template: outer, state: poweredon}`)
	require.Len(t, rig.All[mo.VirtualApp](r), 7)
	r.Converge(module, `{name: copy, state: absent, members_on_delete: destroy}`)
	require.Len(t, rig.All[mo.VirtualApp](r), 4)
	r.Unchanged(module, `{name: inner, parent_vapp: copy, state: absent}`)
}

func TestPlacement(t *testing.T) {
	r := vCenter(t)
	r.Must("vsphere_folder", `path: f`)
	r.Must("esxi_resource_pool", `resource_pool: p`)
	r.Converge(module, `{name: a, folder: f}`)
	require.Equal(t, rig.Named[mo.Folder](r, "f").Self, *held(r, "a").ParentFolder)
	r.Must(module, `name: stray`)
	require.Contains(t, r.Converge(module, `{name: a, members: [stray]}`).Warnings[0],
		`"stray" leaves folder /DC0/vm for the vApp's, /DC0/vm/f`)
	r.Converge(module, `{name: a, resource_pool: p}`)
	require.Equal(t, rig.Named[mo.ResourcePool](r, "p").Self, *held(r, "a").Parent)
	r.Refused("esxi_resource_pool", `{resource_pool: p, state: absent}`, `holds "a"`)
	r.Unchanged(module, `{name: a, folder: /DC0/vm, state: absent}`)
	r.Refused(module, `{name: a, folder: /DC0/vm, resource_pool: p}`, "name is taken")

	_, err := r.Lab.AddDatacenter("DC1")
	require.NoError(t, err)
	r.Unchanged(module, `{name: a, datacenter: DC1, state: absent}`)
	r.Unchanged(module, `{name: a, cluster: DC1_C0, state: absent}`)
	r.Refused(module, `name: b`, "cluster: is needed", "DC0_C0", "DC1_C0")
	r.Converge(module, `{name: b, esxi_hostname: DC1_C0_H0}`)
	r.Refused(module, `{name: b, members: [{name: golden-db}]}`, "members[0]", "its datacenter")
	require.NoError(t, r.Lab.SetDRS("DC1_C0", false))
	r.Refused(module, `{name: c, datacenter: DC1}`, "DRS turned off")
}

func TestBadInputChangesNothing(t *testing.T) {
	r := vCenter(t)
	_, err := r.Lab.AddCluster(lab.Cluster{Name: "far"})
	require.NoError(t, err)
	r.Must(module, `{name: a, cluster: DC0_C0}`)
	for task, text := range map[string]string{
		`{name: a, description: x, members: [{name: nope}]}`: `members[0]: there is no VM or vApp "nope"`,

		`{name: a, members: [{name: golden}]}`:                       "is a template",
		`{name: a, members: [{name: golden-db}, {name: golden-db}]}`: "listed twice",
		`{name: a, members: [{name: golden-db, start_delay: -1}]}`:   "members[0].start_delay",
		`{name: a, members: [{name: golden-db, stop_action: halt}]}`: "guestShutdown",
		`{name: a, properties: {"a b": x}}`:                          "no property id",
		`{name: b, description: "a\x01"}`:                            "holds a control character",

		`{name: b, cluster: far, properties: {x: "a\x01"}}`: "properties.x: holds a control character",

		`{name: b, template: golden-app, mem_reservation: 999999999}`:              "left to give",
		`{name: a, resource_pool: a}`:                                              "into itself",
		`{name: b, cluster: far, members: [{name: golden-db}]}`:                    `is in cluster "DC0_C0"`,
		`{name: b, folder: nope}`:                                                  "folder",
		`{name: b, parent_vapp: nope}`:                                             "parent_vapp",
		`{name: b, datastore: datastore1}`:                                         "needs template",
		`{name: golden, cluster: DC0_C0}`:                                          "already has a VM",
		`{name: b, template: nope}`:                                                `template: no vApp "nope"`,
		`{name: b, template: golden-app, datastore: nope}`:                         "datastore",
		`{name: b, template: golden-app, parent_vapp: golden-app}`:                 "into itself",
		`{name: b, template: golden-app, network_mapping: {VM Network: nope}}`:     `"nope"`,
		`{name: b, template: golden-app, network_mapping: {Unused: "VM Network"}}`: `"Unused"`,

		`{name: golden-app, state: absent}`: `members_on_delete: is needed, ` +
			`since it holds "golden-db", "golden-web"`,
	} {
		r.Refused(module, task, text)
	}
}

func TestMembersThatCannotAllLeaveAllStay(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `{name: copy, template: golden-app}`)
	r.Converge(module, `{name: copy, members: [{name: golden-web, state: absent}]}`)
	r.Refused(module, `{name: golden-app, state: absent, members_on_delete: keep}`, `"golden-web" cannot move out`)
	r.Refused(module, `{name: other, members: [{name: golden-db}]}`, "/DC0/vm/copy/golden-db",
		"/DC0/vm/golden-app/golden-db")
}
