package file

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const webDisk = "[datastore1] web/web.vmdk"

func attach(vm, file string) string {
	return `{name: ` + vm + `, ` + blank + `disk: [{filename: "` + file + `"}]}`
}

// meanwhile runs a task of another controller just after the first write of a method.
func meanwhile(r *rig.Rig, method, module, task string) {
	var once sync.Once
	args := r.Args(task)
	r.Lab.Inject(lab.Fault{Method: method, After: func() {
		once.Do(func() {
			r.Lab.ClearFaults()
			result := r.Invoke(r.T.Context(), module, args)
			require.False(r.T, result.Failed, result.Msg)
		})
	}})
}

func TestDiskThatComesIntoUseDuringATaskIsNotDestroyed(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, `+blank+`disk: [{size_mb: 8}]}`)
		meanwhile(r, "ReconfigVM_Task", guest, attach("first", webDisk))
		result := r.Run(disk, `{name: web,
			disk: [{unit_number: 0, state: absent, destroy: true}, {unit_number: 1, size_mb: 8}]}`)
		require.Contains(t, result.Msg, `in use by VM "first"`)
		require.True(t, r.HasFile(webDisk))

		r.Must(guest, `{name: first, state: absent}`)
		r.Must(guest, `{name: web, state: poweredon}`)
		meanwhile(r, "PowerOffVM_Task", guest, attach("second", webDisk))
		result = r.Must(guest, `{name: web, state: absent, force: true}`)
		require.Equal(t, []any{webDisk}, result.Get("kept_disks"))
		require.True(t, r.HasFile(webDisk))
	}, lab.VCenter, lab.ESXi)
}

func TestLastLookOutlastsALoginAndALostReply(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for name, fault := range map[string]lab.Fault{"expired": {Before: r.Lab.ExpireSessions}, "lost": {Drop: true}} {
			file := fmt.Sprintf("[datastore1] %s/%[1]s.vmdk", name)
			r.Must(guest, `{name: `+name+`, `+blank+`disk: [{size_mb: 8}]}`)
			args, upset := r.Args(attach(name+"-user", file)), fault.Before
			fault.Method, fault.Nth = "WaitForUpdatesEx", 2
			fault.Before = func() {
				r.Lab.ClearFaults()
				require.False(t, r.Invoke(t.Context(), guest, args).Failed)
				if upset != nil {
					upset()
				}
			}
			r.Lab.Inject(fault)
			require.Equal(t, []any{file}, r.Must(guest, `{name: `+name+`, state: absent}`).Get("kept_disks"))
			require.True(t, r.HasFile(file))
		}
	}, lab.VCenter, lab.Free)
}

func TestFleetReadsEachVMsFilesOnce(t *testing.T) {
	t.Parallel()
	const count = 30
	r := rig.New(t, lab.Options{VMs: count})
	var entries []string
	for i := range count {
		entries = append(entries, fmt.Sprintf("{name: vm%04d}", i))
	}
	for _, run := range []func(string, any) rig.Result{r.DryRun, r.Must} {
		result := run(fleet, `{defaults: {state: absent}, guests: [`+strings.Join(entries, ", ")+`]}`)
		layouts := 0
		for _, request := range rig.Sent[types.RetrievePropertiesEx](result) {
			if spec := request.SpecSet[0]; strings.Contains(fmt.Sprint(spec.PropSet), "summary.config.vmPathName") {
				layouts += len(spec.ObjectSet)
			}
		}
		require.True(t, result.Changed)
		require.InDelta(t, count, layouts, 10)
		require.Len(t, rig.Sent[types.CreateFilter](result), 1)
	}
}

func TestFleetListsNoDiskThatALaterEntryDestroys(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, `+blank+`disk: [{size_mb: 8}]}`)
		r.Must(guest, attach("user", webDisk))
		const both = `{defaults: {state: absent}, guests: [{name: user}, {name: web}]}`
		for _, run := range []func(string, any) rig.Result{r.DryRun, r.Must} {
			require.Equal(t, []any{}, run(fleet, both).Get("guests.0.kept_disks"))
		}
		require.False(t, r.HasFile(webDisk))
	})
}

