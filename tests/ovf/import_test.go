package ovf

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/pack"
	"plumb.vmware/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var (
	descriptor = pack.File{Name: "image.ovf", Content: pack.CloudImage()}
	disk       = pack.File{Name: "disk.vmdk", Content: pack.Disk("boot")}
	manifest   = pack.Manifest(descriptor, disk)
	wholeOVA   = pack.Archive(descriptor, manifest, disk)
)

// edited is the descriptor with pairs of old and new text replaced.
func edited(pairs ...string) pack.File {
	return pack.File{Name: descriptor.Name, Content: strings.NewReplacer(pairs...).Replace(descriptor.Content)}
}

func withHardware(items string) pack.File {
	return edited("</VirtualHardwareSection>", items+"</VirtualHardwareSection>")
}

// importing is a task for the VM web, with more options in YAML's flow style.
func importing(location, more string) string {
	return `{name: web, datastore: datastore1, ovf: "` + location + `", ovf_networks: {nat: VM Network}, ` + more + `}`
}

func gzipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(text))
	_ = packer.Close()
	return packed.String()
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// requireDisk checks that the host got the package's disk, and holds nothing else of the package.
func requireDisk(r *rig.Rig) {
	r.T.Helper()
	vm := r.VM("web")
	require.Empty(r.T, vm.Marks())
	require.Zero(r.T, r.Lab.Leases())
	require.NotContains(r.T, strings.Join(r.Entries("[datastore1] web"), " "), "plumb")
	if r.Mode != lab.Free {
		uploads := r.Lab.Uploads()
		require.Equal(r.T, fmt.Sprintf("%x", sha256.Sum256([]byte(disk.Content))), uploads[len(uploads)-1].SHA256)
		return
	}
	flat, err := os.Open(r.Lab.File(strings.TrimSuffix(vm.Disks()[0].File, ".vmdk") + "-flat.vmdk"))
	require.NoError(r.T, err)
	defer flat.Close()
	start := make([]byte, 4)
	_, err = flat.Read(start)
	require.NoError(r.T, err)
	require.Equal(r.T, "boot", string(start))
}

func TestPackagesAsTheyCome(t *testing.T) {
	t.Parallel()
	zipped, zippedDisk := edited(`"disk.vmdk"`,
		`"disk.vmdk.gz" ovf:compression="gzip"`), pack.File{Name: "disk.vmdk.gz", Content: gzipped(disk.Content)}
	inside := func(f pack.File) pack.File { return pack.File{Name: "./export/" + f.Name, Content: f.Content} }
	windows := pack.File{Name: "image.mf", Content: fmt.Sprintf("\ufeffSHA1 (old.ovf) = %X\r\nSHA512(disk.vmdk)=%x\r\n",
		sha1.Sum([]byte(descriptor.Content)), sha512.Sum512([]byte(disk.Content)))}
	archives := map[string]string{
		"gzip":            pack.Archive(zipped, pack.Manifest(zipped, zippedDisk), zippedDisk),
		"descriptor last": pack.Archive(disk, manifest, descriptor),
		"manifest last":   pack.Archive(descriptor, disk, windows),
		"in a directory": pack.Archive(pack.File{Name: "./export/._image.ovf", Content: "x"}, inside(descriptor),
			inside(manifest), inside(disk)),
		"escaped, no sums": pack.Archive(edited(`"disk.vmdk"`, `"my%20disk.vmdk"`),
			pack.File{Name: "my disk.vmdk", Content: disk.Content}),
	}
	for name, archive := range archives {
		t.Run(name, func(t *testing.T) {
			rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
				url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(archive)) })
				for _, location := range []string{r.Local("image.ova", archive), url} {
					r.Must(guest,
						importing(location, fmt.Sprintf(`ovf_checksum: "SHA256:%X"`, sha256.Sum256([]byte(archive)))))
					requireDisk(r)
					r.Must(guest, `{name: web, state: absent}`)
				}
			}, lab.ESXi, lab.Free)
		})
	}
}

