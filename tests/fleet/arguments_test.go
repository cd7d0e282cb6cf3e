package fleet

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const module = "esxi_fleet"

func start(t *testing.T, options lab.Options) *rig.Rig {
	t.Parallel()
	return rig.New(t, options)
}

// stock lists entries for the lab's first extra VMs.
func stock(count int) []any {
	guests := make([]any, count)
	for i := range guests {
		guests[i] = map[string]any{"name": fmt.Sprintf("vm%04d", i)}
	}
	return guests
}

func TestDefaultsAreMergedUnderEachEntry(t *testing.T) {
	r := start(t, lab.Options{})
	r.Converge(module, `
defaults:
  template_src: golden
  notes: shared
  state: poweredon
  hardware: {num_cpus: "2", memory_mb: 2048, memory_reservation: 256}
  networks: [{name: VM Network}, {name: VM Network}]
  advanced_settings: {guestinfo.Role: web, guestinfo.site: a}
guests:
  - {name: a, annotation: null, hardware: {num_cpus: ""}}
  - name: b
    annotation: own
    hardware: {memory_mb: 512, mem_reservation: 128}
    networks: [{name: VM Network}]
    advanced_settings: {guestinfo.role: db}
  - {name: c, template: "", guest_id: otherGuest64, datastore: nfs1, state: present,
      advanced_settings: {key: guestinfo.only, value: 1}}`)

	describe := func(name string) string {
		vm := r.VM(name)
		return fmt.Sprintf("%s %d %d %d nics=%d disks=%d on=%t %s/%s/%s", vm.Config.Annotation,
			vm.Config.Hardware.NumCPU, vm.Config.Hardware.MemoryMB,
			*vm.Config.MemoryAllocation.Reservation, len(vm.NICs()), len(vm.Disks()), vm.Running(),
			vm.Setting("guestinfo.role"), vm.Setting("guestinfo.site"), vm.Setting("guestinfo.only"))
	}
	assert.Equal(t, "shared 2 2048 256 nics=2 disks=1 on=true web/a/", describe("a"))
	assert.Equal(t, "own 2 512 128 nics=1 disks=1 on=true db/a/", describe("b"))
	assert.Equal(t, "shared 2 2048 256 nics=2 disks=0 on=false //1", describe("c"))
}

func TestBadArgumentsNameTheirPlace(t *testing.T) {
	r := start(t, lab.Options{})
	result := r.Refused(module, `{defaults: {template: golden}, guests: [{name: a}, `+
		`{name: b, hardware: {memory_mb: 3001}}, {nme: c}, {name: d, hostname: x}]}`,
		"guests[1].hardware.memory_mb: must be a multiple of 4", "guests[2].nme",
		"guests[3].hostname: holds for the whole task")
	assert.Empty(t, result.Requests)

	result = r.Refused(module, `{defaults: {hardware: {num_cpus: many}, snapshot_src: s}, `+
		`guests: [{name: a, linked_clone: true}, {name: b}]}`, "defaults.hardware.num_cpus")
	assert.NotContains(t, result.Msg, "guests[", "a fault in the defaults is reported once")
	r.Refused(module, `{defaults: {template: golden}}`, "guests: is required")
	assert.Equal(t, []any{}, r.Unchanged(module, `{guests: []}`).Get("guests"))
}

func TestLimits(t *testing.T) {
	rig.Slow(t)
	r := start(t, lab.Options{})
	absent := map[string]any{"state": "absent"}
	assert.Len(t, r.Must(module, map[string]any{"defaults": absent, "guests": stock(10000)}).Get("guests"), 10000)
	r.Refused(module, map[string]any{"defaults": absent, "guests": stock(10001)}, "has 10001 entries", "10000")

	settings := map[string]any{}
	for i := range 2001 {
		settings[fmt.Sprint("k", i)] = i
	}
	r.Refused(module, map[string]any{"defaults": map[string]any{"advanced_settings": settings}, "guests": stock(1000)},
		"values from defaults", "split the task")
}

