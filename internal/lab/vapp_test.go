package lab_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func (s *site) vApp(name string) (*object.VirtualApp, func() mo.VirtualApp) {
	r := s.find("VirtualApp", name)
	return object.NewVirtualApp(s.Admin(), r), func() mo.VirtualApp { return held[mo.VirtualApp](s, r) }
}

func firstDevice[T any](vm mo.VirtualMachine) (none T) {
	for _, device := range vm.Config.Hardware.Device {
		if found, ok := device.(T); ok {
			return found
		}
	}
	return none
}

func TestVAppMembersHaveNoFolder(t *testing.T) {
	s := newSite(t, lab.VCenter)
	app, state := s.vApp("golden-app")
	assert.Contains(t, held[mo.Folder](s, s.folder("vm").Reference()).ChildEntity, app.Reference())
	assert.Equal(t, []types.ManagedObjectReference{s.find("Network", "VM Network")}, state().Network)

	_, err := app.CreateVApp(s.ctx, "inner", types.DefaultResourceConfigSpec(), types.VAppConfigSpec{}, s.folder("vm"))
	s.refused(&types.InvalidArgument{}, err)
	inner, err := app.CreateVApp(s.ctx, "inner", types.DefaultResourceConfigSpec(), types.VAppConfigSpec{}, nil)
	require.NoError(t, err)
	s.made(inner.CreateChildVM(s.ctx, types.VirtualMachineConfigSpec{
		Name: "child", Files: &types.VirtualMachineFileInfo{VmPathName: "[datastore1]"},
	}, nil))
	assert.Nil(t, s.vmState("child").Parent)
	assert.Equal(t, inner.Reference(), *s.vmState("child").ParentVApp)

	require.NoError(t, s.moveInto(s.rootPool(), s.vm("golden-db").Reference()))
	assert.Equal(t, s.folder("vm").Reference(), *s.vmState("golden-db").Parent)
	assert.Nil(t, s.vmState("golden-db").ParentVApp)
	require.NoError(t, s.moveInto(app, s.cloneGolden("late", s.folder("vm")).Reference()))
	var tags []string
	for _, member := range state().VAppConfig.EntityConfig {
		tags = append(tags, member.Tag)
	}
	assert.ElementsMatch(t, []string{"golden-web", "inner", "late"}, tags)

	require.NoError(t, s.outcome(app.Destroy(s.ctx)))
	assert.Empty(t, s.every("VirtualMachine", "child"))
	assert.Len(t, s.every("VirtualMachine", "golden-db"), 1)
}

func TestVAppStartsInOrder(t *testing.T) {
	s := newSite(t, lab.VCenter)
	app, state := s.vApp("golden-app")
	web := s.vm("golden-web").Reference()
	update := func(entries ...types.VAppEntityConfigInfo) error {
		return app.UpdateConfig(s.ctx, types.VAppConfigSpec{Annotation: "text", EntityConfig: entries})
	}
	s.refused(&types.InvalidIndexArgument{},
		update(types.VAppEntityConfigInfo{Key: &web}, types.VAppEntityConfigInfo{Key: &web}))
	assert.Empty(t, state().VAppConfig.Annotation)
	require.NoError(t, update(types.VAppEntityConfigInfo{Key: &web, StopAction: "suspend"}))
	s.sendVerbatim("UpdateVAppConfig", app.Reference(), fmt.Sprintf(
		`<spec><entityConfig><key type="VirtualMachine">%s</key><startOrder>0</startOrder>`+
			`<startDelay>0</startDelay></entityConfig><annotation/></spec>`, web.Value))
	assert.Empty(t, state().VAppConfig.Annotation)
	assert.Equal(t, types.VAppEntityConfigInfo{
		Key: &web, Tag: "golden-web", WaitingForGuest: new(false), StartAction: "powerOn", StopDelay: 120,
		StopAction: "suspend",
	}, state().VAppConfig.EntityConfig[1])

	s.refused(&types.InvalidPowerState{}, s.outcome(app.PowerOff(s.ctx, false)))
	require.NoError(t, s.outcome(app.PowerOn(s.ctx)))
	assert.True(t, s.vmState("golden-web").Runtime.BootTime.Before(*s.vmState("golden-db").Runtime.BootTime))
	assert.Equal(t, types.VirtualAppVAppStateStarted, state().Summary.(*types.VirtualAppSummary).VAppState)
	s.refused(&types.InvalidPowerState{}, s.outcome(app.PowerOn(s.ctx)))
	s.refused(&types.InvalidPowerState{}, s.outcome(app.Destroy(s.ctx)))
	system, _ := s.networkSystem(held[mo.HostSystem](s, *s.vmState("golden-db").Runtime.Host).Name)
	s.refused(&types.ResourceInUse{}, system.RemovePortGroup(s.ctx, "VM Network"))

	require.NoError(t, s.outcome(app.PowerOff(s.ctx, false)))
	assert.EqualValues(t, "suspended", s.vmState("golden-web").Runtime.PowerState)
	assert.EqualValues(t, "poweredOff", s.vmState("golden-db").Runtime.PowerState)
	require.NoError(t, system.RemovePortGroup(s.ctx, "VM Network"))
}

func TestCloningAVApp(t *testing.T) {
	s := newSite(t, lab.VCenter)
	source, _ := s.vApp("golden-app")
	group, err := s.AddDistributedNetwork("DVS0", "app")
	require.NoError(t, err)
	spec := types.VAppCloneSpec{
		Location: s.find("Datastore", "Fast SSD 1"), VmFolder: new(s.folder("vm").Reference()), Provisioning: "thick",
		NetworkMapping: []types.VAppCloneSpecNetworkMappingPair{
			{Source: s.find("Network", "VM Network"), Destination: group},
		},
		Property: []types.KeyValue{{Key: "nothing"}},
	}
	cloneAs := func(name string) error { return s.outcome(source.Clone(s.ctx, name, s.rootPool().Reference(), spec)) }
	s.refused(&types.InvalidArgument{}, cloneAs("shop"))
	assert.Len(t, s.every("VirtualMachine", "golden-db"), 1)
	spec.Property = []types.KeyValue{{Key: "tier", Value: "production"}}
	require.NoError(t, cloneAs("shop"))
	s.refused(&types.DuplicateName{}, cloneAs("shop"))

	_, state := s.vApp("shop")
	shop := state()
	assert.Equal(t, "production", shop.VAppConfig.Property[0].Value)
	assert.Equal(t, []types.ManagedObjectReference{spec.Location}, shop.Datastore)
	assert.ElementsMatch(t, shop.Vm, held[mo.DistributedVirtualPortgroup](s, group).Vm)
	db := held[mo.VirtualMachine](s, *shop.VAppConfig.EntityConfig[0].Key)
	assert.Equal(t, "golden-db", db.Name)
	assert.NotEqual(t, new(true),
		firstDevice[*types.VirtualDisk](db).Backing.(*types.VirtualDiskFlatVer2BackingInfo).EagerlyScrub)
	s.refused(&types.ResourceInUse{}, s.outcome(object.NewCommon(s.Admin(), group).Destroy(s.ctx)))

	require.NoError(t, s.outcome(source.PowerOn(s.ctx)))
	s.refused(&types.InvalidPowerState{}, cloneAs("running"))
	require.NoError(t, s.outcome(source.PowerOff(s.ctx, true)))
	require.NoError(t, s.SetDRS("DC0_C0", false))
	s.refused(&types.InvalidArgument{}, cloneAs("hostless"))
}
