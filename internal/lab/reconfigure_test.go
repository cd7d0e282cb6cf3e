package lab_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestReconfigurationIsAllOrNothing(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	before, files := m.state().Config, s.filesIn("[datastore1] web")
	disk, _ := m.disk(2000)
	disk.CapacityInKB *= 2
	spec := changing(editing(disk), diskAt(1000, 1, ""))
	spec.MemoryMB = 511
	s.refused(&types.InvalidArgument{}, m.try(spec))
	assert.Equal(t, before, m.state().Config)
	assert.Equal(t, files, s.filesIn("[datastore1] web"))
	m.start()
	assert.Equal(t, before.Hardware.Device[0], m.hardware()[0])
	disk, backing := m.disk(2000)
	assert.Equal(t, int64(8<<20), disk.CapacityInKB)
	assert.True(t, *backing.EagerlyScrub)
	s.refused(&types.ConcurrentAccess{}, m.try(configSpec{ChangeVersion: before.ChangeVersion, Annotation: "x"}))
	m.set(configSpec{ChangeVersion: m.state().Config.ChangeVersion, Annotation: "x"})
}

func TestWhatARunningVMTakes(t *testing.T) {
	s := newSite(t, lab.VCenter)
	cold, hot := s.newMachine("cold"), s.newMachine("hot")
	hot.set(configSpec{CpuHotAddEnabled: new(true), MemoryHotAddEnabled: new(true)})
	cold.start()
	hot.start()
	s.refused(&types.CpuHotPlugNotSupported{}, cold.try(configSpec{NumCPUs: 2}))
	s.refused(&types.MemoryHotPlugNotSupported{}, cold.try(configSpec{MemoryMB: 2048}))
	for _, spec := range []configSpec{
		{CpuHotAddEnabled: new(true)}, {Firmware: "efi"}, {GuestId: "otherGuest"}, {NestedHVEnabled: new(true)},
	} {
		s.refused(&types.InvalidPowerState{}, cold.try(spec))
	}
	s.refused(&types.InvalidPowerState{}, s.outcome(cold.UpgradeVM(s.ctx, "vmx-21")))
	s.refused(&types.DeviceHotPlugNotSupported{}, cold.try(changing(diskAt(200, 0, ""))))
	hot.set(configSpec{NumCPUs: 4, MemoryMB: 2048})
	assert.Equal(t, int32(2048), hot.state().Summary.Config.MemorySizeMB)
	s.refused(&types.CpuHotPlugNotSupported{}, hot.try(configSpec{NumCPUs: 2}))
	for _, memory := range []int64{1024, 2052, 4096} {
		s.refused(&types.MemoryHotPlugNotSupported{}, hot.try(configSpec{MemoryMB: memory}))
	}
}

func TestEmptyElementsClearSettings(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	disk := &types.VirtualMachineBootOptionsBootableDiskDevice{DeviceKey: 2000}
	m.set(configSpec{Annotation: "note", BootOptions: &types.VirtualMachineBootOptions{
		BootDelay: 5, BootOrder: []types.BaseVirtualMachineBootOptionsBootableDevice{disk},
	}})
	m.set(configSpec{NumCPUs: 2, BootOptions: &types.VirtualMachineBootOptions{}})
	config := m.state().Config
	assert.Equal(t, []any{"note", int64(5), 1}, []any{
		config.Annotation, config.BootOptions.BootDelay, len(config.BootOptions.BootOrder),
	})
	s.sendVerbatim("ReconfigVM_Task", m.Reference(),
		"<spec><annotation/><bootOptions><bootDelay>0</bootDelay><bootOrder/></bootOptions></spec>")
	config = m.state().Config
	assert.Equal(t, []any{"", int64(0), 0}, []any{
		config.Annotation, config.BootOptions.BootDelay, len(config.BootOptions.BootOrder),
	})
}

func TestExtraConfigIgnoresCaseAndShadowedKeys(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	for _, pair := range [][2]string{
		{"guestinfo.Role", "a"}, {"GUESTINFO.ROLE", "b"}, {"numvcpus", "8"}, {"absent", ""}, {"gone", "x"},
		{"gone", ""},
	} {
		m.set(configSpec{ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: pair[0], Value: pair[1]}}})
	}
	assert.Equal(t, []types.BaseOptionValue{&types.OptionValue{Key: "guestinfo.Role", Value: "b"}},
		m.state().Config.ExtraConfig)
}

func TestOVFPropertiesGoByKey(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	send := func(operation types.ArrayUpdateOperation, info types.VAppPropertyInfo) error {
		property := types.VAppPropertySpec{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: operation}, Info: &info}
		return m.try(configSpec{VAppConfig: &types.VmConfigSpec{Property: []types.VAppPropertySpec{property}}})
	}
	require.NoError(t, send("add", types.VAppPropertyInfo{Key: 1, Id: "role", Value: "a"}))
	s.refused(&types.InvalidArgument{}, send("add", types.VAppPropertyInfo{Key: 1}))
	s.refused(&types.InvalidArgument{}, send("edit", types.VAppPropertyInfo{Key: 2}))
	require.NoError(t, send("edit", types.VAppPropertyInfo{Key: 1, Value: "b"}))
	assert.Equal(t, []types.VAppPropertyInfo{{Key: 1, Id: "role", Value: "b"}},
		m.state().Config.VAppConfig.GetVmConfigInfo().Property)
}

