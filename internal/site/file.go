package site

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

// extentKinds are the endings that tell the files with a disk's data from its descriptor.
var extentKinds = []string{"flat", "delta", "sesparse", "ctk", "rdm", "rdmp"}

func isDiskFile(name string) bool { return strings.HasSuffix(name, ".vmdk") }

var extentEnding = regexp.MustCompile(`-(` + strings.Join(extentKinds, "|") + `)\.vmdk$`)

// Descriptor returns the name of the disk whose data a file holds, or else the name itself.
func Descriptor(name string) string { return extentEnding.ReplaceAllString(name, ".vmdk") }

var deltaEnding = regexp.MustCompile(`-\d{6}\.vmdk$`)

// IsDelta reports whether a descriptor has the name that the server gives a snapshot's.
func IsDelta(name string) bool { return deltaEnding.MatchString(name) }

// DiskStem is what the names of a disk and of its deltas start with.
func DiskStem(name string) string {
	return strings.TrimSuffix(deltaEnding.ReplaceAllString(name, ""), ".vmdk")
}

// Extents lists the names that the data of a disk may have, given that of its descriptor.
func Extents(descriptor string) (names []string) {
	if stem, ok := strings.CutSuffix(descriptor, ".vmdk"); ok {
		for _, kind := range extentKinds {
			names = append(names, stem+"-"+kind+".vmdk")
		}
	}
	return names
}

// FormatOf reads a backing's flags. The server may leave out eagerlyScrub for a lazy disk.
func FormatOf(backing *types.VirtualDiskFlatVer2BackingInfo) step.Format {
	switch {
	case core.Or(backing.ThinProvisioned, false):
		return step.Thin
	case core.Or(backing.EagerlyScrub, false):
		return step.Eager
	}
	return step.Lazy
}

// FileChain lists a device's file and its parents, which each kind of backing declares with its own type.
func FileChain(backing types.BaseVirtualDeviceBackingInfo) []string {
	file, ok := backing.(types.BaseVirtualDeviceFileBackingInfo)
	if !ok {
		return nil
	}
	names := []string{file.GetVirtualDeviceFileBackingInfo().FileName}
	if parent := reflect.ValueOf(backing).Elem().FieldByName("Parent"); parent.IsValid() && !parent.IsNil() {
		names = append(names, FileChain(parent.Interface().(types.BaseVirtualDeviceBackingInfo))...)
	}
	return names
}

// diskFiles lists the descriptors of a VM's disks: the ones that are written to, and all with their parents.
func diskFiles(config *types.VirtualMachineConfigInfo) (tops, all []string) {
	for _, device := range core.Copy(config).Hardware.Device {
		if disk, ok := device.(*types.VirtualDisk); ok {
			chain := FileChain(disk.Backing)
			tops, all = append(tops, firstOf(chain)...), append(all, chain...)
		}
	}
	return tops, all
}

// deviceFiles lists disks with their parents and data, and the images in drives, connected or not.
func deviceFiles(config *types.VirtualMachineConfigInfo) (files []string) {
	if config == nil {
		return nil
	}
	for _, device := range config.Hardware.Device {
		for _, name := range FileChain(device.GetVirtualDevice().Backing) {
			files = append(append(files, name), Extents(name)...)
		}
	}
	return files
}
