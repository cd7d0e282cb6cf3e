package vimcmd

import (
	"cmp"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
	"plumb.vmware/internal/lab/vm"
)

func installDevice(l *kernel.Lab) {
	addVMVerb(l, "device.getdevices", "", func(t *hostd.Tool, m *machine.VM, _ verbArgs) int {
		return dump(t, "Devices:\n\n", m.Config.Hardware)
	})
	addVMVerb(l, "device.diskaddexisting", "snnS", attachFromShell)
	addVMVerb(l, "device.diskremove", "nnsS", func(t *hostd.Tool, m *machine.VM, args verbArgs) int {
		change := &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationRemove}
		// Only a plain no keeps the files: scripts pass all sorts of things here.
		if destroy, known := hostd.BooleanWord[strings.ToLower(args.text(2))]; destroy || !known {
			change.FileOperation = types.VirtualDeviceConfigSpecFileOperationDestroy
		}
		return changeDisk(t, m, args.text(3), args.number(0), args.number(1), change, func(*types.VirtualDisk) {})
	})
	addVMVerb(l, "device.diskextend", "nnnS", func(t *hostd.Tool, m *machine.VM, args verbArgs) int {
		change := &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit}
		return changeDisk(t, m, args.text(3), args.number(1), args.number(2), change, func(disk *types.VirtualDisk) {
			disk.CapacityInKB, disk.CapacityInBytes = args.number(0), args.number(0)<<10
		})
	})
	addVMVerb(l, "device.connection", "nb", connectFromShell)
}

func changeDevice(t *hostd.Tool, m *machine.VM, change *types.VirtualDeviceConfigSpec) int {
	spec := types.VirtualMachineConfigSpec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{change}}
	if _, f := t.Change(&types.ReconfigVM_Task{This: m.Self, Spec: spec}); f != nil {
		return t.Fail("Reconfigure failed")
	}
	return 0
}

// controllerOnBus finds a controller by bus number, not by key. It returns 0 if there is none.
func controllerOnBus(m *machine.VM, kind string, bus int64) (key int32) {
	for _, device := range m.Config.Hardware.Device {
		b, ok := vm.BusOf(device)
		if ok && strings.ToLower(b.Name) == cmp.Or(kind, "scsi") &&
			int64(device.GetVirtualDevice().Key-b.FirstKey) == bus {
			return device.GetVirtualDevice().Key
		}
	}
	return 0
}

func attachFromShell(t *hostd.Tool, m *machine.VM, args verbArgs) int {
	controller := controllerOnBus(m, args.text(3), args.number(1))
	if controller == 0 {
		return t.Fail("Reconfigure failed")
	}
	backing := &types.VirtualDiskFlatVer2BackingInfo{DiskMode: string(types.VirtualDiskModePersistent)}
	backing.FileName = args.text(0)
	return changeDevice(t, m, &types.VirtualDeviceConfigSpec{
		Operation: types.VirtualDeviceConfigSpecOperationAdd,
		Device: &types.VirtualDisk{VirtualDevice: types.VirtualDevice{
			Key: -1, ControllerKey: controller, UnitNumber: new(int32(args.number(2))), Backing: backing,
		}},
	})
}

func changeDisk(
	t *hostd.Tool, m *machine.VM, kind string, bus, unit int64, change *types.VirtualDeviceConfigSpec,
	edit func(*types.VirtualDisk),
) int {
	controller := controllerOnBus(m, kind, bus)
	for _, device := range m.Config.Hardware.Device {
		if disk, ok := device.(*types.VirtualDisk); ok && disk.ControllerKey == controller &&
			int64(*disk.UnitNumber) == unit {
			disk = vim.Clone(disk)
			edit(disk)
			change.Device = disk
			return changeDevice(t, m, change)
		}
	}
	return t.Fail("Reconfigure failed")
}

func connectFromShell(t *hostd.Tool, m *machine.VM, args verbArgs) int {
	device := vim.Clone(object.VirtualDeviceList(m.Config.Hardware.Device).FindByKey(int32(args.number(0))))
	if device == nil || device.GetVirtualDevice().Connectable == nil || !m.IsRunning() {
		return t.Fail("Reconfigure failed")
	}
	device.GetVirtualDevice().Connectable.Connected = args.flag(1)
	return changeDevice(t, m, &types.VirtualDeviceConfigSpec{
		Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: device,
	})
}
