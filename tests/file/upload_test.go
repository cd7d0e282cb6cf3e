package file

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const (
	module = "vsphere_file"
	dir    = "[datastore1] iso"
	iso    = dir + "/a.iso"
	upload = `{path: "` + iso + `", src: "${LOCAL}/a.iso"}`
	remove = `{path: "` + iso + `", state: absent}`
)

// Large enough to get a record.
var first, second = strings.Repeat("1", 1<<20+1), strings.Repeat("2", 1<<20+1)

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// plant puts a file on a datastore behind the module's back.
func plant(r *rig.Rig, path, content string) {
	require.NoError(r.T, os.MkdirAll(filepath.Dir(r.Lab.File(path)), 0o755))
	require.NoError(r.T, os.WriteFile(r.Lab.File(path), []byte(content), 0o600))
}

// readContent reports whether a run read the bytes of a file called name.
func readContent(result rig.Result, name string) bool {
	return slices.ContainsFunc(result.Requests, func(request lab.Request) bool {
		text, _ := request.Body.(string)
		return strings.HasSuffix(text, "/"+name) &&
			(request.Method == http.MethodGet || strings.HasPrefix(text, "sha256sum"))
	})
}

func TestUploadGoesToAPartAndIsNotReadAgain(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		result := r.Change(module, upload)
		assert.Equal(t, []string{"parent", "state", "size", "sha256"}, result.Paths())
		assert.Equal(t, map[string]any{"path": iso, "state": "file", "size": float64(len(first)),
			"sha256": digest(first)}, result.Get("file"))
		for _, request := range result.Requests {
			text, _ := request.Body.(string)
			if request.Method == http.MethodPut || strings.HasPrefix(text, "cat >") {
				assert.Regexp(t, `\.plumb-(part|sum)$`, text)
			}
			assert.False(t, r.Mode == lab.Free && (request.Method == http.MethodPut ||
				request.Method == http.MethodGet), "a free host was asked to %s", request.Method)
		}
		assert.False(t, readContent(r.Unchanged(module, upload), "a.iso"))
	})
}

func TestChangedContentOfTheSameSizeIsNoticed(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for _, pair := range [][2]string{{first, second}, {"one", "two"}} {
			r.Local("a.iso", pair[0])
			r.Converge(module, upload)
			r.Local("a.iso", pair[1])
			assert.Equal(t, []string{"sha256"}, r.Converge(module, upload).Paths())
			assert.Equal(t, digest(pair[1]), digest(r.Content(iso)))

			plant(r, iso, pair[0])
			assert.Equal(t, digest(pair[0]), r.Converge(module, upload).Changes[0].Before)
			assert.Equal(t, digest(pair[1]), digest(r.Content(iso)))
		}
		assert.Equal(t, []string{"a.iso"}, r.Entries(dir), "a small file has no record")
	})
}

func TestFileFromElsewhereIsComparedAndLeftAlone(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		plant(r, iso, first)
		assert.True(t, readContent(r.Unchanged(module, upload), "a.iso"))
		for _, damaged := range []string{"", `{"format":1,"size":`, `{"format":2,"sha256":"00"}`} {
			plant(r, iso+".plumb-sum", damaged)
			assert.True(t, readContent(r.Unchanged(module, upload), "a.iso"))
		}
	})
}

func TestRecordOfTheFirstReleaseIsStillRead(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		plant(r, iso, first)
		then := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
		require.NoError(t, os.Chtimes(r.Lab.File(iso), then, then))
		plant(r, iso+".plumb-sum", `{"format":1,"size":1048577,"sha256":"`+digest(first)+
			`","modified":"2026-01-02T03:04:05Z","later":true}`+"\n")
		assert.False(t, readContent(r.Unchanged(module, upload), "a.iso"))

		// Killed before the move, within the second of the old file: the record is the part's.
		plant(r, iso, second)
		plant(r, iso+".0123abcd.plumb-part", first)
		for _, path := range []string{iso, iso + ".0123abcd.plumb-part"} {
			require.NoError(t, os.Chtimes(r.Lab.File(path), then, then))
		}
		r.Local("a.iso", second)
		assert.Equal(t, []string{"leftovers[a.iso.0123abcd.plumb-part]"}, r.Converge(module, upload).Paths())
		assert.Contains(t, r.Content(iso+".plumb-sum"), digest(second))
	})
}

func TestLeftoversGoWithTheNextUploadOrDelete(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		plant(r, iso+".0123abcd.plumb-part", "half")
		plant(r, iso+".old.0123abcd.plumb-part", "of another file")
		r.Converge(module, upload)
		assert.Equal(t, []string{"a.iso", "a.iso.old.0123abcd.plumb-part", "a.iso.plumb-sum"}, r.Entries(dir))

		plant(r, iso+".0123abcd.plumb-part", "half")
		require.NoError(t, os.Remove(r.Lab.File(iso)))
		r.Converge(module, remove)
		assert.Equal(t, []string{"a.iso.old.0123abcd.plumb-part"}, r.Entries(dir))
	})
}

