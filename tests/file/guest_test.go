package file

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"plumb.vmware/tests/rig"
)

func TestDryRunKnowsWhatVMsAndDisksWouldUse(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		r.Local("b.iso", second)
		absent := func(path string) string { return `{path: "` + path + `", state: absent}` }
		tasks := []struct{ module, args, refusal string }{
			{module, upload, ""},
			{
				"esxi_guest", `{name: web, template: golden, datastore: datastore1, cdrom: [{type: iso, iso_path: "` +
					iso + `"}]}`, "",
			},
			{module, remove, `in use by the VM "web"`},
			{module, `{path: "` + iso + `", src: "${LOCAL}/b.iso"}`, `in use by the VM "web"`},
			{module, absent("[datastore1] web/web.vmx"), `in use by the VM "web"`},
			{module, `{path: "[datastore1] web/web.vmdk", src: "${LOCAL}/b.iso"}`, `in use by the VM "web"`},
			{module, absent("[datastore1] web"), `in use by the VM "web"`},
			{"esxi_guest", `{name: web, state: absent}`, ""},
			{module, remove, ""},
			{"esxi_disk", `{path: "` + dir + `/d.vmdk", size_gb: 1}`, ""},
			{module, absent(dir + "/d.vmdk"), "esxi_disk"},
			{module, absent(dir), `"d.vmdk"`},
			{"esxi_disk", absent(dir + "/d.vmdk"), ""},
			{module, absent(dir), ""},
		}
		for _, run := range []func(string, any) rig.Result{r.Rehearse, r.Run} {
			for _, task := range tasks {
				result := run(task.module, task.args)
				assert.Equal(t, task.refusal == "", result.Changed, "%s: %s", task.args, result.Msg)
				assert.Equal(t, task.refusal != "", result.Failed, "%s: %s", task.args, result.Msg)
				assert.Contains(t, result.Msg, task.refusal)
			}
		}
		assert.Nil(t, r.Entries(dir))
	})
}

func TestDryRunKnowsWhichFilesGoWithAVM(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for _, name := range []string{"listed", "plain", "shared"} {
			r.Must("esxi_guest", `{name: `+name+`, template: golden, datastore: datastore1}`)
		}
		r.Must("esxi_guest",
			`{name: other, guest_id: otherGuest64, datastore: datastore1, hardware: {num_cpus: 1, memory_mb: 64},
			disk: [{filename: "`+r.VM("shared").Disks()[0].File+`"}]}`)
		absent := func(path string) string { return `{path: "[datastore1] ` + path + `", state: absent}` }
		tasks := []struct {
			module, args, refusal string
			changed               bool
		}{
			{"esxi_guest", `{name: listed, state: absent, delete_from_inventory: true}`, "", true},
			{module, absent("listed"), `"listed.vmx"`, false},
			{module, absent("listed/listed.vmx"), "", true},
			{"esxi_guest", `{name: plain, state: absent}`, "", true},
			{module, absent("plain/plain.vmx"), "", false},
			{module, absent("plain"), "", false},
			{"esxi_guest", `{name: shared, state: absent}`, "", true},
			{"esxi_guest", `{name: other, state: absent}`, "", true},
			{module, absent("shared"), `holds "shared-flat.vmdk", "shared.vmdk". `, false},
		}
		for _, run := range []func(string, any) rig.Result{r.Rehearse, r.Run} {
			for _, task := range tasks {
				result := run(task.module, task.args)
				assert.Equal(t, task.changed, result.Changed, "%s: %s", task.args, result.Msg)
				assert.Equal(t, task.refusal != "", result.Failed, "%s: %s", task.args, result.Msg)
				assert.Contains(t, result.Msg, task.refusal)
			}
		}
	})
}

func TestDiskOfAnOrphanedVMIsNotDeleted(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		disk := r.VM("golden").Disks()[0].File
		assert.NoError(t, r.Lab.Orphan("golden"))
		r.Refused("esxi_disk", map[string]any{"path": disk, "state": "absent"}, `in use by VM "golden"`)
	})
}
