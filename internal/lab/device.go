package lab

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

type device = types.BaseVirtualDevice

func (e *edit) devices() object.VirtualDeviceList { return e.config.Hardware.Device }

func devicesOf[T any](devices []device) []T {
	var found []T
	for _, d := range devices {
		if t, ok := d.(T); ok {
			found = append(found, t)
		}
	}
	return found
}

func isBuiltIn(d device) bool {
	switch d.(type) {
	case *types.VirtualPCIController, *types.VirtualIDEController, *types.VirtualPS2Controller, *types.VirtualSIOController,
		*types.VirtualKeyboard, *types.VirtualPointingDevice, *types.VirtualMachineVideoCard, *types.VirtualMachineVMCIDevice:
		return true
	}
	return false
}

// backingFiles lists the files of disks, their parents included, and of media.
func backingFiles(devices []device) []string {
	var names []string
	for _, d := range devices {
		switch backing := d.GetVirtualDevice().Backing.(type) {
		case *types.VirtualDiskFlatVer2BackingInfo:
			for ; backing != nil; backing = backing.Parent {
				names = append(names, backing.FileName)
			}
		case types.BaseVirtualDeviceFileBackingInfo:
			names = append(names, backing.GetVirtualDeviceFileBackingInfo().FileName)
		}
	}
	return names
}

func badDevice(format string, args ...any) fault {
	return because(&types.InvalidDeviceSpec{}, format, args...)
}

func badOperation(format string, args ...any) fault {
	return because(&types.InvalidDeviceOperation{}, format, args...)
}

func (e *edit) changeDevices(spec *types.VirtualMachineConfigSpec) fault {
	e.keys = map[int32]int32{}
	for i, change := range spec.DeviceChange {
		f := e.changeDevice(change.GetVirtualDeviceConfigSpec())
		if invalid, ok := f.(types.BaseInvalidDeviceSpec); ok {
			invalid.GetInvalidDeviceSpec().DeviceIndex = int32(i)
		}
		if f != nil {
			return f
		}
	}
	// Judged at the end: a controller is retyped by removing it, adding its successor, and then moving its disks.
	for _, d := range e.devices() {
		if key := d.GetVirtualDevice().ControllerKey; key != 0 && e.devices().FindByKey(key) == nil {
			return badOperation("The controller still has devices.")
		}
	}
	if e.isLive() {
		assignPCISlots(e.devices())
	}
	return nil
}

func (e *edit) changeDevice(change *types.VirtualDeviceConfigSpec) fault {
	if change.Device == nil {
		return badDevice("The change has no device.")
	}
	if e.isLive() && !e.vm.isRunning() {
		return e.vm.need(poweredOff)
	}
	base := change.Device.GetVirtualDevice()
	base.ControllerKey = cmp.Or(e.keys[base.ControllerKey], base.ControllerKey)
	if change.Operation == types.VirtualDeviceConfigSpecOperationAdd {
		return e.addDevice(change)
	}
	old := e.devices().FindByKey(base.Key)
	switch {
	case old == nil:
		return badOperation("There is no device with key %d.", base.Key)
	case change.Operation == types.VirtualDeviceConfigSpecOperationEdit:
		return e.editDevice(old, change)
	case change.Operation == types.VirtualDeviceConfigSpecOperationRemove:
		return e.removeDevice(old, change)
	}
	return badOperation("Unknown operation '%s'.", change.Operation)
}

func (e *edit) addDevice(change *types.VirtualDeviceConfigSpec) fault {
	d, base := change.Device, change.Device.GetVirtualDevice()
	sentKey := base.Key
	if _, repeated := e.keys[sentKey]; repeated {
		return badDevice("The key %d is used by two new devices.", sentKey)
	}
	if twin := e.builtInTwin(d); twin != nil && e.vm == nil {
		base = twin.GetVirtualDevice()
	} else {
		base.DeviceInfo = nil
		if f := cmp.Or(e.seat(d), e.checkHotPlug(d)); f != nil {
			return f
		}
		if f := e.connect(d, nil, change); f != nil {
			return f
		}
		e.config.Hardware.Device = append(e.config.Hardware.Device, d)
	}
	if sentKey != 0 { // many clients leave every new device at 0
		e.keys[sentKey] = base.Key
	}
	return nil
}

// builtInTwin returns the device that every VM has and that d describes again, or nil.
func (e *edit) builtInTwin(d device) device {
	if !isBuiltIn(d) {
		return nil
	}
	for _, other := range e.devices().SelectByType(d) {
		if ide, ok := d.(*types.VirtualIDEController); !ok || ide.BusNumber == other.(*types.VirtualIDEController).BusNumber {
			return other
		}
	}
	return nil
}

