package ovf

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/pack"
	"plumb.vmware/tests/rig"
)

func ova(r *rig.Rig, files ...pack.File) string { return r.Local("image.ova", pack.Archive(files...)) }

// streamed serves an archive as a web server does that does not say its length.
func streamed(t *testing.T, files ...pack.File) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(pack.Archive(files...))) })
}

// environmentOf returns what a VM's guest is handed, by key.
func environmentOf(r *rig.Rig, name string) map[string]string {
	vm, values := r.VM(name), map[string]string{}
	if r.Mode == lab.VCenter {
		require.NotEmpty(r.T, transportsOf(vm))
		for _, p := range vm.Config.VAppConfig.GetVmConfigInfo().Property {
			values[p.Id] = cmp.Or(p.Value, p.DefaultValue)
		}
		return values
	}
	var env ovf.Env
	require.NoError(r.T, xml.Unmarshal([]byte(vm.Setting("guestinfo.ovfEnv")), &env))
	for _, p := range env.Property.Properties {
		values[p.Key] = p.Value
	}
	return values
}

func transportsOf(vm rig.VM) []string {
	return vm.Config.VAppConfig.GetVmConfigInfo().OvfEnvironmentTransport
}

func TestAlternativesAndUSBControllers(t *testing.T) {
	usb := pack.Item("InstanceID", "8", "ResourceSubType", "vmware.usb.ehci", "ResourceType", "23") +
		pack.Item("InstanceID", "9", "ResourceSubType", "other vmware.usb.xhci", "ResourceType", "23")
	described := edited(">VirtualSCSI<", ">virtio VirtualSCSI lsilogic<", ">VmxNet3<", ">virtio, E1000e<",
		"</VirtualHardwareSection>", usb+"</VirtualHardwareSection>")
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		require.Empty(t, r.Converge(guest, importing(ova(r, described, disk), "state: poweredon")).Warnings)
		vm := r.VM("web")
		require.Len(t, rig.Devices[*types.ParaVirtualSCSIController](vm), 1)
		require.Len(t, rig.Devices[*types.VirtualE1000e](vm), 1)
		require.Len(t, rig.Devices[*types.VirtualUSBController](vm), 1)
		require.Len(t, rig.Devices[*types.VirtualUSBXHCIController](vm), 1)
	})
}

func TestHiddenPropertiesAndAStaleManifest(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		image := ova(r, edited(`ovf:key="debug" ovf:type="boolean" ovf:userConfigurable="true"`,
			`ovf:userConfigurable = 'false' ovf:key="debug" ovf:type="boolean"`), manifest, disk)
		const values = "ovf_properties: {release: 2, debug: yes}, "
		r.Refused(guest, importing(image, values), "ovf_hidden_properties")
		failsCleanly(r, importing(image, ""), "ovf_skip_manifest")
		const allowed = values + "ovf_hidden_properties: true, ovf_skip_manifest: true"
		failsCleanly(r, importing(image, allowed+", ovf_checksum: "+strings.Repeat("ab", 32)), "ovf_checksum says")
		require.Empty(t, r.Converge(guest, importing(image, allowed)).Warnings)
		requireDisk(r)
		r.Converge("esxi_fleet", `{defaults: {datastore: datastore1, ovf: "`+image+`", `+
			`ovf_networks: {nat: VM Network}, `+allowed+`}, guests: [{name: other}]}`)
		for _, name := range []string{"web", "other"} {
			want := map[string]string{"hostname": "cloud", "secret": "", "debug": "True", "release": "2"}
			require.Equal(t, want, environmentOf(r, name))
		}
	})
}

