package lab

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	fixture(10, addGolden)
	fixture(90, addExtraVMs)
}

// stockSpec describes a small Linux VM on datastore1, with one 8 GiB disk and one NIC on VM Network.
func stockSpec(name, format string) *types.VirtualMachineConfigSpec {
	scsi := &types.ParaVirtualSCSIController{}
	scsi.Key, scsi.SharedBus = -1, types.VirtualSCSISharingNoSharing
	disk := &types.VirtualDisk{CapacityInKB: 8 << 20, VirtualDevice: types.VirtualDevice{
		Key: -2, ControllerKey: scsi.Key, UnitNumber: new(int32(0)),
		Backing: &flatBacking{DiskMode: "persistent", ThinProvisioned: new(format == thinFormat), EagerlyScrub: new(format == eagerFormat)},
	}}
	network := &types.VirtualEthernetCardNetworkBackingInfo{}
	network.DeviceName = "VM Network"
	nic := &types.VirtualVmxnet3{}
	nic.Key, nic.Backing = -3, network
	const add = types.VirtualDeviceConfigSpecOperationAdd
	return &types.VirtualMachineConfigSpec{
		Name: name, GuestId: "ubuntu64Guest", Version: "vmx-19", NumCPUs: 1, MemoryMB: 1024,
		Files: &types.VirtualMachineFileInfo{VmPathName: "[datastore1]"}, Tools: &types.ToolsConfigInfo{ToolsVersion: toolsVersion},
		DeviceChange: []types.BaseVirtualDeviceConfigSpec{
			&types.VirtualDeviceConfigSpec{Operation: add, Device: scsi},
			&types.VirtualDeviceConfigSpec{Operation: add, Device: disk, FileOperation: types.VirtualDeviceConfigSpecFileOperationCreate},
			&types.VirtualDeviceConfigSpec{Operation: add, Device: nic},
		},
	}
}

// addStockVM makes a VM in the root VM folder, on the nth host.
func (l *Lab) addStockVM(name, format string, n int) (*vm, fault) {
	at := placement{l.folder(&l.dc.VmFolder), l.pool(*l.compute.ResourcePool), l.hosts[n%len(l.hosts)]}
	return l.buildVM(name, stockSpec(name, format), at)
}

func addGolden(l *Lab) error {
	v, f := l.addStockVM("golden", eagerFormat, 0)
	if f != nil {
		return asError(f)
	}
	l.plug(v) // it has run before, and so has PCI slots, a MAC address and NVRAM
	unplug(v.Config)
	if !l.isVCenter() {
		l.saveVM(v)
		return nil
	}
	l.setPool(v, nil)
	return asError(l.setTemplate(v, true))
}

func addExtraVMs(l *Lab) error {
	for n := range l.opts.VMs {
		if _, f := l.addStockVM(fmt.Sprintf("vm%04d", n), thinFormat, n); f != nil {
			return asError(f)
		}
	}
	return nil
}
