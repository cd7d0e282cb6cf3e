package lab

import (
	"cmp"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// The members of the datastore cluster pod1. The full one is listed first, and has 512 MiB left.
const (
	FullPodMember  = "pod1-ds1"
	RoomyPodMember = "pod1-ds2"
)

// recommendation is an operation that Storage DRS has offered to run.
type recommendation struct {
	spec        *types.StoragePlacementSpec
	destination *datastore
}

type recommendations struct{ open map[string]recommendation }

func init() {
	fixture(20, addPod, VCenter)
	onRead(recommendDatastores)
	onWrite(applyRecommendations)
	onRead(func(c *call, _ *mo.StorageResourceManager, req *types.CancelStorageDrsRecommendation) (any, fault) {
		for _, key := range req.Key {
			delete(state[recommendations](c.Lab).open, key)
		}
		return nil, nil
	})
	computed("summary", func(c *call, pod *mo.StoragePod) any {
		summary := types.StoragePodSummary{Name: pod.Name}
		for _, r := range pod.ChildEntity {
			member := get[*datastore](c.Lab, r).Summary
			summary.Capacity, summary.FreeSpace = summary.Capacity+member.Capacity, summary.FreeSpace+member.FreeSpace
		}
		return summary
	})
}

func addPod(l *Lab) error {
	state[recommendations](l).open = map[string]recommendation{}
	pod := &mo.StoragePod{PodStorageDrsEntry: &types.PodStorageDrsEntry{StorageDrsConfig: types.StorageDrsConfigInfo{
		PodConfig: types.StorageDrsPodConfigInfo{Enabled: true, DefaultVmBehavior: "automated", DefaultIntraVmAffinity: new(true)},
	}}}
	pod.ChildType = []string{"Datastore"}
	l.addEntity(pod, l.newRef("StoragePod", "group-p"), "pod1", &l.dc.DatastoreFolder)
	for _, name := range []string{FullPodMember, RoomyPodMember} {
		ds, err := l.addDatastore(name, "VMFS", l.hosts)
		if err != nil {
			return err
		}
		l.setParent(ds, &pod.Self)
		if name == FullPodMember {
			ds.Summary.FreeSpace, ds.Info.GetDatastoreInfo().FreeSpace = 512<<20, 512<<20
		}
	}
	return nil
}

// SetStorageDRS turns Storage DRS on or off. While it is off, RecommendDatastores fails.
func (l *Lab) SetStorageDRS(podName string, enabled bool) error {
	defer l.lock()()
	pod, err := entityNamed[*mo.StoragePod](l, podName)
	if err == nil {
		pod.PodStorageDrsEntry.StorageDrsConfig.PodConfig.Enabled = enabled
	}
	return err
}

// recommendDatastores offers each member that has room for the disks at full size, emptiest first.
func recommendDatastores(c *call, _ *mo.StorageResourceManager, req *types.RecommendDatastores) (any, fault) {
	spec := clone(&req.StorageSpec)
	pod, f := c.selectedPod(spec.PodSelectionSpec)
	if f != nil {
		return nil, f
	}
	disks, f := c.disksToPlace(spec)
	if f != nil {
		return nil, f
	}
	needed := int64(1)
	for _, disk := range disks {
		needed += max(disk.CapacityInBytes, disk.CapacityInKB<<10)
	}
	var members []*datastore
	for _, r := range pod.ChildEntity {
		if ds := get[*datastore](c.Lab, r); ds.Summary.FreeSpace >= needed {
			members = append(members, ds)
		}
	}
	slices.SortStableFunc(members, func(a, b *datastore) int { return cmp.Compare(b.Summary.FreeSpace, a.Summary.FreeSpace) })
	var result types.StoragePlacementResult
	for _, ds := range members {
		key := c.newRef("", "").Value
		state[recommendations](c.Lab).open[key] = recommendation{spec, ds}
		result.Recommendations = append(result.Recommendations, types.ClusterRecommendation{
			Key: key, Type: "V1", Time: time.Now(), Rating: 5, Target: &pod.Self,
			Reason: "storagePlacement", ReasonText: "Satisfy storage initial placement requests",
			Action: []types.BaseClusterAction{&types.StoragePlacementAction{
				ClusterAction: types.ClusterAction{Type: "StoragePlacementV1", Target: &ds.Self},
				Vm:            spec.Vm, Destination: ds.Self,
				RelocateSpec: types.VirtualMachineRelocateSpec{Datastore: &ds.Self, Disk: podLocators(spec, ds)},
			}},
		})
	}
	if len(members) == 0 {
		full := &types.NoDiskSpace{Datastore: pod.Name}
		result.DrsFault = &types.ClusterDrsFaults{Reason: "storagePlacement", FaultsByVm: []types.BaseClusterDrsFaultsFaultsByVm{
			&types.ClusterDrsFaultsFaultsByVm{Vm: spec.Vm, Fault: []types.LocalizedMethodFault{{Fault: full, LocalizedMessage: faultText(full)}}},
		}}
	}
	return result, nil
}

func (l *Lab) selectedPod(selection types.StorageDrsPodSelectionSpec) (*mo.StoragePod, fault) {
	selected := selection.StoragePod
	if selected == nil && len(selection.InitialVmConfig) > 0 {
		selected = &selection.InitialVmConfig[0].StoragePod
	}
	pod, ok := lookup[*mo.StoragePod](l, *cmp.Or(selected, &ref{}))
	if !ok {
		return nil, invalidArgument("storageSpec.podSelectionSpec")
	}
	if !pod.PodStorageDrsEntry.StorageDrsConfig.PodConfig.Enabled {
		return nil, because(invalidArgument("storageSpec.podSelectionSpec"), "Storage DRS is turned off on %s.", pod.Name)
	}
	return pod, nil
}

// disksToPlace checks that a request has what its type needs.
func (l *Lab) disksToPlace(spec *types.StoragePlacementSpec) (disks []*types.VirtualDisk, _ fault) {
	source := get[*vm](l, *cmp.Or(spec.Vm, &ref{}))
	complete := map[string]bool{
		"create":      spec.ConfigSpec != nil && spec.ResourcePool != nil && spec.Folder != nil,
		"clone":       source != nil && spec.CloneSpec != nil && spec.CloneName != "" && spec.Folder != nil,
		"reconfigure": source != nil && len(disksCreatedBy(spec.ConfigSpec)) > 0,
		"relocate":    source != nil && spec.RelocateSpec != nil,
	}
	if !complete[spec.Type] {
		return nil, because(invalidArgument("storageSpec"), "The request lacks a field or a new disk that the type '%s' needs.", spec.Type)
	}
	if spec.Type == "create" || spec.Type == "reconfigure" {
		disks = disksCreatedBy(spec.ConfigSpec)
	} else {
		disks = devicesOf[*types.VirtualDisk](source.devices())
	}
	for _, locator := range podLocators(spec, &datastore{}) {
		if !slices.ContainsFunc(disks, func(d *types.VirtualDisk) bool { return d.Key == locator.DiskId }) {
			return nil, invalidArgument("storageSpec.podSelectionSpec.initialVmConfig.disk.diskId")
		}
	}
	return disks, nil
}

func disksCreatedBy(spec *types.VirtualMachineConfigSpec) (disks []*types.VirtualDisk) {
	for _, change := range cmp.Or(spec, &types.VirtualMachineConfigSpec{}).DeviceChange {
		s := change.GetVirtualDeviceConfigSpec()
		if disk, ok := s.Device.(*types.VirtualDisk); ok && s.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate {
			disks = append(disks, disk)
		}
	}
	return disks
}

func podLocators(spec *types.StoragePlacementSpec, ds *datastore) (locators []types.VirtualMachineRelocateSpecDiskLocator) {
	for _, config := range spec.PodSelectionSpec.InitialVmConfig {
		for _, disk := range config.Disk {
			locators = append(locators, types.VirtualMachineRelocateSpecDiskLocator{
				DiskId: disk.DiskId, Datastore: ds.Self, DiskMoveType: disk.DiskMoveType, DiskBackingInfo: disk.DiskBackingInfo,
			})
		}
	}
	return locators
}

// applyRecommendations spends a key, and with it the other offers for the same request.
func applyRecommendations(c *call, _ *mo.StorageResourceManager, req *types.ApplyStorageDrsRecommendation_Task) (any, fault) {
	open := state[recommendations](c.Lab).open
	var result types.ApplyStorageRecommendationResult
	for _, key := range req.Key {
		chosen, ok := open[key]
		if !ok {
			return nil, invalidArgument("key")
		}
		for other, offer := range open {
			if offer.spec == chosen.spec {
				delete(open, other)
			}
		}
		made, f := c.do(chosen.request())
		if f != nil {
			return nil, f
		}
		if r, ok := made.(ref); ok {
			result.Vm = &r
		}
	}
	return result, nil
}

// request is the ordinary call that carries out a recommendation.
func (r recommendation) request() any {
	spec, ds := r.spec, r.destination
	place := func(location *types.VirtualMachineRelocateSpec) {
		location.Disk = append(podLocators(spec, ds), location.Disk...)
		if spec.PodSelectionSpec.StoragePod != nil {
			location.Datastore = cmp.Or(location.Datastore, &ds.Self)
		}
	}
	for _, disk := range disksCreatedBy(spec.ConfigSpec) {
		if backing, ok := disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo); ok && backing.FileName == "" {
			backing.FileName, backing.Datastore = file{ds: ds}.String(), &ds.Self
		}
	}
	switch spec.Type {
	case "create":
		spec.ConfigSpec.Files = &types.VirtualMachineFileInfo{VmPathName: file{ds: ds}.String()}
		return &types.CreateVM_Task{This: *spec.Folder, Config: *spec.ConfigSpec, Pool: *spec.ResourcePool, Host: spec.Host}
	case "clone":
		place(&spec.CloneSpec.Location)
		return &types.CloneVM_Task{This: *spec.Vm, Folder: *spec.Folder, Name: spec.CloneName, Spec: *spec.CloneSpec}
	case "relocate":
		place(spec.RelocateSpec)
		return &types.RelocateVM_Task{This: *spec.Vm, Spec: *spec.RelocateSpec}
	}
	return &types.ReconfigVM_Task{This: *spec.Vm, Spec: *spec.ConfigSpec}
}
