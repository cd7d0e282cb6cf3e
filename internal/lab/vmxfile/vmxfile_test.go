package vmxfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/vmxfile"
)

type home struct{}

func (home) ToAPI(name string) string  { return "[ds] vm/" + name }
func (home) ToFile(path string) string { return strings.TrimPrefix(path, "[ds] vm/") }

const minimal = "config.version = \"8\"\nvirtualHW.version = \"9\"\n"

const rich = minimal + `# a comment
DISPLAYNAME="a%2fb é"
annotation = "say |22hi|22|0A|7C" # another
guestOS = "windows9srv-64"
numvcpus = "4"
memsize = "2048"
cpuid.coresPerSocket = "2"
vcpu.hotadd = "true"
firmware = "efi"
uuid.bios = "56 4d 00 01 02 03 04 05-06 07 08 09 0a 0b 0c 0d"
sched.cpu.max = "500"
sched.cpu.shares = "high"
sched.mem.shares = "77"
bios.bootRetry.delay = "5"
bios.bootOrder = "ethernet2,HDD,cdrom"
bios.hddOrder = "nvme0:1"
floppy0.present = "FALSE"
scsi1.present = "TRUE"
scsi1.virtualDev = "pvscsi"
scsi1.sharedBus = "virtual"
scsi1:8.present = "TRUE"
scsi1:8.fileName = "a.vmdk"
scsi1:8.mode = "independent-persistent"
scsi2:0.present = "TRUE"
nvme0.present = "TRUE"
nvme0:1.present = "TRUE"
nvme0:1.fileName = "b.vmdk"
sata0.present = "TRUE"
sata0:0.present = "TRUE"
sata0:0.deviceType = "cdrom-image"
sata0:0.fileName = "c.iso"
sata0:0.startConnected = "FALSE"
ethernet2.present = "TRUE"
ethernet2.virtualDev = "vmxnet3"
ethernet2.networkName = "lab net"
ethernet2.addressType = "static"
ethernet2.address = "00:50:56:00:00:01"
guestinfo.role = "db"
`

func read(text string) (*vmxfile.Dictionary, *types.VirtualMachineConfigInfo, error) {
	d, err := vmxfile.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	config := &types.VirtualMachineConfigInfo{}
	return d, config, vmxfile.Read(d, home{}, config)
}

func written(config *types.VirtualMachineConfigInfo) *vmxfile.Dictionary {
	d := &vmxfile.Dictionary{}
	d.Update(vmxfile.Description{}, config, home{})
	return d
}

func TestRead(t *testing.T) {
	_, c, err := read(strings.ReplaceAll(rich, "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"a%2fb é", "say \"hi\"\n|", "windows9Server64Guest", "vmx-09", "efi", "564d0001-0203-0405-0607-08090a0b0c0d",
	},
		[]string{c.Name, c.Annotation, c.GuestId, c.Version, c.Firmware, c.Uuid})
	assert.Equal(t, []int32{4, 2, 2048}, []int32{c.Hardware.NumCPU, *c.Hardware.NumCoresPerSocket, c.Hardware.MemoryMB})
	assert.True(t, *c.CpuHotAddEnabled)
	assert.EqualValues(t, 500, *c.CpuAllocation.Limit)
	assert.Equal(t, types.SharesInfo{Level: "high", Shares: 8000}, *c.CpuAllocation.Shares)
	assert.Equal(t, types.SharesInfo{Level: "custom", Shares: 77}, *c.MemoryAllocation.Shares)
	assert.EqualValues(t, 5000, c.BootOptions.BootRetryDelay)
	assert.Equal(t, []types.BaseVirtualMachineBootOptionsBootableDevice{
		&types.VirtualMachineBootOptionsBootableEthernetDevice{DeviceKey: 4002},
		&types.VirtualMachineBootOptionsBootableDiskDevice{DeviceKey: 32001},
		&types.VirtualMachineBootOptionsBootableCdromDevice{},
	}, c.BootOptions.BootOrder)
	assert.Equal(t, []types.BaseOptionValue{&types.OptionValue{Key: "guestinfo.role", Value: "db"}}, c.ExtraConfig)

	devices := object.VirtualDeviceList(c.Hardware.Device)
	assert.Len(t, devices, 7, "scsi2:0 has no controller")
	assert.EqualValues(t, "virtualSharing", devices.FindByKey(1001).(*types.ParaVirtualSCSIController).SharedBus)
	disk := devices.FindByKey(2024).GetVirtualDevice().Backing.(*types.VirtualDiskFlatVer2BackingInfo)
	assert.Equal(t, []string{"[ds] vm/a.vmdk", "independent_persistent"}, []string{disk.FileName, disk.DiskMode})
	assert.False(t, devices.FindByKey(16000).(*types.VirtualCdrom).Connectable.StartConnected)
	nic := devices.FindByKey(4002).(*types.VirtualVmxnet3)
	assert.Equal(t, []string{"manual", "00:50:56:00:00:01"}, []string{nic.AddressType, nic.MacAddress})
}

