package ovf

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/pack"
	"plumb.vmware/tests/rig"
)

// failsCleanly runs a task that must fail with each text, and leave no VM, lease or file.
func failsCleanly(r *rig.Rig, task any, texts ...string) {
	r.T.Helper()
	before := r.Entries("[datastore1]")
	result := r.Run(guest, task)
	r.T.Log(result.Msg)
	require.True(r.T, result.Failed)
	require.False(r.T, result.Changed)
	require.Empty(r.T, result.Changes)
	for _, text := range texts {
		require.Contains(r.T, result.Msg, text)
	}
	require.False(r.T, r.HasVM("web"))
	require.Zero(r.T, r.Lab.Leases())
	require.Equal(r.T, before, r.Entries("[datastore1]"))
}

// largeOVA has a disk that does not fit into any buffer on the way.
func largeOVA() string {
	var content strings.Builder
	_ = pack.WriteDisk(&content, 1<<30, pack.Noise(), 128)
	return pack.Archive(descriptor, pack.File{Name: disk.Name, Content: content.String()})
}

func TestDamagedPackagesLeaveNothing(t *testing.T) {
	rig.Slow(t)
	other := pack.File{Name: disk.Name, Content: pack.Disk("other")}
	zipped := edited(`"disk.vmdk"`, `"disk.vmdk" ovf:compression="gzip"`)
	cases := []struct{ archive, text string }{
		{wholeOVA[:len(wholeOVA)-20_000], "cut off"},
		{pack.Archive(descriptor, manifest, other), `"disk.vmdk" does not match its checksum`},
		{pack.Archive(descriptor, other, manifest), `"disk.vmdk" does not match its checksum`},
		{pack.Archive(edited(">512<", ">1024<"), manifest, disk), `"image.ovf" does not match its checksum`},
		{pack.Archive(descriptor, pack.Manifest(descriptor), disk), `no checksum for "disk.vmdk"`},
		{pack.Archive(descriptor, manifest), `needs "disk.vmdk", which is missing`},
		{pack.Archive(descriptor, disk, pack.File{Name: "../notes", Content: "x"}), "points outside the package"},
		{pack.Archive(descriptor, pack.File{Name: disk.Name, Content: strings.Repeat("text", 500)}),
			"not a stream-optimized VMDK"},
		{pack.Archive(descriptor, pack.File{Name: disk.Name, Content: disk.Content[:len(disk.Content)-3000]}),
			"cut off"},
		{pack.Archive(zipped, pack.File{Name: disk.Name, Content: gzipped(disk.Content)[:200]}), "gzip"},
		{pack.Archive(edited("2^30", "2^20"), disk), "the descriptor says"},
	}
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for _, c := range cases {
			failsCleanly(r, importing(r.Local("image.ova", c.archive), ""), c.text)
			failsCleanly(r, importing(serve(t,
				func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(c.archive)) }), ""), c.text)
		}
		failsCleanly(r, importing(r.Local("image.ova", wholeOVA), "ovf_checksum: sha256:"+strings.Repeat("ab", 32)),
			"ovf_checksum says abab")
		failsCleanly(r, importing(r.Local("alone.ovf", descriptor.Content), ""), `needs "disk.vmdk"`)
	}, lab.VCenter, lab.Free)
}