func TestBareDescriptorWithSecretsInItsURL(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		for _, file := range []pack.File{descriptor, manifest, disk} {
			r.Local(file.Name, file.Content)
		}
		var requests atomic.Int32
		url := serve(t, func(w http.ResponseWriter, request *http.Request) {
			requests.Add(1)
			_, password, _ := request.BasicAuth()
			if password != "hunter2" || request.URL.Query().Get("token") != "hunter3" {
				http.Error(w, "no", http.StatusUnauthorized)
				return
			}
			http.ServeFile(w, request, r.Vars["LOCAL"]+request.URL.Path)
		})
		url = strings.Replace(url, "//", "//me:hunter2@", 1)
		require.NotContains(t, r.Refused(guest, importing(url+"/image.ovf?token=hunter4", ""), "401",
			"/image.ovf").Text, "hunter")

		task := importing(url+"/image.ovf?token=hunter3", "")
		requests.Store(0)
		require.NotContains(t, r.Rehearse(guest, task).Text, "hunter")
		require.EqualValues(t, 1, requests.Load(), "a dry run reads the descriptor only")
		require.NotContains(t, r.Change(guest, task).Text, "hunter")
		requireDisk(r)
		requests.Store(0)
		r.Unchanged(guest, task)
		require.Zero(t, requests.Load(), "the image of a VM that exists was opened")

		r.Must(guest, `{name: web, state: absent}`)
		r.Converge(guest, importing("${LOCAL}/image.ovf", ""))
		requireDisk(r)
	})
}

func TestDownloadsFollowValidateCerts(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_,
				_ = w.Write([]byte(wholeOVA))
		}))
		defer server.Close()
		pinned, err := tls.Dial("tcp", net.JoinHostPort(r.Env["VMWARE_HOST"], r.Env["VMWARE_PORT"]),
			&tls.Config{InsecureSkipVerify: true})
		require.NoError(t, err)
		defer pinned.Close()
		r.Env["VMWARE_THUMBPRINT"] = soap.ThumbprintSHA256(pinned.ConnectionState().PeerCertificates[0])
		r.Refused(guest, importing(server.URL, "validate_certs: true"), "web server's certificate")
		r.Converge(guest, importing(server.URL, "validate_certs: false"))
	}, lab.ESXi)
}

func TestPropertiesReachTheGuest(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const awkward = "a<b>&\"c' |22 é\nline"
		task := r.Args(importing(r.Local("image.ova", wholeOVA), "state: poweredon"))
		task["ovf_properties"] = map[string]any{"hostname": awkward, "secret": "hunter2", "debug": true}
		require.NotContains(t, r.Rehearse(guest, task).Text, "hunter2")
		result := r.Converge(guest, task)
		require.NotContains(t, result.Text, "hunter2")
		got := map[string]string{}
		if r.Mode == lab.VCenter {
			sent := rig.Sent[types.ImportVApp](result)[0].Spec.(*types.VirtualMachineImportSpec)
			spec := sent.ConfigSpec.VAppConfig.GetVmConfigSpec()
			require.NotEmpty(t, spec.OvfEnvironmentTransport)
			for _, p := range spec.Property {
				got[p.Info.Id] = p.Info.Value
			}
			require.Equal(t, map[string]string{"hostname": awkward, "secret": "hunter2", "debug": "True",
				"release": ""}, got)
			return
		}
		var env ovf.Env
		require.NoError(t, xml.Unmarshal([]byte(r.VM("web").Setting("guestinfo.ovfEnv")), &env))
		for _, p := range env.Property.Properties {
			got[p.Key] = p.Value
		}
		require.Equal(t, map[string]string{"hostname": awkward, "secret": "hunter2", "debug": "True", "release": "1"},
			got)
	})
}