func TestFailedUploadKeepsTheOldFileAndLeavesNothing(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		plant(r, iso, "old")
		for _, fault := range []lab.Fault{
			{Method: "PUT", Nth: 1, Drop: true},
			{Method: "PUT", Nth: 2, Fail: &types.SystemError{}},
			{Method: "MoveDatastoreFile_Task", Fail: &types.FileFault{}},
			{Method: "PUT", Nth: 1, After: func() {
				parts, _ := filepath.Glob(r.Lab.File(iso) + ".*.plumb-part")
				assert.NoError(t, os.Truncate(parts[0], 5))
			}},
		} {
			r.Local("a.iso", first)
			r.Lab.ClearFaults()
			r.Lab.Inject(fault)
			result := r.Run(module, upload)
			require.True(t, result.Failed, "%+v", fault)
			assert.False(t, result.Changed, "%+v", fault)
			assert.Empty(t, result.Changes)
			assert.Equal(t, []string{"a.iso"}, r.Entries(dir), result.Msg)
			assert.Equal(t, "old", r.Content(iso))
		}
	}, lab.VCenter)
}

func TestFailedUploadReportsAPartThatItCannotDelete(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		plant(r, iso, "old")
		r.Local("a.iso", "new")
		r.Lab.Inject(lab.Fault{Method: "MoveDatastoreFile_Task", Fail: &types.FileFault{}})
		r.Lab.Inject(lab.Fault{Method: "DeleteDatastoreFile_Task", Fail: &types.FileFault{}})
		result := r.Run(module, upload)
		require.True(t, result.Failed && result.Changed, result.Text)
		assert.Equal(t, []string{"leftovers[" + r.Entries(dir)[1] + "]"}, result.Paths())
	}, lab.VCenter)
}

func TestSourceThatChangesMidwayIsNotPutInPlace(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		r.Lab.Inject(lab.Fault{Method: "MakeDirectory", Before: func() { r.Local("a.iso", second) }})
		assert.Contains(t, r.Run(module, upload).Msg, "changed while the task read it")
		assert.Empty(t, r.Entries(dir))
	}, lab.ESXi)
}

func TestUploadOutlastsAnExpiredLoginAndGivesUpOnSilence(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", "content")
		r.Lab.Inject(lab.Fault{Method: "PUT", Nth: 1, Hang: true})
		assert.Contains(t, r.Run(module, `{path: "`+iso+`", src: "${LOCAL}/a.iso", timeout: 1}`).Msg, "did not answer")
		r.Lab.Inject(lab.Fault{Method: "PUT", Nth: 1, Before: r.Lab.ExpireSessions})
		r.Must(module, upload)
		assert.Equal(t, "content", r.Content(iso))
	}, lab.VCenter)
}

func TestForksThatUploadOneFileAllSucceed(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		var forks sync.WaitGroup
		for range 5 {
			args := r.Args(upload)
			forks.Go(func() {
				result := r.Invoke(t.Context(), module, args)
				assert.False(t, result.Failed, result.Msg)
			})
		}
		forks.Wait()
		assert.Equal(t, []string{"a.iso", "a.iso.plumb-sum"}, r.Entries(dir))
		assert.Equal(t, digest(first), digest(r.Content(iso)))
		r.Unchanged(module, upload)
	})
}

func TestNamesAreText(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		plant(r, "[Fast SSD 1] my dir/other.iso", "kept")
		for name, content := range map[string]string{"*.iso": first, "it's $HOME & `id` #1?.iso": "a",
			"50%2f [x].iso": "b", "-rf": "", "größe": "c"} {
			path := "[Fast SSD 1] my dir/" + name
			r.Converge(module, map[string]any{"path": path, "src": r.Local("source", content)})
			assert.Equal(t, digest(content), digest(r.Content(path)))
			r.Unchanged(module, map[string]any{
				"path": "/vmfs/volumes/Fast SSD 1//my dir/" + name, "src": r.Local("source", content),
			})
			r.Converge(module, map[string]any{"path": path, "state": "absent"})
		}
		assert.Equal(t, []string{"other.iso"}, r.Entries("[Fast SSD 1] my dir"))
	})
}

func TestCopyReadsNeitherFileUntilOneChanges(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const task = `{path: "[nfs1] iso/b.iso", remote_src: "` + iso + `"}`
		plant(r, iso, first)
		for _, result := range []rig.Result{r.Change(module, task), r.Unchanged(module, task)} {
			assert.False(t, readContent(result, "a.iso") || readContent(result, "b.iso"))
		}
		plant(r, iso, second)
		r.Converge(module, task)
		assert.Equal(t, digest(second), digest(r.Content("[nfs1] iso/b.iso")))
		plant(r, iso, second)
		r.Unchanged(module, task)
		assert.Equal(t, []string{"a.iso"}, r.Entries(dir), "nothing is written beside the source")
	})
}

func TestRecordFollowsAMoveThatChangesTheTime(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Local("a.iso", first)
		r.Lab.Inject(lab.Fault{Method: "MoveDatastoreFile_Task", After: func() {
			assert.NoError(t, os.Chtimes(r.Lab.File(iso), time.Time{}, time.Now().Add(time.Minute)))
		}})
		r.Change(module, upload)
		assert.False(t, readContent(r.Unchanged(module, upload), "a.iso"))
	}, lab.ESXi)
}
