package vmxspec

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// irregularGuests are the guest ids whose guestOS does not follow the rule in guestOS.
var irregularGuests = map[string]string{
	"otherGuest64":        "other-64",
	"vmwarePhoton64Guest": "vmware-photon-64",
	"winLonghornGuest":    "longhorn",
	"winLonghorn64Guest":  "longhorn-64",
	"windowsHyperVGuest":  "winHyperV",
	"crxPod1Guest":        "CRXPod1-64",
	"crxSys1Guest":        "CRXSys1-64",
}

var guestSpelling = strings.NewReplacer(
	"Server64Guest", "srv-64", "_64Guest", "-64", "64Guest", "-64", "Guest", "",
	"Linux", "linux", "freebsd", "freeBSD", "winVista", "winvista", "openServer", "openserver", "unixWare", "unixware",
)

// guestOS is the .vmx name of a guest id: "debian12_64Guest" is "debian12-64".
func guestOS(id string) string {
	if name, ok := irregularGuests[id]; ok {
		return name
	}
	return guestSpelling.Replace(id)
}

// guest is guestOS, and refuses an unknown id as the API would, since a .vmx takes any text.
func (e *Edit) guest(id string) string {
	if !slices.Contains(types.VirtualMachineGuestOsIdentifier("").Strings(), id) {
		e.refuse("guest_id %q is not known: give one such as ubuntu64Guest or otherLinux64Guest", id)
	}
	return guestOS(id)
}