func TestFleetKeepsADiskThatAnEarlierEntryAttaches(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, `+blank+`disk: [{size_mb: 8}]}`)
		result := r.Change(fleet, `{guests: [`+attach("user", webDisk)+`, {name: web, state: absent}]}`)
		require.Equal(t, []any{webDisk}, result.Get("guests.1.kept_disks"))
		require.True(t, r.HasFile(webDisk))
	})
}

func TestFleetStopsAVMBeforeAnotherStartsOnItsDisk(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, `+blank+`disk: [{size_mb: 8}]}`)
		r.Must(guest, attach("user", webDisk))
		r.Must(guest, `{name: user, state: poweredon}`)
		r.Lab.Inject(lab.Fault{Method: "PowerOffVM_Task", Delay: 200 * time.Millisecond})
		r.Change(fleet, `{guests: [{name: user, state: poweredoff}, {name: web, state: poweredon}]}`)
		require.True(t, r.VM("web").Running())
	}, lab.ESXi)
}

func TestFleetClonesAVMBeforeALaterEntryRenamesIt(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		id := r.Must(guest, `{name: web, `+blank+`}`).Get("instance.moid")
		r.Change(fleet, fmt.Sprintf(`{guests: [{name: copy, template: web}, {moid: %q, name: old}]}`, id))
		require.True(t, r.HasVM("copy") && r.HasVM("old"))
	}, lab.VCenter)
}

func TestKeptDiskIsReadBack(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, `{name: web, `+blank+`disk: [{size_mb: 8}]}`)
		r.Must(guest, attach("user", webDisk))
		directory := r.Lab.File("[datastore1] web")
		r.Lab.Inject(lab.Fault{Method: "Destroy_Task", After: func() { require.NoError(t, os.RemoveAll(directory)) }})
		result := r.Run(guest, `{name: web, state: absent}`)
		require.Contains(t, result.Msg, "the server deleted "+webDisk)
		require.Empty(t, result.Get("kept_disks"))
	}, lab.ESXi)
}

func TestWhatAVMDidNotMakeOutlivesIt(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const beside, far = "[datastore1] web/web_1.vmdk", "[Fast SSD 1] web/web.vmdk"
		rehearseThenRun(t, r,
			expected{guest, `{name: web, ` + blank + `disk: [{size_mb: 8}]}`, changed},
			expected{disk, `{path: "` + beside + `", size_mb: 8}`, changed},
			expected{disk, `{path: "` + far + `", size_mb: 8}`, changed},
			expected{disk, `{name: web, disk: [{filename: "` + beside + `"}, {filename: "` + far + `"}]}`, changed},
			expected{guest, `{name: web, state: absent}`, changed},
		)
		require.True(t, r.HasFile(beside) && r.HasFile(far))
		require.False(t, r.HasFile(webDisk))
	})
}

func TestDetachedDiskDoesNotGoWithTheSnapshots(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		rehearseThenRun(t, r,
			expected{guest, `{name: web, ` + blank + `disk: [{size_mb: 8}]}`, changed},
			expected{"esxi_snapshot", `{name: web, snapshot_name: s}`, changed},
			expected{disk, `{name: web, disk: [{unit_number: 0, state: absent}]}`, changed},
			expected{guest, `{name: web, state: absent}`, "a snapshot holds " + webDisk},
			expected{"esxi_snapshot", `{name: web, state: remove_all}`, changed},
			expected{guest, `{name: web, state: absent}`, changed},
		)
		require.True(t, r.HasFile(webDisk))
	})
}