func (e *edit) editDevice(old device, change *types.VirtualDeviceConfigSpec) fault {
	d, base, was := change.Device, change.Device.GetVirtualDevice(), old.GetVirtualDevice()
	if reflect.TypeOf(d) != reflect.TypeOf(old) {
		return badOperation("An edit cannot turn a %s into a %s.", typeName(old), typeName(d))
	}
	if nic, ok := d.(types.BaseVirtualEthernetCard); ok {
		forgetManualMAC(nic.GetVirtualEthernetCard(), old.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard())
	}
	inherit(reflect.ValueOf(d).Elem(), reflect.ValueOf(clone(old)).Elem())
	base.ControllerKey, base.DeviceInfo, base.SlotInfo = cmp.Or(base.ControllerKey, was.ControllerKey), was.DeviceInfo, was.SlotInfo
	e.dropDevice(old)
	if controller, ok := d.(types.BaseVirtualController); ok {
		if f := e.checkControllerEdit(controller, old); f != nil {
			return f
		}
	} else if base.ControllerKey != was.ControllerKey || !reflect.DeepEqual(base.UnitNumber, was.UnitNumber) {
		if e.isLive() {
			return badOperation("A device cannot move while the VM runs.")
		}
		if f := e.seat(d); f != nil {
			return f
		}
	}
	f := e.connect(d, old, change)
	e.config.Hardware.Device = append(e.config.Hardware.Device, d)
	return f
}

// inherit gives the optional fields that an edited device leaves out their old values.
func inherit(d, old reflect.Value) {
	for i := range d.NumField() {
		switch field := d.Field(i); field.Kind() {
		case reflect.Struct:
			inherit(field, old.Field(i))
		case reflect.Pointer, reflect.Interface, reflect.String, reflect.Slice:
			if field.IsZero() {
				field.Set(old.Field(i))
			}
		default:
		}
	}
}

func (e *edit) checkControllerEdit(controller types.BaseVirtualController, old device) fault {
	if controller.GetVirtualController().BusNumber != old.(types.BaseVirtualController).GetVirtualController().BusNumber {
		return badOperation("A controller cannot move to another bus.")
	}
	if scsi, ok := controller.(types.BaseVirtualSCSIController); ok && e.isLive() &&
		scsi.GetVirtualSCSIController().SharedBus != old.(types.BaseVirtualSCSIController).GetVirtualSCSIController().SharedBus {
		return e.vm.need(poweredOff)
	}
	return nil
}

func (e *edit) removeDevice(old device, change *types.VirtualDeviceConfigSpec) fault {
	if isBuiltIn(old) {
		return badOperation("A %s cannot be removed.", typeName(old))
	}
	if f := e.checkHotPlug(old); f != nil {
		return f
	}
	e.dropDevice(old)
	if disk, ok := old.(*types.VirtualDisk); ok {
		return e.releaseDisk(disk, change.FileOperation)
	}
	return nil
}

func (e *edit) dropDevice(old device) {
	e.config.Hardware.Device = slices.DeleteFunc(e.config.Hardware.Device, func(d device) bool { return d == old })
}

func (e *edit) checkHotPlug(d device) fault {
	if !e.isLive() {
		return nil
	}
	switch d.(type) {
	case *types.VirtualDisk, *types.VirtualCdrom:
		if !e.isOnIDE(d) {
			return nil
		}
	case types.BaseVirtualEthernetCard, types.BaseVirtualController:
		return nil
	}
	return &types.DeviceHotPlugNotSupported{}
}

func (e *edit) isOnIDE(d device) bool {
	_, ok := e.devices().FindByKey(d.GetVirtualDevice().ControllerKey).(*types.VirtualIDEController)
	return ok
}

// connect checks and completes what backs a new device, for which old is nil, or an edited one.
func (e *edit) connect(d, old device, change *types.VirtualDeviceConfigSpec) fault {
	if state := d.GetVirtualDevice().Connectable; state != nil && !e.isLive() {
		state.Connected = false
	}
	switch d := d.(type) {
	case *types.VirtualDisk:
		if old == nil {
			return e.addDisk(d, change.FileOperation)
		}
		return e.editDisk(d, old.(*types.VirtualDisk), change.FileOperation)
	case types.BaseVirtualEthernetCard:
		return e.connectNIC(d.GetVirtualEthernetCard(), old)
	case *types.VirtualCdrom:
		return e.connectCDROM(d)
	case types.BaseVirtualSCSIController:
		scsi := d.GetVirtualSCSIController()
		scsi.ScsiCtlrUnitNumber, scsi.HotAddRemove = scsiControllerUnit, new(true)
		if !isOneOf[types.VirtualSCSISharing](string(scsi.SharedBus)) {
			return badDevice("A SCSI controller needs a valid sharedBus.")
		}
	case *types.VirtualTPM:
		if !e.isVCenter() {
			return because(&types.NotSupported{}, "A virtual TPM needs a key provider, and so vCenter.")
		}
		if old == nil {
			d.EndorsementKeyCertificate = newEndorsementKey()
		}
	}
	return nil
}

func newEndorsementKey() [][]byte { return [][]byte{[]byte(newUUID())} }
