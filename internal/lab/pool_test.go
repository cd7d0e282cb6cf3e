package lab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func (s *site) vm(name string) *object.VirtualMachine {
	return object.NewVirtualMachine(s.Admin(), s.find("VirtualMachine", name))
}

func (s *site) vmState(name string) mo.VirtualMachine {
	return held[mo.VirtualMachine](s, s.find("VirtualMachine", name))
}

func (s *site) cloneGolden(name string, folder *object.Folder) *object.VirtualMachine {
	spec := types.VirtualMachineCloneSpec{
		Location: types.VirtualMachineRelocateSpec{Pool: new(s.rootPool().Reference())},
	}
	return object.NewVirtualMachine(s.Admin(), s.made(s.vm("golden").Clone(s.ctx, folder, name, spec)))
}

func (s *site) moveInto(pool mo.Reference, moved ...types.ManagedObjectReference) error {
	_, err := methods.MoveIntoResourcePool(s.ctx, s.Admin(), &types.MoveIntoResourcePool{
		This: pool.Reference(), List: moved,
	})
	return err
}

func TestPoolsOnALoneHost(t *testing.T) {
	s := newSite(t, lab.ESXi)
	_, err := s.rootPool().Create(s.ctx, "outer", types.ResourceConfigSpec{})
	s.refused(&types.InvalidArgument{}, err)
	outer, err := s.rootPool().Create(s.ctx, "outer", types.DefaultResourceConfigSpec())
	require.NoError(t, err)
	inner, err := outer.Create(s.ctx, "a/b", types.DefaultResourceConfigSpec())
	require.NoError(t, err)
	_, err = outer.Create(s.ctx, "a%2fb", types.DefaultResourceConfigSpec())
	s.refused(&types.DuplicateName{}, err)

	memory := func(a types.ResourceAllocationInfo) *types.ResourceConfigSpec {
		return &types.ResourceConfigSpec{MemoryAllocation: a}
	}
	require.NoError(t, outer.UpdateConfig(s.ctx, "", memory(types.ResourceAllocationInfo{
		Reservation: new(int64(100)), ExpandableReservation: new(false),
	})))
	s.refused(&types.InsufficientMemoryResourcesFault{},
		inner.UpdateConfig(s.ctx, "", memory(types.ResourceAllocationInfo{Reservation: new(int64(101))})))
	require.NoError(t, outer.UpdateConfig(s.ctx, "", memory(types.ResourceAllocationInfo{
		Shares: &types.SharesInfo{Level: "high", Shares: 1},
	})))
	assert.Equal(t, types.ResourceAllocationInfo{
		Reservation: new(int64(100)), ExpandableReservation: new(false), Limit: new(int64(-1)),
		Shares: &types.SharesInfo{Level: "high", Shares: 327680},
	}, held[mo.ResourcePool](s, outer.Reference()).Summary.GetResourcePoolSummary().Config.MemoryAllocation)

	s.refused(&types.InvalidArgument{}, s.moveInto(inner, outer.Reference()))
	require.NoError(t, s.moveInto(inner, s.vm("golden").Reference()))
	require.NoError(t, s.outcome(inner.Destroy(s.ctx)))
	assert.Equal(t, outer.Reference(), *s.vmState("golden").ResourcePool)

	_, err = s.folder("vm").CreateFolder(s.ctx, "web")
	s.refused(&types.NotSupported{}, err)
	_, err = outer.CreateVApp(s.ctx, "app", types.DefaultResourceConfigSpec(), types.VAppConfigSpec{}, s.folder("vm"))
	s.refused(&types.NotSupported{}, err)
}

func TestPoolsNeedDRS(t *testing.T) {
	s := newSite(t, lab.VCenter)
	require.NoError(t, s.SetDRS("DC0_C0", false))
	_, err := s.rootPool().Create(s.ctx, "pool", types.DefaultResourceConfigSpec())
	s.refused(&types.NotSupported{}, err)
}

