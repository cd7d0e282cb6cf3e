package vmxspec

import (
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

const firstNICKey, firstNICUnit, maxNICs = 4000, 7, 10

var (
	nicModels = map[string]string{
		"VirtualVmxnet3": "vmxnet3", "VirtualVmxnet2": "vmxnet", "VirtualVmxnet": "vmxnet",
		"VirtualE1000": "e1000", "VirtualE1000e": "e1000e", "VirtualPCNet32": "vlance",
	}
	// With a static address outside this range, power-on fails unless the check is off.
	staticRange = regexp.MustCompile(`^00:50:56:[0-3]`)
)

func (e *Edit) describeNIC(slot string, d types.BaseVirtualEthernetCard) description {
	card, model := d.GetVirtualEthernetCard(), typeName(d)
	if nicModels[model] == "" {
		e.refuse("%s: no .vmx keys are known for a %s: choose another device_type", slot, model)
	}
	described := connection(slot, card.Connectable)
	described.handled = append(described.handled,
		"AddressType", "MacAddress", "WakeOnLanEnabled", "UptCompatibilityEnabled")
	described.entries = append(described.entries, entry{slot + ".virtualDev", nicModels[model]})
	described.entries = append(described.entries, address(slot, card)...)
	if model == "VirtualVmxnet2" {
		described.entries = append(described.entries, entry{slot + ".features", "15"})
	}
	if card.WakeOnLanEnabled != nil {
		described.entries = append(described.entries, entry{slot + ".wakeOnPcktRcv", boolean(*card.WakeOnLanEnabled)})
	}
	if card.UptCompatibilityEnabled != nil {
		described.entries = append(described.entries,
			entry{slot + ".uptCompatibility", boolean(*card.UptCompatibilityEnabled)})
	}
	if backing, ok := card.Backing.(*types.VirtualEthernetCardNetworkBackingInfo); ok {
		described.entries = append(described.entries, entry{slot + ".networkName", backing.DeviceName})
		described.handled = append(described.handled, "Backing.DeviceName", "Backing.Network")
	}
	if isUnrestricted(card.ResourceAllocation) {
		described.handled = append(described.handled, "ResourceAllocation")
	}
	return described
}

// isUnrestricted is true for what the host reports of every NIC on a standard switch.
func isUnrestricted(a *types.VirtualEthernetCardResourceAllocation) bool {
	return a != nil && core.Or(a.Reservation, 0) == 0 && core.Or(a.Limit, -1) < 0 &&
		a.Share.Level == types.SharesLevelNormal
}

func address(slot string, card *types.VirtualEthernetCard) []entry {
	kind, static, generated, check := "generated", "", card.MacAddress, ""
	switch strings.ToLower(card.AddressType) {
	case "manual":
		kind, static, generated = "static", card.MacAddress, ""
		if !staticRange.MatchString(static) {
			check = "FALSE"
		}
	case "assigned":
		kind = "vpx"
	}
	return []entry{
		{slot + ".addressType", kind}, {slot + ".address", static},
		{slot + ".generatedAddress", generated}, {slot + ".checkMACAddress", check},
	}
}