func TestRefusalsComeBeforeAnyWrite(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		image := r.Local("image.ova", wholeOVA)
		for more, text := range map[string]string{
			"ovf_properties: {hostnam: a}": `can be set are "debug", "hostname", "secret"`,

			"ovf_properties: {release: 2}":                                    "does not let a user set it",
			"ovf_properties: {debug: maybe}":                                  "true or false",
			"ovf_properties: {hostname: " + strings.Repeat("x", 70_000) + "}": "limit of 65536",
			"deployment_option: large":                                        "deployment_option",
			"disk: [{size_mb: 512}]":                                          "shrink",
			"disk: [{datastore: nfs1}]":                                       "disk[0].datastore",
			"template: golden":                                                "cannot be given with template",
			"ovf_checksum: md5:abc":                                           "ovf_checksum",
		} {
			r.Refused(guest, importing(image, more), text)
		}
		r.Refused(guest, `{name: web, datastore: datastore1, ovf: "${LOCAL}/image.ova"}`, `network "nat"`,
			`"VM Network"`)
		r.Refused(guest, `{name: web, datastore: datastore1, ovf: "${LOCAL}/image.ova", `+
			`ovf_networks: {NAT0: VM Network}}`, `no network "NAT0"`)
		r.Refused(guest, `{name: web, datastore: datastore1, ovf: "${LOCAL}/image.ova", ovf_networks: {nat: gone}}`,
			"ovf_networks[nat]", "gone")
		r.Refused(guest, `{name: web, template: golden, ovf_properties: {a: b}}`, "needs ovf")
		r.Refused(guest, importing("${LOCAL}/gone.ova", ""), "there is no file")
		for content, text := range map[string]string{
			"<html><body>Sign in</body></html>":              "is no OVF descriptor",
			strings.Repeat("text", 500):                      "neither an OVA archive nor",
			gzipped(wholeOVA):                                "compressed as a whole",
			edited(`"disk.vmdk"`, `"../disk.vmdk"`).Content:  "points outside the package",
			edited("vmx-10", "vmx-99").Content:               "hardware version vmx-99",
			descriptor.Content + strings.Repeat(" ", 16<<20): "limit of 16 MiB",
		} {
			r.Refused(guest, importing(r.Local("bad.ovf", content), ""), text)
		}
		require.NoError(r.T, r.Lab.SetFreeSpace("datastore1", 1<<20))
		r.Refused(guest, importing(image, "convert: thick"), "datastore", "Free some space")
	}, lab.VCenter, lab.Free)
}

func TestHardwareThatCannotBeBuiltIsNamed(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		port := pack.Item("ElementName", "Console", "InstanceID", "9", "ResourceType", "21")
		r.Refused(guest, importing(r.Local("image.ova", pack.Archive(withHardware(port), disk)), ""), "ovf: ",
			map[bool]string{true: `"Console"`, false: "'21'"}[r.Mode == lab.Free])
		port = strings.Replace(port, "<Item>", `<Item ovf:required="false">`, 1)
		result := r.Converge(guest, importing(r.Local("image.ova", pack.Archive(withHardware(port), disk)), ""))
		require.Len(t, result.Warnings, 1)
		require.Regexp(t, `"Console"|'21'`, result.Warnings[0])
	}, lab.ESXi, lab.Free)
}

func TestAFreeHostBuildsAnUnconnectedSerialPort(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		port := pack.Item("AutomaticAllocation", "false", "ElementName", "serial0", "InstanceID", "9",
			"ResourceSubType", "vmware.serialport.device", "ResourceType", "21")
		require.Empty(t, r.Converge(guest,
			importing(r.Local("image.ova", pack.Archive(withHardware(port), disk)), "")).Warnings)
		vmx, err := os.ReadFile(r.Lab.File(r.VM("web").Config.Files.VmPathName))
		require.NoError(t, err)
		require.Contains(t, string(vmx), `serial0.present = "TRUE"`)
		require.Contains(t, string(vmx), `serial0.startConnected = "FALSE"`)
	}, lab.Free)
}

func TestTroubleOnTheWayLeavesNothing(t *testing.T) {
	archive := largeOVA()
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		half := func(then func(*http.Request)) string {
			return serve(t, func(w http.ResponseWriter, request *http.Request) {
				w.Header().Set("Content-Length", fmt.Sprint(len(archive)))
				_, _ = w.Write([]byte(archive[:len(archive)/2]))
				then(request)
			})
		}
		failsCleanly(r, importing(half(func(*http.Request) {}), ""), "the download broke off")
		failsCleanly(r, importing(half(func(request *http.Request) { <-request.Context().Done() }), "timeout: 3"),
			"raise timeout")

		image := r.Local("image.ova", archive)
		if r.Mode != lab.Free {
			r.Lab.Inject(lab.Fault{Method: "ReconfigVM_Task", Nth: 2, Fail: &types.InvalidRequest{}})
			failsCleanly(r, importing(image, "hardware: {num_cpus: 2}"), "reconfigure")
		}
		require.NoError(t, r.Lab.SetFreeSpace("datastore1", 1<<20))
		failsCleanly(r, importing(image, ""), "space")
	})
}

