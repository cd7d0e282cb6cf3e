package lab_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestCloneInheritsAndAppliesItsConfig(t *testing.T) {
	s := newSite(t, lab.VCenter)
	source := s.newMachine("source")
	source.set(configSpec{
		Firmware: "efi", CpuHotAddEnabled: new(true), ExtraConfig: []types.BaseOptionValue{
			&types.OptionValue{Key: "a.b", Value: "c"},
		},
	})
	source.set(changing(adding(&types.VirtualTPM{})))
	s.writeExtent("[datastore1] source/source-flat.vmdk", "payload")

	made := s.machineAt(s.made(source.cloneAs("a/b 50%25", types.VirtualMachineCloneSpec{
		TpmProvisionPolicy: "replace", Config: &configSpec{
			NumCPUs: 4, NumCoresPerSocket: new(int32(2)), Annotation: "note",
		},
	})))
	config := made.state().Config
	assert.Equal(t, []any{"a%2fb 50%25", "efi", true, "note", int32(4), int32(2)},
		[]any{
			config.Name, config.Firmware, *config.CpuHotAddEnabled, config.Annotation, config.Hardware.NumCPU,
			*config.Hardware.NumCoresPerSocket,
		})
	assert.Equal(t, "c", made.extra("a.b"))
	assert.NotEqual(t, source.state().Config.Uuid, config.Uuid)
	assert.NotEqual(t, source.nic(4000).MacAddress, made.nic(4000).MacAddress)
	assert.NotEqual(t, source.hardware().FindByKey(11000), made.hardware().FindByKey(11000))
	_, backing := made.disk(2000)
	assert.True(t, *backing.EagerlyScrub)
	assert.Equal(t, "payload", s.readExtent(strings.Replace(backing.FileName, ".vmdk", "-flat.vmdk", 1)))
}

func TestCloneLocatorsAndFormats(t *testing.T) {
	s := newSite(t, lab.VCenter)
	cloneTo := func(name, datastore string, backing *diskBacking) *diskBacking {
		locator := types.VirtualMachineRelocateSpecDiskLocator{
			DiskId: 2000, Datastore: s.find("Datastore", datastore), DiskBackingInfo: backing,
		}
		spec := types.VirtualMachineCloneSpec{
			Location: types.VirtualMachineRelocateSpec{Disk: []types.VirtualMachineRelocateSpecDiskLocator{locator}},
		}
		_, got := s.machineAt(s.made(s.goldenMachine().cloneAs(name, spec))).disk(2000)
		return got
	}
	lazy := cloneTo("lazy", "Fast SSD 1", &diskBacking{})
	assert.Equal(t, "[Fast SSD 1] lazy/lazy.vmdk", lazy.FileName)
	assert.False(t, *lazy.ThinProvisioned)
	assert.Nil(t, lazy.EagerlyScrub)
	assert.True(t, *cloneTo("nfs", "nfs1", &diskBacking{EagerlyScrub: new(true)}).ThinProvisioned)
	s.ThinClones(true)
	assert.True(t, *cloneTo("unlucky", "datastore1", &diskBacking{EagerlyScrub: new(true)}).ThinProvisioned)
}

func TestRefusedCloneLeavesNothing(t *testing.T) {
	s := newSite(t, lab.VCenter)
	golden := s.goldenMachine()
	s.refused(&types.InvalidArgument{},
		s.outcome(golden.Clone(s.ctx, s.folder("vm"), "x", types.VirtualMachineCloneSpec{})))
	s.refused(&types.DuplicateName{}, s.outcome(golden.cloneAs("golden", types.VirtualMachineCloneSpec{})))
	s.refused(&types.InvalidName{}, s.outcome(golden.cloneAs(strings.Repeat("x", 80), types.VirtualMachineCloneSpec{})))
	s.refused(&types.InvalidDeviceSpec{}, s.outcome(golden.cloneAs("x", types.VirtualMachineCloneSpec{
		Config: new(changing(diskAt(1000, 7, ""))),
	})))
	linked := types.VirtualMachineCloneSpec{
		Location: types.VirtualMachineRelocateSpec{DiskMoveType: "createNewChildDiskBacking"},
	}
	s.refused(&types.InvalidArgument{}, s.outcome(golden.cloneAs("x", linked)))
	require.NoError(t, s.SetFreeSpace("datastore1", 1<<30))
	s.refused(&types.NoDiskSpace{}, s.outcome(golden.cloneAs("x", types.VirtualMachineCloneSpec{})))
	assert.Empty(t, s.every("VirtualMachine", "x"))
	assert.NoDirExists(t, s.File("[datastore1] x"))
}

func TestLinkedCloneSharesItsParent(t *testing.T) {
	s := newSite(t, lab.VCenter)
	source := s.newMachine("source")
	linked := s.machineAt(s.made(source.cloneAs("linked", types.VirtualMachineCloneSpec{
		Snapshot: new(s.made(source.CreateSnapshot(s.ctx, "base", "", false, false))),
		Location: types.VirtualMachineRelocateSpec{DiskMoveType: "createNewChildDiskBacking"},
	})))
	_, backing := linked.disk(2000)
	assert.Equal(t, "[datastore1] source/source.vmdk", backing.Parent.FileName)
	require.NoError(t, s.outcome(linked.Destroy(s.ctx)))
	assert.NoDirExists(t, s.File("[datastore1] linked"))
	source.start()
}

func TestLoneHostHasNoClonesOrTemplates(t *testing.T) {
	s := newSite(t, lab.ESXi)
	golden := s.goldenMachine()
	s.refused(&types.NotSupported{}, s.outcome(golden.cloneAs("x", types.VirtualMachineCloneSpec{})))
	s.refused(&types.NotSupported{}, golden.MarkAsTemplate(s.ctx))
	s.refused(&types.NotSupported{}, s.outcome(golden.Customize(s.ctx, types.CustomizationSpec{})))
	golden.set(changing(adding(nicOn("VM Network"))))
	assert.Empty(t, golden.nic(4001).MacAddress)
	golden.start()
	assert.Equal(t, "generated", golden.nic(4001).AddressType)
	assert.Contains(t, golden.nic(4001).MacAddress, "00:0c:29:")
}

func TestRelocationConvertsAndKeepsData(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	s.writeExtent("[datastore1] web/web-flat.vmdk", "payload")
	m.start()
	target, host := s.find("Datastore", "Fast SSD 1"), s.find("HostSystem", "DC0_C0_H0")
	require.NoError(t, s.outcome(m.Relocate(s.ctx, types.VirtualMachineRelocateSpec{Datastore: &target, Host: &host,
		Disk: []types.VirtualMachineRelocateSpecDiskLocator{
			{DiskId: 2000, Datastore: target, DiskBackingInfo: &diskBacking{ThinProvisioned: new(true)}},
		},
	}, "")))
	_, backing := m.disk(2000)
	assert.True(t, *backing.ThinProvisioned)
	assert.Equal(t, "payload", s.readExtent("[Fast SSD 1] web/web-flat.vmdk"))
	assert.Equal(t, []types.ManagedObjectReference{target}, m.state().Datastore)
	assert.Equal(t, host, *m.state().Runtime.Host)
	assert.NoDirExists(t, s.File("[datastore1] web"))
}