func TestAVAppTakesTheSameOptions(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		text := strings.ReplaceAll(pack.TwoTier(), ` ovf:transport="com.vmware.guestInfo"`, "")
		image := ova(r, pack.File{Name: descriptor.Name, Content: text}, manifest, disk)
		r.Converge("vsphere_vapp", `{name: shop, datastore: datastore1, ovf: "`+image+`", `+
			`ovf_networks: {nat: VM Network}, ovf_properties: {release: 2}, `+
			`ovf_hidden_properties: true, ovf_skip_manifest: true}`)
		require.Equal(t, "2", environmentOf(r, "db")["release"])
		require.Empty(t, r.Converge("vsphere_vapp", `{name: shop, properties: {domain: a}}`).Warnings)

		r.Must(guest, `{name: deaf, template: golden}`)
		result := r.Converge("vsphere_vapp", `{name: other, members: [deaf], properties: {domain: a}}`)
		require.Contains(t, strings.Join(result.Warnings, "\n"), "no guest gets them")
	}, lab.VCenter)
}

func TestPropertiesThatCannotReachTheGuestAreNamed(t *testing.T) {
	const values = "ovf_properties: {hostname: a}, "
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Converge(guest, importing(ova(r, edited(` ovf:transport="com.vmware.guestInfo"`, ""), disk), values))
		require.Equal(t, "a", environmentOf(r, "web")["hostname"])
		r.Must(guest, `{name: web, state: absent}`)

		image := ova(r, edited("com.vmware.guestInfo", "iso"), disk)
		warnings := r.Change(guest, importing(image, values)).Warnings
		require.Len(t, warnings, 1)
		require.Contains(t, warnings[0], "only from a CD")
		if r.Mode != lab.VCenter {
			return
		}
		const empty = "cdrom: [{type: client}], state: poweredon"
		r.Must(guest, `{name: web, state: absent}`)
		require.Empty(t, r.Converge(guest, importing(image, values+empty)).Warnings)
		drive := rig.Devices[*types.VirtualCdrom](r.VM("web"))[0]
		require.Contains(t, drive.Backing.(*types.VirtualCdromIsoBackingInfo).FileName, "_ovfenv-")
		require.True(t, drive.Connectable.Connected)
	})
}

func TestVAppPropertiesGetATransport(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, importing(ova(r, edited(` ovf:transport="com.vmware.guestInfo"`, ""), disk), ""))
		require.Empty(t, transportsOf(r.VM("web")))
		warnings := r.Unchanged(guest, `{name: web, vapp_properties: [{id: hostname, type: string}]}`).Warnings
		require.Contains(t, strings.Join(warnings, "\n"), "no OVF environment transport")
		require.Empty(t, r.Converge(guest, `{name: web, vapp_properties: [{id: hostname, value: a}]}`).Warnings)
		require.Equal(t, "a", environmentOf(r, "web")["hostname"])
	}, lab.VCenter)
}

func TestDefaultsThatAreTooLong(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		long := func(n int) string { return `ovf:value="` + strings.Repeat("x", n) + `"` }
		r.Refused(guest, importing(ova(r, edited(`ovf:value="1"`, long(70_000)), disk), ""),
			`"release"`, "ovf_skip_manifest")
		image := ova(r, edited(`ovf:value="1"`, long(40_000), `ovf:value="cloud"`, long(30_000)), disk)
		if r.Mode == lab.VCenter {
			r.Converge(guest, importing(image, ""))
			return
		}
		r.Refused(guest, importing(image, ""), `"release"`, "ovf_hidden_properties")
		r.Converge(guest, importing(image, `ovf_properties: {release: ""}, ovf_hidden_properties: true`))
		require.Len(t, environmentOf(r, "web")["hostname"], 30_000)
	})
}

