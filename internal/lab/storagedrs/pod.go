// Package storagedrs recommends a member of a datastore cluster, and carries the recommendation out.
package storagedrs

import (
	"cmp"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

// recommendation is an operation that Storage DRS has offered to run.
type recommendation struct {
	spec        *types.StoragePlacementSpec
	destination *storage.Datastore
}

type recommendations struct{ open map[string]recommendation }

// Install adds the rules of this package to a lab.
func Install(l *kernel.Lab) {
	kernel.State[recommendations](l).open = map[string]recommendation{}
	kernel.OnRead(l, recommendDatastores)
	kernel.OnWrite(l, applyRecommendations)
	kernel.OnRead(l, func(
		c *kernel.Call, _ *mo.StorageResourceManager, req *types.CancelStorageDrsRecommendation,
	) (any, vim.Fault) {
		for _, key := range req.Key {
			delete(kernel.State[recommendations](c.Lab).open, key)
		}
		return nil, nil
	})
	kernel.Computed(l, "summary", func(c *kernel.Call, pod *mo.StoragePod) any {
		summary := types.StoragePodSummary{Name: pod.Name}
		for _, r := range pod.ChildEntity {
			member := kernel.Get[*storage.Datastore](c.Lab, r).Summary
			summary.Capacity, summary.FreeSpace = summary.Capacity+member.Capacity, summary.FreeSpace+member.FreeSpace
		}
		return summary
	})
}

// SetStorageDRS turns Storage DRS on or off. While it is off, RecommendDatastores fails.
func SetStorageDRS(l *kernel.Lab, podName string, enabled bool) error {
	defer l.Lock()()
	pod, err := kernel.EntityNamed[*mo.StoragePod](l, podName)
	if err == nil {
		pod.PodStorageDrsEntry.StorageDrsConfig.PodConfig.Enabled = enabled
	}
	return err
}

// recommendDatastores offers each member that has room for the disks at full size, emptiest first.
func recommendDatastores(
	c *kernel.Call, _ *mo.StorageResourceManager, req *types.RecommendDatastores,
) (any, vim.Fault) {
	spec := vim.Clone(&req.StorageSpec)
	pod, f := selectedPod(c.Lab, spec.PodSelectionSpec)
	if f != nil {
		return nil, f
	}
	disks, f := disksToPlace(c.Lab, spec)
	if f != nil {
		return nil, f
	}
	needed := int64(1)
	for _, disk := range disks {
		needed += max(disk.CapacityInBytes, disk.CapacityInKB<<10)
	}
	var members []*storage.Datastore
	for _, r := range pod.ChildEntity {
		if ds := kernel.Get[*storage.Datastore](c.Lab, r); ds.Summary.FreeSpace >= needed {
			members = append(members, ds)
		}
	}
	slices.SortStableFunc(members, func(a, b *storage.Datastore) int {
		return cmp.Compare(b.Summary.FreeSpace, a.Summary.FreeSpace)
	})
	var result types.StoragePlacementResult
	for _, ds := range members {
		key := c.NewRef("", "").Value
		kernel.State[recommendations](c.Lab).open[key] = recommendation{spec, ds}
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
		result.DrsFault = &types.ClusterDrsFaults{Reason: "storagePlacement",
			FaultsByVm: []types.BaseClusterDrsFaultsFaultsByVm{
				&types.ClusterDrsFaultsFaultsByVm{
					Vm: spec.Vm, Fault: []types.LocalizedMethodFault{
						{Fault: full, LocalizedMessage: vim.FaultText(full)},
					},
				},
			}}
	}
	return result, nil
}

func selectedPod(l *kernel.Lab, selection types.StorageDrsPodSelectionSpec) (*mo.StoragePod, vim.Fault) {
	selected := selection.StoragePod
	if selected == nil && len(selection.InitialVmConfig) > 0 {
		selected = &selection.InitialVmConfig[0].StoragePod
	}
	pod, ok := kernel.Lookup[*mo.StoragePod](l, *cmp.Or(selected, &vim.Ref{}))
	if !ok {
		return nil, vim.InvalidArgument("storageSpec.podSelectionSpec")
	}
	if !pod.PodStorageDrsEntry.StorageDrsConfig.PodConfig.Enabled {
		return nil, vim.Because(vim.InvalidArgument("storageSpec.podSelectionSpec"), "Storage DRS is turned off on %s.",
			pod.Name)
	}
	return pod, nil
}

// disksToPlace checks that a request has what its type needs.
func disksToPlace(l *kernel.Lab, spec *types.StoragePlacementSpec) (disks []*types.VirtualDisk, _ vim.Fault) {
	source := kernel.Get[*machine.VM](l, *cmp.Or(spec.Vm, &vim.Ref{}))
	complete := map[string]bool{
		"create":      spec.ConfigSpec != nil && spec.ResourcePool != nil && spec.Folder != nil,
		"clone":       source != nil && spec.CloneSpec != nil && spec.CloneName != "" && spec.Folder != nil,
		"reconfigure": source != nil && len(disksCreatedBy(spec.ConfigSpec)) > 0,
		"relocate":    source != nil && spec.RelocateSpec != nil,
	}
	if !complete[spec.Type] {
		return nil, vim.Because(vim.InvalidArgument("storageSpec"),
			"The request lacks a field or a new disk that the type '%s' needs.", spec.Type)
	}
	if spec.Type == "create" || spec.Type == "reconfigure" {
		disks = disksCreatedBy(spec.ConfigSpec)
	} else {
		disks = machine.DevicesOf[*types.VirtualDisk](source.Devices())
	}
	for _, locator := range podLocators(spec, &storage.Datastore{}) {
		if !slices.ContainsFunc(disks, func(d *types.VirtualDisk) bool { return d.Key == locator.DiskId }) {
			return nil, vim.InvalidArgument("storageSpec.podSelectionSpec.initialVmConfig.disk.diskId")
		}
	}
	return disks, nil
}

func disksCreatedBy(spec *types.VirtualMachineConfigSpec) (disks []*types.VirtualDisk) {
	for _, change := range cmp.Or(spec, &types.VirtualMachineConfigSpec{}).DeviceChange {
		s := change.GetVirtualDeviceConfigSpec()
		if disk, ok := s.Device.(*types.VirtualDisk); ok &&
			s.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate {
			disks = append(disks, disk)
		}
	}
	return disks
}

func podLocators(
	spec *types.StoragePlacementSpec, ds *storage.Datastore,
) (locators []types.VirtualMachineRelocateSpecDiskLocator) {
	for _, config := range spec.PodSelectionSpec.InitialVmConfig {
		for _, disk := range config.Disk {
			locators = append(locators, types.VirtualMachineRelocateSpecDiskLocator{
				DiskId: disk.DiskId, Datastore: ds.Self, DiskMoveType: disk.DiskMoveType,
				DiskBackingInfo: disk.DiskBackingInfo,
			})
		}
	}
	return locators
}

// applyRecommendations spends a key, and with it the other offers for the same request.
func applyRecommendations(
	c *kernel.Call, _ *mo.StorageResourceManager, req *types.ApplyStorageDrsRecommendation_Task,
) (any, vim.Fault) {
	open := kernel.State[recommendations](c.Lab).open
	var result types.ApplyStorageRecommendationResult
	for _, key := range req.Key {
		chosen, ok := open[key]
		if !ok {
			return nil, vim.InvalidArgument("key")
		}
		for other, offer := range open {
			if offer.spec == chosen.spec {
				delete(open, other)
			}
		}
		made, f := c.Do(chosen.request())
		if f != nil {
			return nil, f
		}
		if r, ok := made.(vim.Ref); ok {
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
			backing.FileName, backing.Datastore = storage.File{Datastore: ds}.String(), &ds.Self
		}
	}
	switch spec.Type {
	case "create":
		spec.ConfigSpec.Files = &types.VirtualMachineFileInfo{VmPathName: storage.File{Datastore: ds}.String()}
		return &types.CreateVM_Task{
			This: *spec.Folder, Config: *spec.ConfigSpec, Pool: *spec.ResourcePool, Host: spec.Host,
		}
	case "clone":
		place(&spec.CloneSpec.Location)
		return &types.CloneVM_Task{This: *spec.Vm, Folder: *spec.Folder, Name: spec.CloneName, Spec: *spec.CloneSpec}
	case "relocate":
		place(spec.RelocateSpec)
		return &types.RelocateVM_Task{This: *spec.Vm, Spec: *spec.RelocateSpec}
	}
	return &types.ReconfigVM_Task{This: *spec.Vm, Spec: *spec.ConfigSpec}
}
