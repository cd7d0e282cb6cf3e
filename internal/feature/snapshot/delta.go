package snapshot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

type backing = types.VirtualDiskFlatVer2BackingInfo

func flatDisks(config *types.VirtualMachineConfigInfo) (disks []*backing) {
	for _, device := range config.Hardware.Device {
		if disk, ok := device.GetVirtualDevice().Backing.(*backing); ok {
			disks = append(disks, disk)
		}
	}
	return disks
}

func independent(disk *backing) bool { return strings.HasPrefix(disk.DiskMode, "independent") }

func base(disk *backing) *backing {
	for disk.Parent != nil {
		disk = disk.Parent
	}
	return disk
}

// withBackings predicts a configuration for the later tasks of a dry run, which must know whether a disk can grow.
func withBackings(
	config *types.VirtualMachineConfigInfo, change func(*backing) *backing,
) *types.VirtualMachineConfigInfo {
	changed := *config
	changed.Hardware.Device = slices.Clone(config.Hardware.Device)
	for i, device := range changed.Hardware.Device {
		if disk, ok := device.(*types.VirtualDisk); ok {
			if flat, ok := disk.Backing.(*backing); ok && !independent(flat) {
				edited := *disk
				edited.Backing = change(flat)
				changed.Hardware.Device[i] = &edited
			}
		}
	}
	return &changed
}

var deltaSuffix = regexp.MustCompile(`(-\d{6})?\.vmdk$`)

func stem(disk *backing) string { return deltaSuffix.ReplaceAllString(disk.FileName, "") }

// layered puts a delta on top of a disk.
func layered(disk *backing) *backing {
	depth := 0
	for link := disk; link != nil; link = link.Parent {
		depth++
	}
	delta := *disk
	// A disk that only a dry run has made has no name yet.
	delta.Parent = disk
	if strings.HasSuffix(disk.FileName, ".vmdk") {
		delta.FileName = fmt.Sprintf("%s-%06d.vmdk", stem(disk), depth)
	}
	return &delta
}

// merged folds a disk's own deltas into it. The parent of a linked clone has another name, and stays.
func merged(disk *backing) *backing {
	for disk.Parent != nil && stem(disk.Parent) == stem(disk) {
		disk = disk.Parent
	}
	return disk
}