func TestSecretsInDefaultsStayHidden(t *testing.T) {
	const marker = "s3cr3t-marker"
	r := start(t, lab.Options{})
	task := `{defaults: {template: golden, customization: {domain: example.test, password: ` + marker +
		`}, advanced_settings: {guestinfo.token: ` + marker + `-token}},
		guests: [{name: a, customization: {hostname: ` + marker + ` is no host name}}, {name: b, annotation: ` +
		marker + `, customization: {password: another-one}}]}`
	assert.NotContains(t, r.Run(module, task).Text, marker)

	task = `{defaults: {template: golden, advanced_settings: {guestinfo.token: ` + marker +
		`}}, guests: [{name: c}, {name: d, template: c}]}`
	assert.NotContains(t, r.Rehearse(module, task).Text+r.Predicted(), marker)
	assert.NotContains(t, r.Must(module, task).Text, marker)
	assert.Equal(t, marker, r.VM("d").Setting("guestinfo.token"))
}

func TestUserDataIsMergedAndStaysHidden(t *testing.T) {
	const marker = "s3cr3t-marker"
	r := start(t, lab.Options{})
	result := r.Converge(module, `{defaults: {template: golden, cloud_init: {userdata: {chpasswd: {expire: false, `+
		`list: `+marker+`}, packages: [nginx]}}},
		guests: [{name: a, cloud_init: {userdata: {chpasswd: {expire: true}, packages: [git]}}}]}`)
	assert.NotContains(t, result.Text, marker)
	vm := r.VM("a")
	data := base64.NewDecoder(base64.StdEncoding, strings.NewReader(vm.Setting("guestinfo.userdata")))
	if strings.HasPrefix(vm.Setting("guestinfo.userdata.encoding"), "gz") {
		var err error
		data, err = gzip.NewReader(data)
		require.NoError(t, err)
	}
	text, err := io.ReadAll(data)
	require.NoError(t, err)
	assert.YAMLEq(t, `{chpasswd: {expire: true, list: `+marker+`}, packages: [git]}`, string(text))

	// A message that would quote the secret shows that the masker knows it.
	result = r.Run(module, `{defaults: {cloud_init: {userdata: `+marker+`}}, guests: [{name: b, template: `+marker+
		`, cloud_init: {userdata: own}}]}`)
	assert.Contains(t, result.Msg, "no template or VM")
	assert.NotContains(t, result.Text, marker)
}

func TestTwoEntriesForOneVM(t *testing.T) {
	r := start(t, lab.Options{VMs: 2})
	r.Must("vsphere_folder", `{path: /DC0/vm/a}`)
	vm, other := r.VM("vm0000"), r.VM("vm0001")
	for _, pair := range []string{
		`{name: vm0000}, {name: vm0000, annotation: x}`,
		`{name: vm0000}, {moid: ` + vm.Self.Value + `}`,
		`{uuid: ` + strings.ToUpper(vm.Config.Uuid) + `}, {name: vm0000, state: absent}`,
		`{name: vm0000, folder: /DC0/vm}, {name: vm0000, folder: vm/, disk: [{size_gb: 1}]}`,
		`{name: n, template: golden, folder: a}, {name: n, template: golden, folder: /DC0/vm/a/}`,
		`{name: n, template: golden, folder: a}, {name: n, template: golden}`,
		`{name: n, state: absent}, {name: n, template: golden, folder: a}`,
		`{name: n, template: golden}, {name: n, datacenter: DC0, annotation: x}`,
		`{name: n, moid: ` + vm.Self.Value + `}, {name: n, template: golden}`,
		`{name: n, moid: ` + vm.Self.Value + `}, {name: n, moid: ` + other.Self.Value + `}`,
		`{name: n, state: absent}, {name: n, state: absent}`,
	} {
		r.Refused(module, `{guests: [{name: innocent, template: golden}, `+pair+`]}`, "nothing was done",
			"guests[1] and guests[2] are both for VM")
	}
}

func TestNamesakesInTwoFolders(t *testing.T) {
	r := start(t, lab.Options{})
	r.Must("vsphere_folder", `{path: /DC0/vm/a}`)
	r.Must("vsphere_folder", `{path: /DC0/vm/b}`)
	const task = `{defaults: {name: web, template: golden}, guests: [{folder: a}, {folder: b}]}`
	require.False(t, r.Rehearse(module, task).Failed)
	for _, folder := range []string{"a", "b"} {
		later := r.Rehearse("esxi_guest", `{name: web, folder: `+folder+`}`)
		assert.False(t, later.Failed || later.Changed, later.Msg)
	}
	result := r.Converge(module, task)
	assert.Subset(t, result.Paths(), []string{"guests[/DC0/vm/a/web].state", "guests[/DC0/vm/b/web].state"})
	assert.Equal(t, `VM "/DC0/vm/b/web"`, result.Get("diff.1.after_header"))
	assert.Equal(t, "web", result.Get("guests.1.name"))
}
