package vm

import (
	"io/fs"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

func (e *Edit) connectCDROM(cdrom *types.VirtualCdrom) vim.Fault {
	if cdrom.Connectable == nil {
		cdrom.Connectable = &types.VirtualDeviceConnectInfo{AllowGuestControl: true}
	}
	if cdrom.Backing == nil {
		return vim.Because(&types.InvalidDeviceBacking{}, "A CD-ROM drive needs a backing.")
	}
	iso, ok := cdrom.Backing.(*types.VirtualCdromIsoBackingInfo)
	if !ok {
		return nil
	}
	image, f := storage.Resolve(e.Lab, iso.FileName)
	if f != nil {
		return f
	}
	if cdrom.Connectable.Connected && !image.Exists() {
		return storage.FileFault(image, fs.ErrNotExist)
	}
	iso.FileName, iso.Datastore = image.String(), new(image.Datastore.Self)
	return nil
}

// mountedImage names the ISO that a device has connected, or is empty.
func mountedImage(d machine.Device) string {
	if cdrom, ok := d.(*types.VirtualCdrom); ok && cdrom.Connectable != nil && cdrom.Connectable.Connected {
		if iso, ok := cdrom.Backing.(*types.VirtualCdromIsoBackingInfo); ok {
			return iso.FileName
		}
	}
	return ""
}

func ejectsLockedMedium(l *kernel.Lab, v *machine.VM, spec *types.VirtualMachineConfigSpec) bool {
	for _, sent := range spec.DeviceChange {
		change := sent.GetVirtualDeviceConfigSpec()
		if change.Device == nil || change.Operation == types.VirtualDeviceConfigSpecOperationAdd {
			continue
		}
		image := mountedImage(v.Devices().FindByKey(change.Device.GetVirtualDevice().Key))
		if image != "" && (change.Operation == types.VirtualDeviceConfigSpecOperationRemove ||
			mountedImage(change.Device) != image) {
			return guestOf(l, v).LocksCD
		}
	}
	return false
}
