package vmxspec

import (
	"fmt"
	"strings"

	"plumb.vmware/internal/core"

	"github.com/vmware/govmomi/vim25/types"
)

// firstIDEKey is the first of the two IDE controllers that every VM has, listed or not.
const firstIDEKey = 200

var scsiModels = map[string]string{
	"ParaVirtualSCSIController": "pvscsi", "VirtualLsiLogicController": "lsilogic",
	"VirtualLsiLogicSASController": "lsisas1068", "VirtualBusLogicController": "buslogic",
}

// busName is such as scsi0 for a storage controller, and "" for any other device.
func busName(d device) string {
	switch d := d.(type) {
	case types.BaseVirtualSCSIController:
		return fmt.Sprint("scsi", d.GetVirtualSCSIController().BusNumber)
	case types.BaseVirtualSATAController:
		return fmt.Sprint("sata", d.GetVirtualSATAController().BusNumber)
	case *types.VirtualNVMEController:
		return fmt.Sprint("nvme", d.BusNumber)
	case *types.VirtualIDEController:
		return fmt.Sprint("ide", d.BusNumber)
	}
	return ""
}

func (e *Edit) busOf(controllerKey int32) string {
	if bus := controllerKey - firstIDEKey; bus == 0 || bus == 1 {
		return fmt.Sprint("ide", bus)
	}
	return busName(e.byKey(controllerKey))
}

func describeController(slot string, d types.BaseVirtualController) description {
	described := description{handled: []string{"BusNumber", "Device"}}
	if scsi, ok := d.(types.BaseVirtualSCSIController); ok {
		sharing := strings.TrimSuffix(string(scsi.GetVirtualSCSIController().SharedBus), "Sharing")
		if sharing == "no" {
			sharing = ""
		}
		described.entries = []entry{{slot + ".virtualDev", scsiModels[typeName(d)]}, {slot + ".sharedBus", sharing}}
		// The last two are fixed by the model.
		described.handled = append(described.handled, "SharedBus", "HotAddRemove", "ScsiCtlrUnitNumber")
	}
	return described
}

// describeUSB gives a USB 2 controller its second half, which the file lists as a device of its own.
func describeUSB(d device) description {
	described := description{handled: []string{"BusNumber", "Device", "EhciEnabled"}}
	if usb, ok := d.(*types.VirtualUSBController); ok && core.Or(usb.EhciEnabled, false) {
		described.entries = []entry{{"ehci.present", "TRUE"}}
	}
	return described
}