func TestDiskThatOnlyASnapshotHoldsIsInUse(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		rehearseThenRun(t, r,
			expected{guest, `{name: web, ` + blank + `disk: [{size_mb: 8, datastore: Fast SSD 1}]}`, changed},
			expected{"esxi_snapshot", `{name: web, snapshot_name: s}`, changed},
			expected{disk, `{name: web, disk: [{unit_number: 0, state: absent}]}`, changed},
			expected{disk, `{path: "[Fast SSD 1] web/web.vmdk", state: absent}`, `in use by VM "web"`},
		)
	})
}

func TestParentDoesNotGoWithItsLastLinkedClone(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const linked = "template: web, snapshot_src: s, linked_clone: true}"
		dry := rehearseThenRun(t, r,
			expected{guest, `{name: web, ` + blank + `disk: [{size_mb: 8}]}`, changed},
			expected{"esxi_snapshot", `{name: web, snapshot_name: s}`, changed},
			expected{guest, `{name: one, ` + linked, changed},
			expected{guest, `{name: two, ` + linked, changed},
			expected{guest, `{name: web, state: absent, delete_from_inventory: true}`, changed},
			expected{guest, `{name: one, state: absent}`, changed},
			expected{guest, `{name: two, state: absent}`, changed},
		)
		require.Empty(t, dry[5].Get("kept_disks"))
		require.Equal(t, []any{"[datastore1] two/two.vmdk"}, dry[6].Get("kept_disks"))
		require.True(t, r.HasFile(webDisk))
	}, lab.VCenter)
}

func TestDiskOfAnotherVMIsLeftAsItIs(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		rehearseThenRun(t, r,
			expected{guest, `{name: web, ` + blank + `state: poweredon, disk: [{size_mb: 8, type: thin}]}`, changed},
			expected{guest, attach("user", webDisk), changed},
			expected{disk, `{name: user, disk: [{size_mb: 16}]}`, `in use by VM "web" too, and cannot be grown`},
			expected{disk, `{name: user, disk: [{type: thick}]}`, `in use by VM "web" too, and cannot be converted`},
			expected{guest, `{name: user, state: poweredon}`, `locked by the running VM "web"`},
			expected{disk, `{path: "[datastore1] copy.vmdk", type: thick, source: "` + webDisk + `"}`, "locked by"},
			expected{guest, `{name: copy, template: user}`, `locked by the running VM "web"`},
			expected{disk, `{name: user, disk: [{filename: "` + webDisk + `", state: absent},
				{unit_number: 0, state: absent, destroy: true}]}`, "another entry already means"},
			expected{guest, `{name: live, ` + blank + `state: poweredon, disk: [{size_mb: 8}]}`, changed},
			expected{disk, `{name: live, disk: [{filename: "` + webDisk + `"}]}`, `locked by the running VM "web"`},
		)
	})
}

func TestUnfinishedImportIsNotDiscardedWithAnotherVMsDisk(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const beside = "[datastore1] web/web-data.vmdk"
		unfinished := types.VirtualMachineConfigSpec{
			ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "plumb.unfinished", Value: "import"}},
		}
		r.Must(guest, `{name: web, `+blank+`disk: [{size_mb: 8}]}`)
		r.Must(guest, `{name: db, `+blank+`disk: [{size_mb: 8}]}`)
		r.Must(guest, attach("user", "[datastore1] db/db.vmdk"))
		r.Must(disk, `{path: "`+beside+`", size_mb: 8}`)
		r.Reconfigure("web", unfinished)
		r.Reconfigure("db", unfinished)

		r.Refused(guest, `{name: db, ovf: "`+r.Local("db.ova", "")+`"}`, `VM "user" uses a disk in [datastore1] db`)
		result := r.Change(guest, `{name: db, state: absent}`)
		require.Equal(t, []any{"[datastore1] db/db.vmdk"}, result.Get("kept_disks"))
		r.Change(guest, `{name: web, state: absent}`)
		require.Equal(t, []string{"db-flat.vmdk", "db.vmdk"}, r.Entries("[datastore1] db"))
		require.Equal(t, []string{"web-data-flat.vmdk", "web-data.vmdk"}, r.Entries("[datastore1] web"))
	})
}
