package appliance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/ovf"

	"plumb.vmware/internal/core"
)

// item is one piece of hardware.
type item struct {
	ovf.ResourceAllocationSettingData
	EarlyID string `xml:"InstanceId"` // as the first exporters spelt it
}

func (it item) id() string { return strings.TrimSpace(cmp.Or(it.InstanceID, it.EarlyID)) }

func (it item) kind() ovf.CIMResourceType { return core.Or(it.ResourceType, 0) }

// subtype is the first of the item's alternatives that vSphere has, or else the first.
func (it item) subtype() string {
	listed := append(alternatives(text(it.ResourceSubType)), "")
	known := func(name string) bool {
		switch it.kind() {
		case ovf.ParallelScsiHba:
			return scsiModels[name] != ""
		case ovf.EthernetAdapter:
			return cardModels[name] != ""
		}
		return name == "ahci" || strings.HasPrefix(name, "vmware.")
	}
	return listed[max(0, slices.IndexFunc(listed[:len(listed)-1], known))]
}

func (it item) resource() string { return text(&append(slices.Clip(it.HostResource), "")[0]) }

// String names the item as the descriptor does.
func (it item) String() string {
	name := cmp.Or(strings.TrimSpace(it.ElementName), text(it.Caption), it.id())
	return fmt.Sprintf("%q (%s)", name, cmp.Or(it.subtype(), fmt.Sprint("resource type ", it.kind())))
}

// items returns the hardware of one deployment option, whose own items refine those of the same id.
func (h hardwareSection) items(option string) (chosen []item) {
	general := map[string]int{}
	all := slices.Concat(h.Items, h.Storage, h.Ports)
	for _, it := range all {
		if bound := text(it.Bound); !appliesTo(it.Configuration, option) || bound == "min" || bound == "max" {
			continue
		}
		id := fmt.Sprint(it.kind(), " ", it.id())
		i, seen := general[id]
		switch {
		case !seen || text(it.Configuration) == text(chosen[i].Configuration):
			general[id], chosen = len(chosen), append(chosen, it)
		case text(it.Configuration) != "":
			chosen[i] = it.over(chosen[i])
		default:
			chosen[i] = chosen[i].over(it)
		}
	}
	return chosen
}

func (it item) over(base item) item {
	it.ResourceSubType, it.Parent = cmp.Or(it.ResourceSubType, base.ResourceSubType), cmp.Or(it.Parent, base.Parent)
	it.Address, it.AddressOnParent = cmp.Or(it.Address, base.Address), cmp.Or(it.AddressOnParent, base.AddressOnParent)
	it.VirtualQuantity = cmp.Or(it.VirtualQuantity, base.VirtualQuantity)
	it.AllocationUnits = cmp.Or(it.AllocationUnits, base.AllocationUnits)
	it.Reservation, it.Limit = cmp.Or(it.Reservation, base.Reservation), cmp.Or(it.Limit, base.Limit)
	it.CoresPerSocket = cmp.Or(it.CoresPerSocket, base.CoresPerSocket)
	it.AutomaticAllocation = cmp.Or(it.AutomaticAllocation, base.AutomaticAllocation)
	if len(it.HostResource) == 0 {
		it.HostResource = base.HostResource
	}
	if len(it.Connection) == 0 {
		it.Connection = base.Connection
	}
	it.Config = slices.Concat(base.Config, it.Config)
	return it
}