func TestDestroyingAFolderDeletesWhatIsInIt(t *testing.T) {
	s := newSite(t, lab.VCenter)
	outer, err := s.folder("vm").CreateFolder(s.ctx, "outer")
	require.NoError(t, err)
	inner, err := outer.CreateFolder(s.ctx, "50%")
	require.NoError(t, err)
	assert.Equal(t, inner.Reference(), s.find("Folder", "50%25"))
	web := s.cloneGolden("web", outer)
	require.NoError(t, s.outcome(inner.MoveInto(s.ctx, []types.ManagedObjectReference{
		web.Reference(), s.find("VirtualApp", "golden-app"),
	})))
	s.refused(&types.InvalidFolder{},
		s.outcome(inner.MoveInto(s.ctx, []types.ManagedObjectReference{outer.Reference()})))
	s.refused(&types.NotSupported{},
		s.outcome(s.folder("host").MoveInto(s.ctx, []types.ManagedObjectReference{inner.Reference()})))
	s.refused(&types.NotSupported{}, s.outcome(s.folder("vm").Destroy(s.ctx)))

	require.NoError(t, s.outcome(outer.Destroy(s.ctx)))
	assert.Empty(t, s.every("VirtualMachine", "golden-db"))
	assert.NoDirExists(t, s.File("[datastore1] web"))
}

func TestAutostartKeepsItsOrderWithoutGaps(t *testing.T) {
	s := newSite(t, lab.ESXi)
	host, golden := s.find("HostSystem", "localhost.localdomain"), s.vm("golden").Reference()
	other := s.made(s.folder("vm").CreateVM(s.ctx, types.VirtualMachineConfigSpec{
		Name: "other", Files: &types.VirtualMachineFileInfo{VmPathName: "[datastore1]"},
	}, s.rootPool(), nil))
	entry := func(vm types.ManagedObjectReference, order int32) types.AutoStartPowerInfo {
		return types.AutoStartPowerInfo{
			Key: vm, StartOrder: order, StartAction: "powerOn", StopAction: "systemDefault", WaitForHeartbeat: "no",
		}
	}
	send := func(e types.AutoStartPowerInfo) error {
		_, err := methods.ReconfigureAutostart(s.ctx, s.Admin(), &types.ReconfigureAutostart{
			This: *held[mo.HostSystem](s, host).ConfigManager.AutoStartManager,
			Spec: types.HostAutoStartManagerConfig{PowerInfo: []types.AutoStartPowerInfo{e}},
		})
		return err
	}
	s.refused(&types.InvalidArgument{}, send(entry(golden, 2)))
	require.NoError(t, send(entry(golden, 1)))
	require.NoError(t, send(entry(other, 1)))
	assert.Equal(t, []types.AutoStartPowerInfo{entry(other, 1), entry(golden, 2)},
		held[mo.HostSystem](s, host).Config.AutoStart.PowerInfo)
	require.NoError(t, s.outcome(s.vm("other").Destroy(s.ctx)))
	assert.Equal(t, []types.AutoStartPowerInfo{entry(golden, 1)},
		held[mo.HostSystem](s, host).Config.AutoStart.PowerInfo)
}

func TestStorageDRSAvoidsTheFullMember(t *testing.T) {
	s := newSite(t, lab.VCenter)
	manager, roomy := object.NewStorageResourceManager(s.Admin()), s.find("Datastore", lab.RoomyPodMember)
	spec := types.StoragePlacementSpec{
		Type: "clone", Vm: new(s.vm("golden").Reference()), Folder: new(s.folder("vm").Reference()), CloneName: "web",
		CloneSpec: &types.VirtualMachineCloneSpec{
			Location: types.VirtualMachineRelocateSpec{Pool: new(s.rootPool().Reference())},
		},
		PodSelectionSpec: types.StorageDrsPodSelectionSpec{StoragePod: new(s.find("StoragePod", "pod1"))},
	}
	offer, err := manager.RecommendDatastores(s.ctx, spec)
	require.NoError(t, err)
	require.Len(t, offer.Recommendations, 1)
	assert.Equal(t, roomy, offer.Recommendations[0].Action[0].(*types.StoragePlacementAction).Destination)
	key := []string{offer.Recommendations[0].Key}
	require.NoError(t, s.outcome(manager.ApplyStorageDrsRecommendation(s.ctx, key)))
	assert.Equal(t, []types.ManagedObjectReference{roomy}, s.vmState("web").Datastore)
	s.refused(&types.InvalidArgument{}, s.outcome(manager.ApplyStorageDrsRecommendation(s.ctx, key)))

	require.NoError(t, s.SetFreeSpace(lab.RoomyPodMember, 0))
	offer, err = manager.RecommendDatastores(s.ctx, spec)
	require.NoError(t, err)
	assert.Empty(t, offer.Recommendations)
	assert.IsType(t, &types.NoDiskSpace{}, offer.DrsFault.FaultsByVm[0].GetClusterDrsFaultsFaultsByVm().Fault[0].Fault)
	require.NoError(t, s.SetStorageDRS("pod1", false))
	_, err = manager.RecommendDatastores(s.ctx, spec)
	s.refused(&types.InvalidArgument{}, err)
}