func TestSizesAndChunks(t *testing.T) {
	const chunkSize = 512 * 45
	stored := func(attributes string, size int) pack.File {
		return edited(`"file1"/>`, fmt.Sprintf(`"file1" %s ovf:size="%d"/>`, attributes, size))
	}
	split, size := fmt.Sprintf(`ovf:chunkSize="%d"`, chunkSize), len(disk.Content)
	chunks := pack.Chunks(disk, chunkSize)
	require.Len(t, chunks, 4)
	whole := func(described pack.File, files ...pack.File) []pack.File {
		files = append([]pack.File{described}, files...)
		return append(files, pack.Manifest(files...))
	}
	zipped := pack.File{Name: disk.Name, Content: gzipped(disk.Content)}
	unsized := whole(stored(`ovf:chunkSize="100" ovf:compression="gzip"`, -1), pack.Chunks(zipped, 100)...)
	damaged := whole(stored(split, size), chunks...)
	damaged[2].Content = strings.Repeat("x", chunkSize)

	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for _, files := range [][]pack.File{{stored("", size+1), disk}, {stored(split, size-1), disk}} {
			r.Refused(guest, importing(ova(r, files...), ""), "the descriptor says", "cut off")
			failsCleanly(r, importing(streamed(t, files...), ""), "the descriptor says", "cut off")
		}
		failsCleanly(r, importing(streamed(t, whole(stored(split, size), chunks[:3]...)...), ""), "cut off")
		failsCleanly(r, importing(streamed(t, stored(split, 0), chunks[0], chunks[2], chunks[1]), ""), "out of order")
		failsCleanly(r, importing(ova(r, damaged...), ""), `"disk.vmdk.000000001" does not match`)

		for _, file := range whole(stored(split, size), chunks...) {
			r.Local(file.Name, file.Content)
		}
		beside := serve(t, http.FileServer(http.Dir(r.Vars["LOCAL"])).ServeHTTP)
		for _, location := range []string{
			"${LOCAL}/image.ovf", beside + "/image.ovf", ova(r, whole(stored(split, size), chunks...)...),
			streamed(t, unsized...),
		} {
			r.Must(guest, importing(location, ""))
			requireDisk(r)
			r.Must(guest, `{name: web, state: absent}`)
		}
	}, lab.ESXi, lab.Free)
}

func TestOnlyAFreeHostConvertsASparseDisk(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		task := importing(ova(r, descriptor, pack.File{Name: disk.Name, Content: pack.SparseDisk("boot")}), "")
		if r.Mode != lab.Free {
			failsCleanly(r, task, "monolithicSparse", "subformat=streamOptimized")
			return
		}
		r.Converge(guest, task)
		requireDisk(r)
	}, lab.ESXi, lab.Free)
}

func TestAPassthroughDeviceIsNoDisk(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const tape = "/vmfs/devices/genscsi/mpx.vmhba1:C0:T1:L0"
		_, err := r.Lab.AddVMX("[datastore1] web/web.vmx", `config.version = "8"
virtualHW.version = "13"
guestOS = "other-64"
memSize = "512"
scsi0.present = "TRUE"
scsi0.virtualDev = "lsilogic"
scsi0:0.present = "TRUE"
scsi0:0.deviceType = "scsi-passthru"
scsi0:0.fileName = "`+tape+`"
`)
		require.NoError(t, err)
		r.Converge(guest, `{name: web, disk: [{size_gb: 1, type: thin}]}`)
		devices := rig.Devices[*types.VirtualSCSIPassthrough](r.VM("web"))
		require.Len(t, devices, 1)
		require.Equal(t, tape, devices[0].Backing.(*types.VirtualSCSIPassthroughDeviceBackingInfo).DeviceName)
		require.EqualValues(t, 1, *r.VM("web").Disks()[0].UnitNumber)
	}, lab.ESXi, lab.Free)
}

func TestAnOldDescriptorIsCalledByItsVersion(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		const old = `<ovf:Envelope xmlns:ovf="http://www.vmware.com/schema/ovf/1/envelope">` +
			`<ovf:Content/></ovf:Envelope>`
		r.Refused(guest, importing(r.Local("old.ovf", old), ""), "OVF 0.9", "ovftool")
	}, lab.ESXi)
}
