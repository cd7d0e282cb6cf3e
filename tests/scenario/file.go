package scenario

import (
	"strings"

	"github.com/stretchr/testify/require"

	"plumb.vmware/tests/rig"
)

func init() {
	const dir, iso = "[${DATASTORE}] ${PREFIX}files", "[${DATASTORE}] ${PREFIX}files/a.iso"
	const copied = "[${DATASTORE2}] ${PREFIX}copy.iso"
	// Large enough to get a record.
	files := map[string]string{"old": strings.Repeat("old ", 300_000), "new": strings.Repeat("new ", 300_000)}
	task := func(path, more string) Task { return Task{"vsphere_file", `{path: "` + path + `", ` + more + `}`} }
	upload, remove, removeDir := task(iso, `src: "${LOCAL}/old"`), task(iso, "state: absent"),
		task(dir, "state: absent")
	holds := func(content string) func(*rig.Rig) {
		return func(r *rig.Rig) {
			require.Equal(r.T, []string{"a.iso", "a.iso.plumb-sum"}, r.Entries(dir))
			require.True(r.T, r.Content(iso) == files[content], "the content differs")
		}
	}
	add(Scenario{
		Name: "file uploaded", Files: files,
		Task: upload, Check: holds("old"), Undo: []Task{remove, removeDir},
	}, Scenario{
		Name: "file replaced by one of the same size", Files: files,
		Given: []Task{upload},
		Task:  task(iso, `src: "${LOCAL}/new"`), Check: holds("new"), Undo: []Task{remove, removeDir},
	}, Scenario{
		Name: "file copied", Files: files,
		Given: []Task{task(copied, `src: "${LOCAL}/new"`)},
		Task:  task(iso, `remote_src: "`+copied+`"`), Check: holds("new"),
		Undo: []Task{remove, removeDir, task(copied, "state: absent")},
	}, Scenario{
		Name: "file deleted", Files: files,
		Given: []Task{upload},
		Task:  remove,
		Check: func(r *rig.Rig) { require.Equal(r.T, []string{}, r.Entries(dir)) },
		Undo:  []Task{removeDir},
	}, Scenario{
		Name:  "directory made with its parent",
		Task:  task(dir+"/inner", "state: directory"),
		Check: func(r *rig.Rig) { require.Equal(r.T, []string{}, r.Entries(dir+"/inner")) },
		Undo:  []Task{task(dir+"/inner", "state: absent"), removeDir},
	}, Scenario{
		Name:  "directory deleted",
		Given: []Task{task(dir, "state: directory")},
		Task:  removeDir,
		Check: func(r *rig.Rig) { require.Nil(r.T, r.Entries(dir)) },
	})
}