func TestHardwareIsAppliedBeforeTheOnlyBoot(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		_, err := r.Lab.AddStandardNetwork("backend")
		require.NoError(t, err)
		described := withHardware(pack.Item("AddressOnParent", "1", "AllocationUnits", "GigaBytes", "InstanceID", "6",
			"Parent", "3", "ResourceType", "17", "VirtualQuantity", "2") +
			pack.Item("Connection", "nat", "InstanceID", "7", "ResourceSubType", "E1000", "ResourceType", "10") +
			pack.Item("AutomaticAllocation", "true", "HostResource", "ovf:/file/iso", "InstanceID", "8", "ResourceType",
				"15") +
			`<vmw:Config vmw:key="firmware" vmw:value="efi"/><vmw:ExtraConfig vmw:key="nvram" ` +
			`vmw:value="ovf:/file/nvram"/><vmw:ExtraConfig vmw:key="disk.EnableUUID" vmw:value="TRUE"/>`)
		described.Content = strings.NewReplacer("</References>",
			`<File ovf:href="seed.iso" ovf:id="iso"/><File ovf:href="vm.nvram" ovf:id="nvram"/></References>`,
			`ovf:capacity="1"`, `ovf:capacity="3"`).Replace(described.Content)
		r.Local("image.ova", pack.Archive(described, pack.File{Name: "vm.nvram", Content: "variables"},
			pack.File{Name: "seed.iso", Content: "medium"}, disk))
		result := r.Converge(guest, `{name: web, datastore: datastore1, ova: "${LOCAL}/image.ova", `+
			`wait_for_ip_address: true, hardware: {memory_mb: 2048},
			disk: [{type: eagerzeroedthick}, {size_gb: 4}, {size_gb: 1, type: thin}],
			networks: [{name: backend}, {name: VM Network}], cloud_init: {userdata: {}}}`)

		vm := r.VM("web")
		require.NotEmpty(t, result.Get("instance.ipv4"))
		boots, err := r.Lab.Boots("web")
		require.NoError(t, err)
		require.Equal(t, 1, boots)
		require.Equal(t, "efi", vm.Config.Firmware)
		require.EqualValues(t, 2048, vm.Config.Hardware.MemoryMB)
		require.Equal(t, []string{"3 eagerzeroedthick", "4 thin", "1 thin"}, vm.DiskShapes())
		require.Equal(t, "TRUE", vm.Setting("disk.EnableUUID"))
		for i, name := range []string{"backend", "VM Network"} {
			require.Equal(t, name, vm.NICs()[i].Backing.(*types.VirtualEthernetCardNetworkBackingInfo).DeviceName)
		}
		iso := rig.Devices[*types.VirtualCdrom](vm)[0].Backing.(*types.VirtualCdromIsoBackingInfo).FileName
		for file, want := range map[string]string{iso: "medium", "[datastore1] web/web.nvram": "variables"} {
			content, err := os.ReadFile(r.Lab.File(file))
			require.NoError(t, err)
			require.Equal(t, want, string(content))
		}
		// With cloud_init alone, no environment of defaults competes for the guest.
		require.Empty(t, vm.Setting("guestinfo.ovfEnv"))
		if vm.Config.VAppConfig != nil {
			require.Empty(t, vm.Config.VAppConfig.GetVmConfigInfo().OvfEnvironmentTransport)
		}
	})
}

func TestVAppFromAPackage(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		_, err := r.Lab.AddDistributedNetwork("DVS0", "shop-net")
		require.NoError(t, err)
		shop, single := r.Local("shop.ova", pack.OVA(pack.TwoTier())), r.Local("image.ova", wholeOVA)
		task := func(location, more string) string {
			return `{name: shop, datastore: datastore1, ovf: "` + location + `", ` + more + `}`
		}
		r.Refused(guest, importing(shop, ""), "vsphere_vapp")
		r.Refused("vsphere_vapp", task(single, ""), "esxi_guest")
		r.Refused("vsphere_vapp", task(shop, ""), "ovf_networks", `"nat"`)

		whole := task(shop, `network_mapping: {nat: DVS0/shop-net}, state: poweredon, members: [{name: app, `+
			`start_order: 2, stop_action: guestShutdown}]`)
		r.Rehearse("vsphere_vapp", whole)
		require.True(t, r.Rehearse(guest, `{name: db, annotation: primary}`).Changed)
		r.Converge("vsphere_vapp", whole)
		require.Len(t, r.Lab.Uploads(), 2)
		for _, name := range []string{"db", "app"} {
			require.True(t, r.VM(name).Running())
			require.Equal(t, rig.Named[mo.VirtualApp](r, "shop").Self, *r.VM(name).ParentVApp)
			require.IsType(t, &types.VirtualEthernetCardDistributedVirtualPortBackingInfo{},
				r.VM(name).NICs()[0].Backing)
		}
		r.Converge(guest, importing(single, "resource_pool: shop"))
		require.NotNil(t, r.VM("web").ParentVApp)
	}, lab.VCenter)
}
