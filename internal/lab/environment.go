package lab

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const linuxFamily, windowsFamily = "linuxGuest", "windowsGuest"

var (
	guestIDList = types.VirtualMachineGuestOsIdentifier("").Strings()
	guestIDs    = map[string]bool{}
	linuxID     = regexp.MustCompile(`(?i)linux|ubuntu|debian|rhel|redhat|centos|sles|suse|fedora|photon|coreos|flatcar|asianux`)
)

func init() {
	for _, id := range guestIDList {
		guestIDs[id] = true
	}
	onRead(func(*call, *mo.EnvironmentBrowser, *types.QueryConfigOptionDescriptor) (any, fault) {
		var descriptors []types.VirtualMachineConfigOptionDescriptor
		for version := oldestHardware; version <= newestHardware; version++ {
			if name := hardwareName(version); hardwareNumber(name) != 0 {
				descriptors = append(descriptors, types.VirtualMachineConfigOptionDescriptor{
					Key: name, Description: name + " virtual machine", DefaultConfigOption: version == newestHardware,
					CreateSupported: true, RunSupported: true, UpgradeSupported: true,
				})
			}
		}
		return descriptors, nil
	})
	onRead(func(_ *call, _ *mo.EnvironmentBrowser, req *types.QueryConfigOption) (any, fault) {
		return configOption(req.Key, nil)
	})
	onRead(func(_ *call, _ *mo.EnvironmentBrowser, req *types.QueryConfigOptionEx) (any, fault) {
		spec := cmp.Or(req.Spec, &types.EnvironmentBrowserConfigOptionQuerySpec{})
		return configOption(spec.Key, spec.GuestId)
	})
}

func guestFamily(id string) string {
	switch {
	case strings.HasPrefix(id, "win"):
		return windowsFamily
	case linuxID.MatchString(id):
		return linuxFamily
	}
	return "otherGuestFamily"
}

func guestFullName(id string) string {
	if id == "ubuntu64Guest" {
		return "Ubuntu Linux (64-bit)"
	}
	return upperFirst(strings.Replace(id, "Guest", "", 1))
}

// configOption describes the guests asked for. As on a real server, a filter that matches none gives all.
func configOption(version string, wanted []string) (any, fault) {
	version = cmp.Or(version, hardwareName(newestHardware))
	if hardwareNumber(version) == 0 {
		return nil, invalidArgument("key")
	}
	option := &types.VirtualMachineConfigOption{
		Version: version, Description: version + " virtual machine", DefaultDevice: builtInDevices(), SupportedMonitorType: []string{"release"},
		HardwareOptions: types.VirtualHardwareOption{
			HwVersion: int32(hardwareNumber(version)), MemoryMB: types.LongOption{Min: 4, Max: maxMemoryMB, DefaultValue: 32},
			NumCoresPerSocket: types.IntOption{Min: 1, Max: maxCPUs, DefaultValue: 1},
		},
	}
	for n := range int32(maxCPUs) {
		option.HardwareOptions.NumCPU = append(option.HardwareOptions.NumCPU, n+1)
	}
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(id string) bool { return !guestIDs[id] })
	if len(wanted) == 0 {
		wanted = guestIDList
	}
	for _, id := range wanted {
		option.GuestOSDescriptor = append(option.GuestOSDescriptor, guestDescriptor(id))
	}
	return option, nil
}

func guestDescriptor(id string) types.GuestOsDescriptor {
	d := types.GuestOsDescriptor{
		Id: id, Family: guestFamily(id), FullName: guestFullName(id), SupportLevel: "supported", SupportedForCreate: true,
		SupportedMaxCPUs: maxCPUs, SupportedMinMemMB: 4, SupportedMaxMemMB: maxMemoryMB, RecommendedMemMB: 2048, RecommendedDiskSizeMB: 16 << 10,
		SupportedDiskControllerList: []string{
			"ParaVirtualSCSIController", "VirtualLsiLogicController", "VirtualLsiLogicSASController", "VirtualAHCIController", "VirtualNVMEController", "VirtualIDEController",
		},
		RecommendedSCSIController: "ParaVirtualSCSIController", RecommendedCdromController: "VirtualAHCIController",
		SupportedEthernetCard: []string{"VirtualVmxnet3", "VirtualE1000e", "VirtualE1000"}, RecommendedEthernetCard: "VirtualVmxnet3",
		SupportedFirmware: []string{"bios", "efi"}, RecommendedFirmware: "bios", SupportsSecureBoot: new(true), SupportsTPM20: new(true),
		SupportsMemoryHotAdd: true, SupportsCpuHotAdd: true, SupportsHotPlugPCI: true, SupportsPvscsiControllerForBoot: true,
	}
	if d.Family == windowsFamily {
		d.RecommendedSCSIController, d.RecommendedEthernetCard, d.RecommendedFirmware = "VirtualLsiLogicSASController", "VirtualE1000e", "efi"
	}
	d.RecommendedDiskController = d.RecommendedSCSIController
	return d
}
