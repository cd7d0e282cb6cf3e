package lab

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type portBacking = types.VirtualEthernetCardDistributedVirtualPortBackingInfo

const manualMAC = "manual"

func nicsOf(devices []device) []*types.VirtualEthernetCard {
	var nics []*types.VirtualEthernetCard
	for _, nic := range devicesOf[types.BaseVirtualEthernetCard](devices) {
		nics = append(nics, nic.GetVirtualEthernetCard())
	}
	return nics
}

// networkOf returns the network that a backing names among those that a host reaches, or nil.
func (l *Lab) networkOf(host *mo.HostSystem, backing types.BaseVirtualDeviceBackingInfo) *mo.Network {
	for _, r := range host.Network {
		if l.backs(l.objects[r], backing) {
			return l.network(r)
		}
	}
	return nil
}

func (l *Lab) backs(network mo.Reference, backing types.BaseVirtualDeviceBackingInfo) bool {
	switch backing := backing.(type) {
	case *types.VirtualEthernetCardNetworkBackingInfo:
		return network != nil && network.Reference().Type == "Network" && part[mo.Network](network).Name == escapeLiteral(backing.DeviceName)
	case *portBacking:
		group := part[mo.DistributedVirtualPortgroup](network)
		if group == nil || group.Key != backing.Port.PortgroupKey || isTrue(group.Config.Uplink) || group.Config.DistributedVirtualSwitch == nil {
			return false
		}
		return part[mo.DistributedVirtualSwitch](l.objects[*group.Config.DistributedVirtualSwitch]).Uuid == backing.Port.SwitchUuid
	case *types.VirtualEthernetCardOpaqueNetworkBackingInfo:
		if opaque := part[mo.OpaqueNetwork](network); opaque != nil {
			summary, ok := opaque.Summary.(*types.OpaqueNetworkSummary)
			return ok && summary.OpaqueNetworkId == backing.OpaqueNetworkId && summary.OpaqueNetworkType == backing.OpaqueNetworkType
		}
	}
	return false
}

func (e *edit) connectNIC(nic *types.VirtualEthernetCard, old device) fault {
	was := &types.VirtualEthernetCard{}
	if old != nil {
		was = old.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
	}
	if nic.Connectable == nil {
		nic.Connectable = &types.VirtualDeviceConnectInfo{StartConnected: true, AllowGuestControl: true, Connected: e.isLive()}
	}
	if nic.WakeOnLanEnabled == nil {
		nic.WakeOnLanEnabled = new(true)
	}
	if f := e.plugIn(nic, was.Backing); f != nil {
		return f
	}
	return e.addressNIC(nic, was)
}

func (e *edit) plugIn(nic *types.VirtualEthernetCard, old types.BaseVirtualDeviceBackingInfo) fault {
	network := e.networkOf(e.host, nic.Backing)
	standard, isStandard := nic.Backing.(*types.VirtualEthernetCardNetworkBackingInfo)
	if before, ok := old.(*types.VirtualEthernetCardNetworkBackingInfo); ok && isStandard && before.DeviceName == standard.DeviceName {
		nic.Backing = before // its port group may be gone
		return nil
	}
	if network == nil {
		return because(&types.InvalidDeviceBacking{}, "Host %s has no such network.", e.host.Name)
	}
	if isStandard {
		standard.Network, standard.UseAutoDetect = new(network.Self), new(false)
	}
	if port, ok := nic.Backing.(*portBacking); ok {
		before, ok := old.(*portBacking)
		if port.Port.PortKey == "" { // even within the same group, this moves the NIC
			e.assignPort(port)
		} else if !ok || before.Port.PortKey != port.Port.PortKey || before.Port.PortgroupKey != port.Port.PortgroupKey {
			return because(&types.InvalidDeviceBacking{}, "Port %s is in use, or not in the port group.", port.Port.PortKey)
		}
	}
	return nil
}

func (l *Lab) assignPort(backing *portBacking) {
	l.serial++
	backing.Port.PortKey, backing.Port.ConnectionCookie = strconv.Itoa(l.serial), int32(l.serial)
}

// forgetManualMAC keeps an edit that asks for an automatic address from inheriting the manual one.
func forgetManualMAC(nic, old *types.VirtualEthernetCard) {
	if old.AddressType == manualMAC && nic.AddressType != "" && !strings.EqualFold(nic.AddressType, manualMAC) {
		nic.MacAddress, old.MacAddress = "", ""
	}
}

func (e *edit) addressNIC(nic, old *types.VirtualEthernetCard) fault {
	nic.AddressType, nic.MacAddress = strings.ToLower(nic.AddressType), strings.ToLower(nic.MacAddress)
	mac, err := net.ParseMAC(nic.MacAddress)
	isValid := err == nil && len(mac) == 6 && mac.String() == nic.MacAddress && mac[0]&1 == 0
	switch {
	case !slices.Contains([]string{"", manualMAC, "generated", "assigned"}, nic.AddressType):
		return badDevice("'%s' is not an address type.", nic.AddressType)
	case !isValid && (nic.MacAddress != "" || nic.AddressType == manualMAC):
		return badDevice("'%s' is not a valid MAC address.", nic.MacAddress)
	case nic.AddressType == manualMAC:
	case old.MacAddress != "" && nic.MacAddress != old.MacAddress:
		return badDevice("Only a manual MAC address can be changed.")
	case nic.MacAddress == "" || nic.AddressType == "":
		e.automaticMAC(nic, e.isLive())
	}
	return nil
}

// automaticMAC gives a NIC a new address. A lone host makes one only when the VM runs.
func (l *Lab) automaticMAC(nic *types.VirtualEthernetCard, isRunning bool) {
	l.serial++
	n := l.serial
	nic.AddressType, nic.MacAddress = "generated", ""
	if l.isVCenter() {
		nic.AddressType, nic.MacAddress = "assigned", fmt.Sprintf("00:50:56:%02x:%02x:%02x", 0x80|n>>16&0x3f, n>>8&0xff, n&0xff)
	} else if isRunning {
		nic.MacAddress = fmt.Sprintf("00:0c:29:%02x:%02x:%02x", n>>16&0xff, n>>8&0xff, n&0xff)
	}
}
