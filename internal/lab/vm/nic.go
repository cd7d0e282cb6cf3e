package vm

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/vim"
)

const manualMAC = "manual"

func (e *Edit) connectNIC(nic *types.VirtualEthernetCard, old machine.Device) vim.Fault {
	was := &types.VirtualEthernetCard{}
	if old != nil {
		was = old.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
	}
	if nic.Connectable == nil {
		nic.Connectable = &types.VirtualDeviceConnectInfo{
			StartConnected: true, AllowGuestControl: true, Connected: e.isLive(),
		}
	}
	if nic.WakeOnLanEnabled == nil {
		nic.WakeOnLanEnabled = new(true)
	}
	if e.isLive() && was.WakeOnLanEnabled != nil && *was.WakeOnLanEnabled != *nic.WakeOnLanEnabled {
		return e.VM.Need(machine.PoweredOff)
	}
	if f := e.plugIn(nic, was.Backing); f != nil {
		return f
	}
	return e.addressNIC(nic, was)
}

func (e *Edit) plugIn(nic *types.VirtualEthernetCard, old types.BaseVirtualDeviceBackingInfo) vim.Fault {
	network := networking.NetworkOf(e.Lab, e.host, nic.Backing)
	standard, isStandard := nic.Backing.(*types.VirtualEthernetCardNetworkBackingInfo)
	if before, ok := old.(*types.VirtualEthernetCardNetworkBackingInfo); ok && isStandard &&
		before.DeviceName == standard.DeviceName {
		nic.Backing = before // its port group may be gone
		return nil
	}
	if network == nil {
		return vim.Because(&types.InvalidDeviceBacking{}, "Host %s has no such network.", e.host.Name)
	}
	if isStandard {
		standard.Network, standard.UseAutoDetect = new(network.Self), new(false)
	}
	if port, ok := nic.Backing.(*machine.PortBacking); ok {
		before, ok := old.(*machine.PortBacking)
		if port.Port.PortKey == "" { // even within the same group, this moves the NIC
			assignPort(e.Lab, port)
		} else if !ok || before.Port.PortKey != port.Port.PortKey ||
			before.Port.PortgroupKey != port.Port.PortgroupKey {
			return vim.Because(&types.InvalidDeviceBacking{}, "Port %s is in use, or not in the port group.",
				port.Port.PortKey)
		}
	}
	return nil
}

func assignPort(l *kernel.Lab, backing *machine.PortBacking) {
	l.Serial++
	backing.Port.PortKey, backing.Port.ConnectionCookie = strconv.Itoa(l.Serial), int32(l.Serial)
}

// forgetManualMAC keeps an edit that asks for an automatic address from inheriting the manual one.
func forgetManualMAC(nic, old *types.VirtualEthernetCard) {
	if old.AddressType == manualMAC && nic.AddressType != "" && !strings.EqualFold(nic.AddressType, manualMAC) {
		nic.MacAddress, old.MacAddress = "", ""
	}
}

func (e *Edit) addressNIC(nic, old *types.VirtualEthernetCard) vim.Fault {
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
		automaticMAC(e.Lab, nic, e.isLive())
	}
	return nil
}

// automaticMAC gives a NIC a new address. A lone host makes one only when the VM runs.
func automaticMAC(l *kernel.Lab, nic *types.VirtualEthernetCard, isRunning bool) {
	l.Serial++
	n := l.Serial
	nic.AddressType, nic.MacAddress = "generated", ""
	if l.IsVCenter() {
		nic.AddressType = "assigned"
		nic.MacAddress = fmt.Sprintf("00:50:56:%02x:%02x:%02x", 0x80|n>>16&0x3f, n>>8&0xff, n&0xff)
	} else if isRunning {
		nic.MacAddress = fmt.Sprintf("00:0c:29:%02x:%02x:%02x", n>>16&0xff, n>>8&0xff, n&0xff)
	}
}
