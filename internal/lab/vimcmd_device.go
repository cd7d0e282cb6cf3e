package lab

import (
	"cmp"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	addVMVerb("device.getdevices", "", func(t *tool, m *vm, _ verbArgs) int { return t.dump("Devices:\n\n", m.Config.Hardware) })
	addVMVerb("device.diskaddexisting", "snnS", attachFromShell)
	addVMVerb("device.diskremove", "nnsS", func(t *tool, m *vm, args verbArgs) int {
		change := &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationRemove}
		// Only a plain no keeps the files: scripts pass all sorts of things here.
		if destroy, known := booleanWord[strings.ToLower(args.text(2))]; destroy || !known {
			change.FileOperation = types.VirtualDeviceConfigSpecFileOperationDestroy
		}
		return t.changeDisk(m, args.text(3), args.number(0), args.number(1), change, func(*types.VirtualDisk) {})
	})
	addVMVerb("device.diskextend", "nnnS", func(t *tool, m *vm, args verbArgs) int {
		change := &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit}
		return t.changeDisk(m, args.text(3), args.number(1), args.number(2), change, func(disk *types.VirtualDisk) {
			disk.CapacityInKB, disk.CapacityInBytes = args.number(0), args.number(0)<<10
		})
	})
	addVMVerb("device.connection", "nb", connectFromShell)
}

func (t *tool) changeDevice(m *vm, change *types.VirtualDeviceConfigSpec) int {
	spec := types.VirtualMachineConfigSpec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{change}}
	if _, f := t.change(&types.ReconfigVM_Task{This: m.Self, Spec: spec}); f != nil {
		return t.fail("Reconfigure failed")
	}
	return 0
}

// controllerOnBus finds a controller by bus number, not by key. It returns 0 if there is none.
func controllerOnBus(m *vm, kind string, bus int64) (key int32) {
	for _, device := range m.Config.Hardware.Device {
		b, ok := busOf(device)
		if ok && strings.ToLower(b.name) == cmp.Or(kind, "scsi") && int64(device.GetVirtualDevice().Key-b.firstKey) == bus {
			return device.GetVirtualDevice().Key
		}
	}
	return 0
}

func attachFromShell(t *tool, m *vm, args verbArgs) int {
	controller := controllerOnBus(m, args.text(3), args.number(1))
	if controller == 0 {
		return t.fail("Reconfigure failed")
	}
	backing := &types.VirtualDiskFlatVer2BackingInfo{DiskMode: string(types.VirtualDiskModePersistent)}
	backing.FileName = args.text(0)
	return t.changeDevice(m, &types.VirtualDeviceConfigSpec{
		Operation: types.VirtualDeviceConfigSpecOperationAdd,
		Device: &types.VirtualDisk{VirtualDevice: types.VirtualDevice{
			Key: -1, ControllerKey: controller, UnitNumber: new(int32(args.number(2))), Backing: backing,
		}},
	})
}

func (t *tool) changeDisk(m *vm, kind string, bus, unit int64, change *types.VirtualDeviceConfigSpec, edit func(*types.VirtualDisk)) int {
	controller := controllerOnBus(m, kind, bus)
	for _, device := range m.Config.Hardware.Device {
		if disk, ok := device.(*types.VirtualDisk); ok && disk.ControllerKey == controller && int64(*disk.UnitNumber) == unit {
			disk = clone(disk)
			edit(disk)
			change.Device = disk
			return t.changeDevice(m, change)
		}
	}
	return t.fail("Reconfigure failed")
}

func connectFromShell(t *tool, m *vm, args verbArgs) int {
	device := clone(object.VirtualDeviceList(m.Config.Hardware.Device).FindByKey(int32(args.number(0))))
	if device == nil || device.GetVirtualDevice().Connectable == nil || !m.isRunning() {
		return t.fail("Reconfigure failed")
	}
	device.GetVirtualDevice().Connectable.Connected = args.flag(1)
	return t.changeDevice(m, &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: device})
}