func TestDefaults(t *testing.T) {
	_, c, err := read(minimal)
	require.NoError(t, err)
	assert.Equal(t, []int32{1, 32}, []int32{c.Hardware.NumCPU, c.Hardware.MemoryMB})
	require.Len(t, c.Hardware.Device, 1)
	assert.IsType(t, &types.VirtualFloppy{}, c.Hardware.Device[0])
}

func TestWriteThenReadGivesTheSameVM(t *testing.T) {
	_, first, err := read(rich)
	require.NoError(t, err)
	for _, id := range types.VirtualMachineGuestOsIdentifier("").Strings() {
		first.GuestId = id
		_, second, err := read(written(first).String())
		require.NoError(t, err)
		require.Equal(t, first, second)
	}
}

func TestGuestNames(t *testing.T) {
	for name, id := range map[string]string{
		"ubuntu-64": "ubuntu64Guest", "debian12-64": "debian12_64Guest", "rockylinux-64": "rockylinux_64Guest",
		"other":           "otherGuest",
		"other5xlinux-64": "other5xLinux64Guest", "other-64": "otherGuest64", "vmware-photon-64": "vmwarePhoton64Guest",
		"freeBSD13-64": "freebsd13_64Guest", "windows2019srvNext-64": "windows2019srvNext_64Guest",
		"vmkernel7": "vmkernel7Guest",
	} {
		assert.Equal(t, name, written(&types.VirtualMachineConfigInfo{GuestId: id}).Get("guestOS"))
	}
}

func TestUpdateTouchesOnlyWhatChanged(t *testing.T) {
	d, c, err := read(minimal + "MEMSIZE = \"64\"\nsched.cpu.min = \"0\"\nold = \"x\"\n")
	require.NoError(t, err)
	before := vmxfile.Describe(c, home{})
	c.Hardware.MemoryMB, c.ExtraConfig, c.Annotation = 128, nil, "a\n\"b\""
	d.Update(before, c, home{})
	assert.Equal(t, minimal+"MEMSIZE = \"128\"\nsched.cpu.min = \"0\"\nannotation = \"a|0A|22b|22\"\n", d.String())
}

func TestInvalidFiles(t *testing.T) {
	for line, complaint := range map[string]string{
		`memSize = 64`:             "line 3: syntax error",
		`annotation = "a"b"`:       "line 3: syntax error",
		`CONFIG.VERSION = "8"`:     "already defined",
		`numvcpus = "two"`:         "numvcpus",
		`firmware = "uefi"`:        "firmware",
		`mem.hotadd = "sometimes"`: "mem.hotadd",
	} {
		_, _, err := read(minimal + line)
		assert.ErrorContains(t, err, complaint)
	}
}