func TestSlowUploadKeepsItsLease(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		renewed := make(chan struct{})
		r.Lab.SetLeaseTimeout(8 * time.Second)
		r.Lab.Inject(lab.Fault{Method: "HttpNfcLeaseProgress", Nth: 1, After: func() { close(renewed) }})
		r.Lab.Inject(lab.Fault{Method: lab.NFCUpload, Nth: 1, Before: func() {
			select {
			case <-renewed:
			case <-t.Context().Done():
			}
		}})
		require.Contains(t, r.Must(guest, importing(r.Local("image.ova", wholeOVA), "timeout: 20")).Writes(),
			"HttpNfcLeaseProgress")
		requireDisk(r)
	}, lab.ESXi)
}

// killInMidUpload runs a task whose second download stops halfway, and kills it there.
func killInMidUpload(r *rig.Rig, module string, task func(url string) string, archive string) (url string) {
	var requests atomic.Int32
	before := len(rig.All[mo.VirtualMachine](r))
	halfway := make(chan struct{})
	url = serve(r.T.(*testing.T), func(w http.ResponseWriter, request *http.Request) {
		if requests.Add(1) != 2 {
			_, _ = w.Write([]byte(archive))
			return
		}
		_, _ = w.Write([]byte(archive[:len(archive)-2000]))
		w.(http.Flusher).Flush()
		close(halfway)
		<-request.Context().Done()
	})
	process := r.Process(module, task(url)).Launch()
	<-halfway
	// The server ends a lease whose upload breaks off, and keeps one that only goes quiet.
	require.Eventually(r.T, func() bool {
		return r.Mode == lab.Free || len(r.Lab.Uploads()) == len(rig.All[mo.VirtualMachine](r))-before
	}, time.Minute, 10*time.Millisecond)
	require.NoError(r.T, process.Process.Kill())
	<-process.Exited
	r.Lab.Settle()
	r.Lab.ExpireSessions()
	return url
}

func TestKilledImportIsNeverTakenForWhole(t *testing.T) {
	// The disk is whole, so only the lease or the mark tells that the import is not.
	archive := pack.Archive(descriptor, disk, pack.File{Name: "notes", Content: strings.Repeat("x", 5000)})
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := func(url string) string { return importing(url, "state: poweredon") }
		url := killInMidUpload(r, guest, task, archive)
		half := r.VM("web").Self
		r.Refused(guest, `{name: web, state: poweredon}`, "import has not ended")
		r.Refused(guest, `{name: other, template: web}`, "has not ended")
		if r.Mode != lab.Free {
			require.Equal(t, 1, r.Lab.Leases())
			require.Contains(t, r.Run(guest, importing(url, "timeout: 2")).Msg, "an import still holds it")
			r.Lab.Inject(lab.Fault{Method: "Destroy_Task", Nth: 1, After: r.Lab.ExpireLeases})
		}
		r.Converge(guest, task(url))
		require.NotEqual(t, half, r.VM("web").Self)
		require.Equal(t, "[datastore1] web/web.vmx", r.VM("web").Config.Files.VmPathName)
		requireDisk(r)
	})
}

func TestKilledImportCanBeDeleted(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		before := r.Entries("[datastore1]")
		killInMidUpload(r, guest, func(url string) string { return importing(url, "") }, largeOVA())
		r.Converge(guest, `{name: web, state: absent}`)
		require.Equal(t, before, r.Entries("[datastore1]"))
	}, lab.Free)
}

func TestKilledVAppImportStartsOver(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := func(url string) string {
			return `{name: shop, datastore: datastore1, ovf: "` + url + `", ovf_networks: {nat: VM Network}}`
		}
		url := killInMidUpload(r, "vsphere_vapp", task, pack.Archive(pack.File{Name: "shop.ovf",
			Content: pack.TwoTier()}, disk, pack.File{Name: "notes", Content: strings.Repeat("x", 5000)}))
		half := r.VM("db").Self
		r.Lab.Inject(lab.Fault{Method: "Destroy_Task", Nth: 1, After: r.Lab.ExpireLeases})
		r.Converge("vsphere_vapp", task(url))
		require.NotEqual(t, half, r.VM("db").Self)
		require.Zero(t, r.Lab.Leases())
	}, lab.VCenter)
}