func TestDiskEdits(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	s.writeExtent("[datastore1] web/web-flat.vmdk", "payload")
	resized := func(kb, bytes int64) configSpec {
		disk, backing := m.disk(2000)
		disk.CapacityInKB, disk.CapacityInBytes, backing.ThinProvisioned = kb, bytes, new(true)
		return changing(editing(disk))
	}
	s.refused(&types.InvalidDeviceOperation{}, m.try(resized(0, 9<<30)))
	s.refused(&types.InvalidDeviceOperation{}, m.try(resized(1<<20, 1<<30)))
	m.set(resized(9<<20, 9<<30))
	disk, backing := m.disk(2000)
	assert.Equal(t, int64(9<<30), disk.CapacityInBytes)
	assert.False(t, *backing.ThinProvisioned)
	assert.Nil(t, backing.EagerlyScrub, "growing loses eager zeroing")
	assert.Equal(t, "payload", s.readExtent("[datastore1] web/web-flat.vmdk"))

	s.violations = 1
	require.Error(t, m.EditDevice(s.ctx, disk), "govmomi asks to replace the file")
	s.made(m.CreateSnapshot(s.ctx, "s", "", false, false))
	s.refused(&types.InvalidDeviceOperation{}, m.try(resized(10<<20, 10<<30)))
}

func TestDevicesGetRealKeys(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	sata := &types.VirtualAHCIController{}
	sata.Key, sata.BusNumber = -1, 1
	volume := path.Base(s.File("[Fast SSD 1]"))
	m.set(changing(adding(sata), diskAt(-1, 2, "["+volume+"]"), diskAt(201, 1, "")))
	disk, backing := m.disk(16032)
	assert.Equal(t, int32(15001), disk.ControllerKey)
	assert.Equal(t, "[Fast SSD 1] web/web.vmdk", backing.FileName)
	_, backing = m.disk(3003)
	assert.Equal(t, "[datastore1] web/web_1.vmdk", backing.FileName)
	for _, bad := range []*deviceSpec{
		diskAt(1000, 0, ""), diskAt(1000, 7, ""), diskAt(1000, 99, ""), diskAt(1001, 0, ""), adding(sata),
		adding(nicOn("none")),
	} {
		assert.ErrorContains(t, m.try(changing(bad)), "Invalid configuration for device '0'")
	}
	s.refused(&types.InvalidDeviceOperation{}, m.try(changing(removing(m.hardware().FindByKey(15001)))))

	for range 9 {
		m.set(changing(adding(nicOn("VM Network"))))
	}
	s.refused(&types.TooManyDevices{}, m.try(changing(adding(nicOn("VM Network")))))
	m.set(changing(removing(m.hardware().FindByKey(4003)), adding(nicOn("VM Network"))))
	assert.Nil(t, m.nic(4003).SlotInfo)
	m.start()
	nic := m.nic(4003)
	assert.Equal(t, []any{
		int32(10), "Network adapter 4", "assigned", &types.VirtualDevicePciBusSlotInfo{PciSlotNumber: 1184},
	},
		[]any{*nic.UnitNumber, nic.DeviceInfo.GetDescription().Label, nic.AddressType, nic.SlotInfo})

	inOrder := m.hardware()
	s.ShuffleDevices(true)
	assert.NotEqual(t, inOrder, m.hardware())
	assert.ElementsMatch(t, inOrder, m.hardware())
}

func TestNICKeepsItsPortOnlyIfItIsSent(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	group, err := s.AddDistributedNetwork("DVS0", "app")
	require.NoError(t, err)
	fresh, err := object.NewDistributedVirtualPortgroup(s.Admin(), group).EthernetCardBackingInfo(s.ctx)
	require.NoError(t, err)
	portAfter := func(backing types.BaseVirtualDeviceBackingInfo) string {
		nic := m.hardware().FindByKey(4000)
		nic.GetVirtualDevice().Backing = backing
		m.set(changing(editing(nic)))
		return m.nic(4000).Backing.(*types.VirtualEthernetCardDistributedVirtualPortBackingInfo).Port.PortKey
	}
	first := portAfter(fresh)
	assert.Equal(t, first, portAfter(m.nic(4000).Backing))
	assert.NotEqual(t, first, portAfter(fresh))
	assert.Equal(t, []types.ManagedObjectReference{m.Reference()}, held[mo.DistributedVirtualPortgroup](s, group).Vm)
	s.refused(&types.InvalidDeviceBacking{}, m.try(changing(adding(nicOn("app")))))
}
