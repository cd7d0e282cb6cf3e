package file

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func mount(r *rig.Rig, vm, image string) {
	drive := &types.VirtualCdrom{VirtualDevice: types.VirtualDevice{
		Key: -1, ControllerKey: 201, UnitNumber: new(int32(1)),
		Backing: &types.VirtualCdromIsoBackingInfo{
			VirtualDeviceFileBackingInfo: types.VirtualDeviceFileBackingInfo{FileName: image},
		},
	}}
	r.Reconfigure(vm, types.VirtualMachineConfigSpec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{
		&types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationAdd, Device: drive},
	}})
}

func TestFilesOfAVMAreNeitherDeletedNorOverwritten(t *testing.T) {
	t.Parallel()
	for _, mode := range rig.Modes {
		r := rig.New(t, lab.Options{Mode: mode, VMs: 1})
		source := r.Local("a.iso", "content")
		r.Must(module, upload)
		mount(r, "vm0000", iso)
		r.Unchanged(module, upload)

		r.Local("a.iso", "another")
		golden := r.VM("golden")
		disk := golden.Disks()[0].File
		for path, vm := range map[string]string{
			iso: "vm0000", disk: "golden", strings.Replace(disk, ".vmdk", "-flat.vmdk", 1): "golden",
			golden.Config.Files.VmPathName: "golden",
		} {
			r.Refused(module, map[string]any{"path": path, "state": "absent"}, "not deleted", vm)
			r.Refused(module, map[string]any{"path": path, "src": source}, "not overwritten", vm)
		}
		r.Refused(module, `{path: "[datastore1] golden/", state: absent}`, "not deleted", "golden")
		r.Refused(module, `{path: "[nfs1] copy.vmdk", remote_src: "`+disk+`"}`, "esxi_disk")

		require.NoError(t, r.Lab.Orphan("golden"))
		r.Refused(module, map[string]any{"path": disk, "state": "absent"}, "in use", "golden")
	}
}

func TestDirectoryThatHoldsAnythingStays(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		plant(r, dir+"/.hidden", "")
		r.Refused(module, `{path: "`+dir+`", state: absent}`, `holds ".hidden"`)
		assert.Equal(t, []string{".hidden"}, r.Entries(dir))
	})
}

func TestDatacenterBinds(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		_, err := r.Lab.AddDatacenter("DC1")
		require.NoError(t, err)
		plant(r, iso, first)
		r.Refused(module, `{path: "`+iso+`", datacenter: DC1, state: absent}`, `no datastore "datastore1"`, "DC1_DS0")
		r.Local("a.iso", second)
		r.Converge(module, `{path: "[DC1_DS0] a.iso", src: "${LOCAL}/a.iso"}`)
		r.Converge(module, `{path: "[DC1_DS0] a.iso", remote_src: "`+iso+`"}`)
		content, err := os.ReadFile(r.Lab.File("[DC1_DS0] a.iso"))
		require.NoError(t, err)
		assert.Equal(t, digest(first), digest(string(content)))
	}, lab.VCenter)
}

func TestBadInputChangesNothing(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		plant(r, iso, "content")
		r.Local("a.iso", first)
		require.NoError(t, r.Lab.SetFreeSpace("nfs1", 1000))
		for task, text := range map[string]string{
			`{path: iso/a.iso}`:                                         "no datastore path",
			`{path: "[datastore1] a/../b"}`:                             `".."`,
			`{path: "[datastore1]", state: absent}`:                     "top of the datastore",
			`{path: "[datastore1] new/", src: "${LOCAL}/a.iso"}`:        "names a directory",
			`{path: "[datastore1] iso", src: "${LOCAL}/a.iso"}`:         "it is a directory",
			`{path: "[datastore1] iso/a.iso", state: directory}`:        "it is a file",
			`{path: "[datastore1] iso/a.iso/b/c", state: directory}`:    "iso/a.iso is a file",
			`{path: "[datastore1] b"}`:                                  "no such file",
			`{path: "[datastore1] b", src: "${LOCAL}/none"}`:            "src: there is no file",
			`{path: "[datastore1] b", src: "${LOCAL}"}`:                 "is a directory",
			`{path: "[datastore1] b", src: "https://localhost/a"}`:      "get_url",
			`{path: "[datastore1] b", src: a, remote_src: true}`:        "takes the place of src",
			`{path: "[datastore1] b", remote_src: "[nfs1] none"}`:       "there is no file [nfs1] none",
			`{path: "[datastore1] b", remote_src: "[datastore1] iso"}`:  "is a directory",
			`{path: "[datastore1] b.plumb-sum", src: "${LOCAL}/a.iso"}`: "another name",
			`{path: "[nfs1] b", src: "${LOCAL}/a.iso"}`:                 "free",
			`{path: "[none] b", state: absent}`:                         "the candidates are",
			`{path: "` + iso + `", remote_src: "` + iso + `"}`:          "the same file",
		} {
			r.Refused(module, task, text)
		}
		r.Unchanged(module, `{path: "`+iso+`"}`)
		r.Unchanged(module, `{path: "[datastore1]", state: directory}`)
	}, lab.ESXi)
}

func TestDryRunFollowsEarlierTasks(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		plant(r, "[nfs1] old/x.iso", first)
		plant(r, "[nfs1] old/x.iso.plumb-sum", "")
		const removeDir, copyIt = `{path: "` + dir + `", state: absent}`,
			`{path: "[nfs1] b.iso", remote_src: "` + iso + `"}`
		tasks := []string{
			upload, upload, `{path: "` + dir + `", state: directory}`, copyIt, copyIt, removeDir, remove, copyIt,
			removeDir, removeDir,
			`{path: "[nfs1] old/x.iso", state: absent}`, `{path: "[nfs1] old", state: absent}`,
			`{path: "[nfs1] old/a", src: "${LOCAL}/a.iso"}`,
		}
		var dry []rig.Result
		for _, task := range tasks {
			dry = append(dry, r.Rehearse(module, task))
		}
		assert.Contains(t, dry[3].Get("relies_on"), iso)
		for i, task := range tasks {
			result := r.Run(module, task)
			assert.Equal(t, i == 5 || i == 7, result.Failed, "%s: %s", task, result.Msg)
			assert.Equal(t, result.Failed, dry[i].Failed, "%s: %s", task, dry[i].Msg)
			assert.Equal(t, result.Changes, dry[i].Changes, task)
			assert.Equal(t, result.Get("file"), dry[i].Get("file"), task)
		}
	})
}

func TestLeftoverThatTakesTheRoomGoesFirst(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		plant(r, iso+".0123abcd.plumb-part", first[100:])
		require.NoError(t, r.Lab.SetFreeSpace("datastore1", 1000))
		r.Lab.Inject(lab.Fault{
			Method: "DeleteDatastoreFile_Task",
			After:  func() { assert.NoError(t, r.Lab.SetFreeSpace("datastore1", 1<<30)) },
		})
		assert.Equal(t, []string{"DeleteDatastoreFile_Task", "PUT", "PUT", "MoveDatastoreFile_Task"},
			r.Converge(module, upload).Writes())
	}, lab.ESXi)
}
