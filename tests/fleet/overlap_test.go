package fleet

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// blank makes a small VM, and returns its id and its disk's file.
func blank(r *rig.Rig, name string) (moid, disk string) {
	r.Must("esxi_guest", `{name: `+name+`, guest_id: ubuntu64Guest, datastore: datastore1,
		disk: [{size_mb: 16, type: thin}], networks: [{name: VM Network}]}`)
	vm := r.VM(name)
	return vm.Self.Value, vm.Disks()[0].File
}

// slowFirstWrite lets any entry that does not wait overtake the first.
func slowFirstWrite(r *rig.Rig) {
	for _, method := range []string{"ReconfigVM_Task", "CloneVM_Task", "CreateVM_Task"} {
		r.Lab.Inject(lab.Fault{Method: method, Nth: 1, Delay: 200 * time.Millisecond})
	}
}

func TestADiskThatAnEarlierEntryAttachesOutlivesItsVM(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		_, disk := blank(r, "a")
		blank(r, "b")
		slowFirstWrite(r)
		result := r.Converge(module, `{guests: [
			{name: b, disk: [{filename: "`+disk+`", unit_number: 1}]}, {name: a, state: absent}]}`)
		assert.Equal(t, []any{disk}, result.Get("guests.1.kept_disks"))
		assert.Equal(t, disk, r.VM("b").Disks()[1].File)
		assert.True(t, r.HasFile(disk))
		assert.False(t, r.HasVM("a"))
	})
}

func TestADiskThatAnEarlierEntryDestroysIsNotAttached(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		_, disk := blank(r, "a")
		blank(r, "b")
		task := `{guests: [{name: a, state: absent}, {name: b, disk: [{filename: "` + disk + `", unit_number: 1}]}]}`
		for _, run := range []func(string, any) rig.Result{r.DryRun, r.Run} {
			result := run(module, task)
			assert.Equal(t, true, result.Get("guests.0.changed"))
			assert.Contains(t, result.Get("guests.1.msg"), "there is no disk at")
		}
		assert.Len(t, r.VM("b").Disks(), 1)
	})
}

func TestACloneSeesItsSourceAsTheEntriesBeforeItLeaveIt(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		blank(r, "old")
		slowFirstWrite(r)
		r.Converge(module, `{guests: [
			{name: early, template: old}, {name: old, annotation: changed}, {name: late, template: old}]}`)
		assert.Empty(t, r.VM("early").Config.Annotation)
		assert.Equal(t, "changed", r.VM("late").Config.Annotation)

		slowFirstWrite(r)
		r.Converge(module, `{guests: [{name: new, template: old}, {name: old, state: absent}]}`)
		assert.True(t, r.HasFile(r.VM("new").Disks()[0].File))
		assert.False(t, r.HasVM("old"))
	})
}

func TestANameThatAnEarlierEntrySetsFreeCanBeTaken(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		blank(r, "blue")
		green, _ := blank(r, "green")
		slowFirstWrite(r)
		r.Change(module, `{guests: [{name: blue, state: absent}, {moid: "`+green+`", name: blue}]}`)
		assert.Equal(t, green, r.VM("blue").Self.Value)

		r.Change(module, `{guests: [{moid: "`+green+`", name: previous}, {name: blue, template: golden}]}`)
		assert.Equal(t, green, r.VM("previous").Self.Value)
		assert.NotEqual(t, green, r.VM("blue").Self.Value)
	})
}

func TestAnAddressIsSetFreeBeforeItIsTaken(t *testing.T) {
	r := start(t, lab.Options{})
	const address = "00:50:56:00:00:0a"
	r.Must(module, `{defaults: {guest_id: ubuntu64Guest, datastore: datastore1},
		guests: [{name: a, networks: [{name: VM Network, mac: "`+address+`"}]}, {name: b}]}`)
	var cardsOfB int
	r.Lab.Inject(lab.Fault{Method: "Destroy_Task", Delay: 200 * time.Millisecond, After: func() {
		cardsOfB = len(r.VM("b").NICs())
	}})
	r.Converge(module, `{guests: [{name: a, state: absent}, {name: b, networks: [{name: VM Network, mac: "`+address+
		`"}]}]}`)
	assert.Zero(t, cardsOfB, "two VMs had the address at once")
	assert.Equal(t, address, r.VM("b").NICs()[0].MacAddress)
}

// Each clone is held until both have arrived, which only entries that run in parallel do.
func TestEntriesThatOnlyReadTheSameVMRunInParallel(t *testing.T) {
	r := start(t, lab.Options{})
	r.Locks = t.TempDir()
	var arrived sync.WaitGroup
	arrived.Add(2)
	r.Lab.Inject(lab.Fault{Method: "CloneVM_Task", Before: func() { arrived.Done(); arrived.Wait() }})
	result := r.Run(module, `{timeout: 60, defaults: {template: golden}, guests: [{name: a}, {name: b}]}`)
	require.False(t, result.Failed, result.Msg)
}
