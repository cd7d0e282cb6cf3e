package lab_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestCreateAndFindAVM(t *testing.T) {
	s := newSite(t, lab.VCenter)
	require.NoError(t, os.Mkdir(s.File("[datastore1] web[1]"), 0o750))
	spec := configSpec{Name: "web[1]", Files: &types.VirtualMachineFileInfo{VmPathName: "[datastore1]"}}
	m := s.machineAt(s.made(s.folder("vm").CreateVM(s.ctx, spec, s.rootPool(), nil)))
	assert.Equal(t, "[datastore1] web[1]_1/web[1].vmx", m.state().Config.Files.VmPathName)
	assert.Len(t, m.hardware().SelectByType(&types.VirtualIDEController{}), 2)
	s.refused(&types.DuplicateName{}, s.outcome(s.folder("vm").CreateVM(s.ctx, spec, s.rootPool(), nil)))
	spec.Name, spec.Files.VmPathName = "other", "[nowhere]"
	s.refused(&types.InvalidDatastore{}, s.outcome(s.folder("vm").CreateVM(s.ctx, spec, s.rootPool(), nil)))

	require.NoError(t, s.outcome(m.Rename(s.ctx, "a/b")))
	index := object.NewSearchIndex(s.Admin())
	byPath, err := index.FindByInventoryPath(s.ctx, "/DC0/vm/a%2fb")
	require.NoError(t, err)
	byUUID, err := index.FindByUuid(s.ctx, nil, m.state().Config.InstanceUuid, true, new(true))
	require.NoError(t, err)
	assert.Equal(t, []any{m.Reference(), m.Reference()}, []any{byPath.Reference(), byUUID.Reference()})
	none, err := index.FindChild(s.ctx, s.folder("vm"), "a/b")
	require.NoError(t, err)
	assert.Nil(t, none)
}

func TestDestroyTakesAttachedDisksAndLeavesOtherFiles(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	m.set(changing(diskAt(1000, 1, "[nfs1] foreign.vmdk"), diskAt(1000, 2, "")))
	m.set(changing(removing(m.hardware().FindByKey(2002))))
	assert.Len(t, m.state().LayoutEx.Disk, 2)
	m.start()
	s.refused(&types.InvalidPowerState{}, s.outcome(m.Destroy(s.ctx)))
	require.NoError(t, s.outcome(m.PowerOff(s.ctx)))
	require.NoError(t, s.outcome(m.Destroy(s.ctx)))
	assert.Equal(t, []string{"web_1-flat.vmdk", "web_1.vmdk"}, s.filesIn("[datastore1] web"))
	assert.Empty(t, s.filesIn("[nfs1]"))
	assert.NotContains(t, held[mo.ResourcePool](s, s.rootPool().Reference()).Vm, m.Reference())
}

func TestTemplatesUpgradesAndRegistration(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.goldenMachine()
	assert.Nil(t, m.state().ResourcePool)
	s.refused(&types.NotSupported{}, m.try(configSpec{NumCPUs: 2}))
	s.refused(&types.NotSupported{}, s.outcome(m.PowerOn(s.ctx)))
	m.set(configSpec{Annotation: "note"})
	require.NoError(t, m.MarkAsVirtualMachine(s.ctx, *s.rootPool(), nil))
	s.refused(&types.AlreadyUpgraded{}, s.outcome(m.UpgradeVM(s.ctx, "vmx-17")))
	require.NoError(t, s.outcome(m.UpgradeVM(s.ctx, "vmx-20")))
	require.NoError(t, m.Unregister(s.ctx))
	m = s.machineAt(s.made(s.folder("vm").RegisterVM(s.ctx, "[datastore1] golden/golden.vmx", "", false, s.rootPool(),
		nil)))
	assert.Equal(t, "vmx-20", m.state().Config.Version)
	require.NoError(t, m.MarkAsTemplate(s.ctx))
	assert.Equal(t, "[datastore1] golden/golden.vmtx", m.state().Summary.Config.VmPathName)
}

func TestCustomValues(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	s.refused(&types.InvalidArgument{}, m.SetCustomValue(s.ctx, "owner", "ops"))
	field, err := object.NewCustomFieldsManager(s.Admin()).Add(s.ctx, "owner", "VirtualMachine", nil, nil)
	require.NoError(t, err)
	require.NoError(t, m.SetCustomValue(s.ctx, "owner", "ops"))
	assert.Equal(t, []types.CustomFieldDef{*field}, m.state().AvailableField)
	assert.Equal(t, "ops", m.state().CustomValue[0].(*types.CustomFieldStringValue).Value)
}

func TestEnvironmentBrowser(t *testing.T) {
	s := newSite(t, lab.ESXi)
	browser := object.NewEnvironmentBrowser(s.Admin(), s.goldenMachine().state().EnvironmentBrowser)
	versions, err := browser.QueryConfigOptionDescriptor(s.ctx)
	require.NoError(t, err)
	assert.Equal(t, "vmx-21", versions[len(versions)-1].Key)
	option, err := browser.QueryConfigOption(s.ctx, &types.EnvironmentBrowserConfigOptionQuerySpec{
		GuestId: []string{"windows9_64Guest"},
	})
	require.NoError(t, err)
	require.Len(t, option.GuestOSDescriptor, 1)
	assert.Equal(t, "windowsGuest", option.GuestOSDescriptor[0].Family)
}

func TestBusyAndOrphanedVMs(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	release, err := s.Busy("web")
	require.NoError(t, err)
	s.refused(&types.TaskInProgress{}, m.try(configSpec{NumCPUs: 2}))
	release()
	m.set(configSpec{NumCPUs: 2})
	require.NoError(t, s.Orphan("web"))
	assert.Nil(t, m.state().Config)
	assert.Equal(t, types.VirtualMachineConnectionStateOrphaned, m.state().Summary.Runtime.ConnectionState)
	s.refused(&types.InvalidState{}, s.outcome(m.PowerOn(s.ctx)))
	require.NoError(t, m.Unregister(s.ctx))
}
