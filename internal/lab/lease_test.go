package lab_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/nfc"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vmdk"

	"plumb.vmware/internal/lab"
)

func descriptorDirectory(t *testing.T) string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/vmware/govmomi").Output()
	require.NoError(t, err)
	return filepath.Join(strings.TrimSpace(string(dir)), "ovf", "fixtures")
}

func (s *site) importSpec(path string, params types.OvfCreateImportSpecParams) *types.OvfCreateImportSpecResult {
	s.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(descriptorDirectory(s.t), path)
	}
	text, err := os.ReadFile(path)
	require.NoError(s.t, err)
	result, err := ovf.NewManager(s.Admin()).CreateImportSpec(s.ctx, string(text), s.rootPool(),
		s.find("Datastore", "datastore1"), &params)
	require.NoError(s.t, err)
	return result
}

func (s *site) startImport(path string, params types.OvfCreateImportSpecParams) (*nfc.Lease, *nfc.LeaseInfo, error) {
	s.t.Helper()
	spec := s.importSpec(path, params)
	if len(spec.Error) > 0 {
		return nil, nil, fmt.Errorf("%s", spec.Error[0].LocalizedMessage)
	}
	lease, err := s.rootPool().ImportVApp(s.ctx, spec.ImportSpec, s.folder("vm"), nil)
	require.NoError(s.t, err)
	info, err := lease.Wait(s.ctx, spec.FileItem)
	if err == nil {
		assert.Len(s.t, info.Items, len(spec.FileItem), path)
	}
	return lease, info, err
}

func (s *site) upload(item nfc.FileItem, content io.Reader) error {
	how := soap.Upload{Method: "POST"}
	if item.Create {
		how = soap.Upload{Method: "PUT", Headers: map[string]string{"Overwrite": "t"}}
	}
	return s.Admin().Upload(s.ctx, content, item.URL, &how)
}

// streamDisk is a stream-optimized disk with one grain, and its directory at the end.
func streamDisk(t *testing.T, capacity uint64) []byte {
	var disk bytes.Buffer
	for _, sector := range []any{
		vmdk.SparseExtentHeaderOnDisk{
			MagicNumber: 0x564d444b, Version: 3, Flags: 3 << 16, Capacity: capacity / 512, GDOffset: 1<<64 - 1,
			Overhead: 1,
		},
		vmdk.SparseGrainLBAHeaderOnDisk{CmpSize: 100},
		vmdk.SparseMetaDataMarkerOnDisk{},
	} {
		require.NoError(t, binary.Write(&disk, binary.LittleEndian, sector))
		disk.Write(make([]byte, -disk.Len()&511))
	}
	return disk.Bytes()
}

func TestImportingACloudImage(t *testing.T) {
	for _, mode := range []lab.Mode{lab.VCenter, lab.ESXi} {
		t.Run(string(mode), func(t *testing.T) {
			s := newSite(t, mode)
			network, err := s.AddStandardNetwork("a/b")
			require.NoError(t, err)
			lease, info, err := s.startImport("ubuntu24.10.ovf", types.OvfCreateImportSpecParams{
				EntityName: "web", DiskProvisioning: "eagerZeroedThick",
				NetworkMapping:  []types.OvfNetworkMapping{{Name: "VM Network", Network: network}},
				PropertyMapping: []types.KeyValue{{Key: "hostname", Value: "web1"}},
			})
			require.NoError(t, err)
			assert.Equal(t, mode == lab.ESXi, strings.HasPrefix(info.DeviceUrl[0].Url, "https://*/"))
			assert.Equal(t, soap.ThumbprintSHA1(s.Certificate()), info.DeviceUrl[0].SslThumbprint)
			s.refused(&types.MethodDisabled{}, s.outcome(s.vm("web").PowerOn(s.ctx)))
			disk := streamDisk(t, 1<<20)
			require.NoError(t, s.upload(info.Items[0], bytes.NewReader(disk)))
			require.NoError(t, lease.Progress(s.ctx, 100))
			require.NoError(t, lease.Complete(s.ctx))
			s.refused(&types.InvalidState{}, lease.Abort(s.ctx, nil))

			assert.Zero(t, s.Leases())
			assert.Equal(t, []lab.Upload{
				{
					Path: "[datastore1] web/web.vmdk", Size: int64(len(disk)),
					SHA256: fmt.Sprintf("%x", sha256.Sum256(disk)),
				},
			}, s.Uploads())
			web := s.vmState("web")
			assert.Equal(t, []types.ManagedObjectReference{network}, web.Network)
			assert.EqualValues(t, 10<<30, firstDevice[*types.VirtualDisk](web).CapacityInBytes)
			assert.Equal(t, new(true),
				firstDevice[*types.VirtualDisk](web).Backing.(*types.VirtualDiskFlatVer2BackingInfo).EagerlyScrub)
			if mode == lab.ESXi {
				assert.Nil(t, web.Config.VAppConfig)
			} else {
				assert.Equal(t, "web1", web.Config.VAppConfig.GetVmConfigInfo().Property[1].Value)
			}
			require.NoError(t, s.outcome(s.vm("web").PowerOn(s.ctx)))
		})
	}
}

