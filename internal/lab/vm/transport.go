package vm

import (
	"os"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
)

func environmentImage(v *machine.VM) storage.File {
	return v.VMX.Parent().Join("_ovfenv-" + v.VMX.Sibling(".iso").Base())
}

// mountEnvironment is the iso transport: while the VM runs, vCenter keeps an image of its own in an empty drive.
func mountEnvironment(v *machine.VM) {
	config := v.Config.VAppConfig
	if config == nil || !slices.Contains(config.GetVmConfigInfo().OvfEnvironmentTransport, "iso") {
		return
	}
	for _, drive := range machine.DevicesOf[*types.VirtualCdrom](v.Devices()) {
		if mountedImage(drive) == "" {
			image := environmentImage(v)
			_ = os.WriteFile(image.Local(), []byte("CD001"), 0o600) // its directory may be gone, which stops no VM
			drive.Backing = &types.VirtualCdromIsoBackingInfo{
				VirtualDeviceFileBackingInfo: types.VirtualDeviceFileBackingInfo{
					FileName: image.String(), Datastore: new(image.Datastore.Self),
				},
			}
			drive.Connectable = &types.VirtualDeviceConnectInfo{
				Connected: true, AllowGuestControl: true, Status: "ok",
			}
			return
		}
	}
}

func unmountEnvironment(v *machine.VM) {
	image := environmentImage(v)
	for _, drive := range machine.DevicesOf[*types.VirtualCdrom](v.Devices()) {
		if mountedImage(drive) == image.String() {
			drive.Backing = &types.VirtualCdromRemotePassthroughBackingInfo{}
		}
	}
	_ = os.Remove(image.Local()) // most VMs have none
}
