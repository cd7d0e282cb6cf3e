package vmxfile

import (
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

var (
	wide = regexp.MustCompile(`_?64$`)

	// irregular lists where a guestId's stem is spelt another way in the file.
	irregular = strings.NewReplacer(
		"7Server", "7srv", "8Server", "8srv", "9Server", "9srv", "winLonghorn", "longhorn", "windowsHyperV",
		"winHyperV",
		"vmwarePhoton", "vmware-photon", "freebsd", "freeBSD", "Linux", "linux", "crx", "CRX",
	)
)

func guestOS(guestID string) string {
	return wide.ReplaceAllString(irregular.Replace(strings.Replace(guestID, "Guest", "", 1)), "-64")
}

// guestID takes a name that it does not know, a guestId among them, for "other".
func guestID(name string) string {
	for _, id := range types.VirtualMachineGuestOsIdentifier("").Strings() {
		if strings.EqualFold(guestOS(id), name) {
			return id
		}
	}
	return string(types.VirtualMachineGuestOsIdentifierOtherGuest)
}