func TestAFailedImportLeavesNothing(t *testing.T) {
	s := newSite(t, lab.ESXi)
	disk := streamDisk(t, 1<<20)
	send := func(content []byte, cause string) func(*nfc.Lease, nfc.FileItem) {
		return func(lease *nfc.Lease, item nfc.FileItem) {
			require.Error(t, s.upload(item, bytes.NewReader(content)))
			assert.Contains(t, held[mo.HttpNfcLease](s, lease.Reference()).Error.LocalizedMessage, cause)
		}
	}
	params := types.OvfCreateImportSpecParams{EntityName: "web", DiskProvisioning: "thin"}
	for _, spoil := range []func(*nfc.Lease, nfc.FileItem){
		send(bytes.Repeat([]byte("text"), 500), "no stream-optimized VMDK"),
		send(disk[:1024], "cut off"),
		send(streamDisk(t, 11<<30), "larger than requested"),
		func(lease *nfc.Lease, _ nfc.FileItem) { require.NoError(t, lease.Abort(s.ctx, nil)) },
		func(lease *nfc.Lease, _ nfc.FileItem) {
			s.ExpireLeases()
			s.refused(&types.Timedout{}, lease.Progress(s.ctx, 1))
		},
		func(lease *nfc.Lease, item nfc.FileItem) {
			require.NoError(t, s.SetFreeSpace("datastore1", 1000))
			send(disk, "Insufficient disk space")(lease, item)
		},
	} {
		lease, info, err := s.startImport("ubuntu24.10.ovf", params)
		require.NoError(t, err)
		spoil(lease, info.Items[0])
		assert.Empty(t, s.every("VirtualMachine", "web"))
		assert.NoDirExists(t, s.File("[datastore1] web"))
	}
	params.DiskProvisioning = "thick"
	_, _, err := s.startImport("ubuntu24.10.ovf", params)
	s.refused(&types.NoDiskSpace{}, err)
	assert.Zero(t, s.Leases())
}

func TestAnIdleLeaseTimesOut(t *testing.T) {
	s := newSite(t, lab.ESXi)
	s.SetLeaseTimeout(time.Millisecond)
	spec := s.importSpec("ubuntu24.10.ovf", types.OvfCreateImportSpecParams{EntityName: "web"})
	_, err := s.rootPool().ImportVApp(s.ctx, spec.ImportSpec, s.folder("vm"), nil)
	require.NoError(t, err)
	require.Eventually(t, func() bool { return s.Leases() == 0 }, time.Minute, time.Millisecond)
	assert.Empty(t, s.every("VirtualMachine", "web"))
}

func TestADiskFromQemuIsAccepted(t *testing.T) {
	if _, err := exec.LookPath("qemu-img"); err != nil {
		t.Skip("qemu-img is not installed")
	}
	s := newSite(t, lab.ESXi)
	raw, packed := filepath.Join(t.TempDir(), "raw"), filepath.Join(t.TempDir(), "disk.vmdk")
	require.NoError(t, os.WriteFile(raw, bytes.Repeat([]byte("content!"), 1<<17), 0o600))
	require.NoError(t,
		exec.Command("qemu-img", "convert", "-O", "vmdk", "-o", "subformat=streamOptimized", raw, packed).Run())
	disk, err := os.ReadFile(packed)
	require.NoError(t, err)
	_, info, err := s.startImport("ubuntu24.10.ovf", types.OvfCreateImportSpecParams{})
	require.NoError(t, err)
	require.NoError(t, s.upload(info.Items[0], bytes.NewReader(disk)))
	assert.EqualValues(t, len(disk), s.Uploads()[0].Size)
}

