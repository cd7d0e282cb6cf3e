package lab

import (
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	computed("summary", func(_ *call, v *vm) any { return v.summary() })
	computed("layoutEx", func(_ *call, v *vm) any { return v.layout() })
	computed("layout", func(_ *call, v *vm) any {
		layout := &types.VirtualMachineFileLayout{}
		for _, disk := range devicesOf[*types.VirtualDisk](v.devices()) {
			layout.Disk = append(layout.Disk, types.VirtualMachineFileLayoutDiskLayout{Key: disk.Key, DiskFile: backingFiles([]device{disk})})
		}
		return layout
	})
}

func (v *vm) summary() *types.VirtualMachineSummary {
	guest := v.Guest
	summary := &types.VirtualMachineSummary{
		Vm: &v.Self, Runtime: v.Runtime, OverallStatus: v.OverallStatus, CustomValue: v.CustomValue,
		Config:     types.VirtualMachineConfigSummary{Name: v.Name, VmPathName: v.vmx.String()},
		QuickStats: types.VirtualMachineQuickStats{GuestHeartbeatStatus: v.heartbeat()},
		Guest: &types.VirtualMachineGuestSummary{
			GuestId: guest.GuestId, GuestFullName: guest.GuestFullName, HostName: guest.HostName, IpAddress: guest.IpAddress,
			ToolsStatus: guest.ToolsStatus, ToolsRunningStatus: guest.ToolsRunningStatus, ToolsVersionStatus2: guest.ToolsVersionStatus2,
		},
	}
	config := v.Config
	if config == nil {
		return summary
	}
	disks := devicesOf[*types.VirtualDisk](v.devices())
	overlay(&summary.Config, &types.VirtualMachineConfigSummary{
		Template: config.Template, MemorySizeMB: config.Hardware.MemoryMB, NumCpu: config.Hardware.NumCPU,
		NumEthernetCards: int32(len(nicsOf(v.devices()))), NumVirtualDisks: int32(len(disks)),
		Uuid: config.Uuid, InstanceUuid: config.InstanceUuid, GuestId: config.GuestId, GuestFullName: config.GuestFullName,
		Annotation: config.Annotation, HwVersion: config.Version, ManagedBy: config.ManagedBy,
		TpmPresent: new(len(devicesOf[*types.VirtualTPM](v.devices())) > 0),
	})
	summary.Storage = &types.VirtualMachineStorageSummary{Timestamp: *config.CreateDate}
	for _, disk := range disks {
		if formatOf(backingOf(disk)) == thinFormat {
			summary.Storage.Uncommitted += disk.CapacityInBytes
		} else {
			summary.Storage.Committed += disk.CapacityInBytes
		}
	}
	return summary
}

type fileLayout struct {
	types.VirtualMachineFileLayoutEx
}

func (v *vm) layout() *types.VirtualMachineFileLayoutEx {
	if v.Config == nil {
		return nil
	}
	layout := fileLayout{types.VirtualMachineFileLayoutEx{Timestamp: time.Unix(0, 0).UTC()}}
	layout.key(v.vmx.String(), "config", v.vmx.size())
	if nvram := v.vmx.sibling(".nvram"); nvram.exists() {
		layout.key(nvram.String(), "nvram", nvram.size())
	}
	layout.Disk = layout.disks(v.devices())
	for _, s := range v.snapshots {
		layout.Snapshot = append(layout.Snapshot, types.VirtualMachineFileLayoutExSnapshotLayout{
			Key: s.Self, DataKey: -1, MemoryKey: -1, Disk: layout.disks(s.Config.Hardware.Device),
		})
	}
	return &layout.VirtualMachineFileLayoutEx
}

// key lists a file once, and returns its number.
func (layout *fileLayout) key(name, kind string, size int64) int32 {
	i := slices.IndexFunc(layout.File, func(f types.VirtualMachineFileLayoutExFileInfo) bool { return f.Name == name })
	if i < 0 {
		i = len(layout.File)
		layout.File = append(layout.File, types.VirtualMachineFileLayoutExFileInfo{Key: int32(i), Name: name, Type: kind, Size: size, Accessible: new(true)})
	}
	return int32(i)
}

func (layout *fileLayout) disks(devices []device) []types.VirtualMachineFileLayoutExDiskLayout {
	var disks []types.VirtualMachineFileLayoutExDiskLayout
	for _, disk := range devicesOf[*types.VirtualDisk](devices) {
		var chain []types.VirtualMachineFileLayoutExDiskUnit
		for link := backingOf(disk); link != nil; link = link.Parent {
			extent, size := "-sesparse.vmdk", int64(0)
			if link.Parent == nil {
				extent, size = "-flat.vmdk", disk.CapacityInBytes
			}
			chain = slices.Insert(chain, 0, types.VirtualMachineFileLayoutExDiskUnit{FileKey: []int32{
				layout.key(link.FileName, "diskDescriptor", 0), layout.key(strings.TrimSuffix(link.FileName, ".vmdk")+extent, "diskExtent", size),
			}})
		}
		disks = append(disks, types.VirtualMachineFileLayoutExDiskLayout{Key: disk.Key, Chain: chain})
	}
	return disks
}
