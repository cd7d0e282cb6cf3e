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
			{"esxi_guest", `{name: web, template: golden, datastore: datastore1, cdrom: [{type: iso, iso_path: "` + iso + `"}]}`, ""},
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