func TestPublishedDescriptorsImport(t *testing.T) {
	s := newSite(t, lab.VCenter)
	dir := descriptorDirectory(t)
	paths, err := filepath.Glob(filepath.Join(dir, "vmware", "*.ovf"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, name := range []string{
		"photon5", "ttylinux", "multiple_disks", "mixed-disks", "disk-capacity-property", "properties", "configspec",
		"uber", "virtualsystemcollection",
		"external/ovftoolresources/valid_disk", "external/ImportOvf2014/aag-2-vm-vapp",
		"external/nostalgia-vmware-signed/ovf/sha1/Nostalgia", "external/vbs/efi-nvram",
		"external/ovf with media/sun-media/sun-media",
	} {
		paths = append(paths, filepath.Join(dir, name+".ovf"))
	}
	for _, path := range paths {
		lease, info, err := s.startImport(path, types.OvfCreateImportSpecParams{
			EntityName: "import", DiskProvisioning: "thin",
		})
		require.NoError(t, err, path)
		for _, item := range info.Items {
			require.NoError(t, s.upload(item, bytes.NewReader(streamDisk(t, 512))), path)
		}
		require.NoError(t, lease.Abort(s.ctx, nil))
		require.NoDirExists(t, s.File("[datastore1] import"), path)
	}
	assert.IsType(t, &types.OvfUnsupportedType{},
		s.importSpec("unsupported-resourcetype.ovf", types.OvfCreateImportSpecParams{}).Error[0].Fault)
}

func TestDeploymentOptionsChooseHardware(t *testing.T) {
	s := newSite(t, lab.ESXi)
	specFor := func(option string) *types.OvfCreateImportSpecResult {
		return s.importSpec("deployment-configs.ovf", types.OvfCreateImportSpecParams{
			OvfManagerCommonParams: types.OvfManagerCommonParams{DeploymentOption: option},
		})
	}
	for option, cpus := range map[string]int32{"small": 2, "": 8} {
		config := specFor(option).ImportSpec.(*types.VirtualMachineImportSpec).ConfigSpec
		assert.Equal(t, cpus, config.NumCPUs)
		assert.EqualValues(t, cpus*1024, config.MemoryMB)
	}
	assert.NotEmpty(t, specFor("huge").Error)

	text, err := os.ReadFile(filepath.Join(descriptorDirectory(t), "deployment-configs.ovf"))
	require.NoError(t, err)
	parsed, err := ovf.NewManager(s.Admin()).ParseDescriptor(s.ctx, string(text), types.OvfParseDescriptorParams{})
	require.NoError(t, err)
	assert.Equal(t, "large", parsed.DefaultDeploymentOption)
	assert.Len(t, parsed.DeploymentOption, 3)
}

func TestPasswordPropertiesAreWriteOnly(t *testing.T) {
	s := newSite(t, lab.VCenter)
	add := types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}
	spec := types.VmConfigSpec{Property: []types.VAppPropertySpec{
		{
			ArrayUpdateSpec: add, Info: &types.VAppPropertyInfo{
				Key: 1, Id: "secret", Type: "password(8..)", Value: "not shown",
			},
		},
	}}
	require.NoError(t,
		s.outcome(s.vm("golden-db").Reconfigure(s.ctx, types.VirtualMachineConfigSpec{VAppConfig: &spec})))
	app, state := s.vApp("golden-app")
	require.NoError(t, app.UpdateConfig(s.ctx, types.VAppConfigSpec{VmConfigSpec: spec}))
	want := types.VAppPropertyInfo{Key: 1, Id: "secret", Type: "password(8..)"}
	assert.Contains(t, s.vmState("golden-db").Config.VAppConfig.GetVmConfigInfo().Property, want)
	assert.Contains(t, state().VAppConfig.Property, want)
}

func TestACollectionBecomesAVApp(t *testing.T) {
	const path = "external/vApp-BootOrder/vApp-BootOrder.ovf"
	t.Run("vcenter", func(t *testing.T) {
		s := newSite(t, lab.VCenter)
		lease, info, err := s.startImport(path, types.OvfCreateImportSpecParams{EntityName: "shop"})
		require.NoError(t, err)
		for _, item := range info.Items {
			require.NoError(t, s.upload(item, bytes.NewReader(streamDisk(t, 512))))
		}
		require.NoError(t, lease.Complete(s.ctx))
		_, state := s.vApp("shop")
		assert.Contains(t, state().VAppConfig.EntityConfig, types.VAppEntityConfigInfo{
			Key: new(s.vm("vm-b2").Reference()), Tag: "vm-b2", StartOrder: 1, StartDelay: 22,
			WaitingForGuest: new(false),
			StartAction:     "powerOn", StopDelay: 62, StopAction: "suspend",
		})
	})
	t.Run("esxi", func(t *testing.T) {
		assert.NotEmpty(t, newSite(t, lab.ESXi).importSpec(path, types.OvfCreateImportSpecParams{}).Error)
	})
}
