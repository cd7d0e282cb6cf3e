package lab

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	toolsRunning = string(types.VirtualMachineToolsRunningStatusGuestToolsRunning)
	toolsVersion = 12416
)

// guestIdentity is what customization has written into a guest.
type guestIdentity struct {
	hostName  string
	addresses map[string][]netip.Prefix // by MAC; other NICs use DHCP
}

func init() {
	computed("guestHeartbeatStatus", func(_ *call, v *vm) any { return v.heartbeat() })
}

func (v *vm) heartbeat() types.ManagedEntityStatus {
	if v.Guest.ToolsRunningStatus == toolsRunning {
		return types.ManagedEntityStatusGreen
	}
	return types.ManagedEntityStatusGray
}

// inGuest runs work once the guest has had its time, unless the VM's power changes first. What a
// test asks for through Admin happens at once.
func (c *call) inGuest(v *vm, work func()) {
	delay, epoch := c.guestOf(v).Delay, v.epoch
	if delay == 0 && c.raw != nil && c.session.Key == adminSession {
		work()
		return
	}
	c.after(cmp.Or(delay, c.opts.GuestTime), func() {
		if v.epoch == epoch {
			work()
		}
	})
}

func (c *call) boot(v *vm) {
	v.stopTools()
	v.boots++
	if c.guestOf(v).NoTools {
		v.Guest.ToolsStatus, v.Guest.ToolsVersionStatus2 = types.VirtualMachineToolsStatusToolsNotInstalled, "guestToolsNotInstalled"
		return
	}
	c.inGuest(v, func() {
		c.startTools(v)
		if v.customization != nil {
			c.customizeGuest(v)
		}
		c.saveVM(v)
	})
}

func (v *vm) stopTools() {
	v.epoch++
	*v.Guest = types.GuestInfo{
		GuestState: "notRunning", ToolsStatus: types.VirtualMachineToolsStatusToolsNotRunning, ToolsRunningStatus: "guestToolsNotRunning",
		ToolsVersionStatus2: "guestToolsUnmanaged", ToolsVersion: v.Guest.ToolsVersion, CustomizationInfo: v.Guest.CustomizationInfo,
		GuestOperationsReady: new(false),
	}
}

func (l *Lab) startTools(v *vm) {
	habits, guest, config := l.guestOf(v), v.Guest, v.Config
	if habits.NoTools {
		return
	}
	guest.GuestState, guest.ToolsStatus, guest.ToolsRunningStatus = "running", types.VirtualMachineToolsStatusToolsOk, toolsRunning
	guest.ToolsVersion, guest.GuestOperationsReady, guest.HwVersion = strconv.Itoa(toolsVersion), new(true), config.Version
	guest.GuestId, guest.GuestFamily, guest.GuestFullName = config.GuestId, guestFamily(config.GuestId), config.GuestFullName
	config.Tools.ToolsVersion = toolsVersion
	setExtra(config, "guestinfo.vmtools.versionNumber", guest.ToolsVersion)
	setExtra(config, "guestinfo.vmtools.description", "open-vm-tools 12.4.0")
	setExtra(config, "guestinfo.appInfo", fmt.Sprintf(`{"version":"1","updateCounter":"%d"}`, v.boots))
	setExtra(config, "guestInfo.detailed.data", "bitness='64' prettyName='"+config.GuestFullName+"'")
	if habits.BlanksUserData {
		for _, key := range []string{"guestinfo.userdata", "guestinfo.vendordata"} {
			if extraIndex(config, key) >= 0 {
				setExtra(config, key, "---")
				setExtra(config, key+".encoding", "")
			}
		}
	}
	l.refreshGuestNetwork(v)
}

// refreshGuestNetwork makes running Tools report the guest's name and addresses.
func (l *Lab) refreshGuestNetwork(v *vm) {
	guest := v.Guest
	if guest.ToolsRunningStatus != toolsRunning {
		return
	}
	guest.HostName, guest.IpAddress, guest.Net = cmp.Or(v.identity.hostName, "localhost"), "", nil
	if l.guestOf(v).DockerBridge {
		guest.Net = append(guest.Net, guestNIC("02:42:ac:11:00:01", -1, []netip.Prefix{netip.MustParsePrefix("172.17.0.1/16")}))
	}
	for _, nic := range nicsOf(v.devices()) {
		info := guestNIC(nic.MacAddress, nic.Key, l.addressesOf(v, nic))
		if network := l.networkOf(get[*mo.HostSystem](l, *v.Runtime.Host), nic.Backing); network != nil {
			info.Network = unescapeName(network.Name)
		}
		guest.Net = append(guest.Net, info)
	}
	for _, nic := range guest.Net {
		for _, address := range nic.IpAddress {
			if guest.IpAddress == "" && netip.MustParseAddr(address).IsGlobalUnicast() {
				guest.IpAddress = address
			}
		}
	}
}

// addressesOf gives a connected NIC a link-local address, and then its static ones or a lease from
// the range reserved for benchmarks.
func (l *Lab) addressesOf(v *vm, nic *types.VirtualEthernetCard) []netip.Prefix {
	mac, err := net.ParseMAC(nic.MacAddress)
	if err != nil || nic.Connectable == nil || !nic.Connectable.Connected {
		return nil
	}
	local := netip.AddrFrom16([16]byte{0: 0xfe, 0x80, 8: mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]})
	addresses := append([]netip.Prefix{netip.PrefixFrom(local, 64)}, v.identity.addresses[nic.MacAddress]...)
	if (len(addresses) == 1 || !addresses[1].Addr().Is4()) && !l.guestOf(v).NoDHCP {
		addresses = append(addresses, netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18 + mac[3]&1, mac[4], mac[5]}), 15))
	}
	return addresses
}

func guestNIC(mac string, key int32, addresses []netip.Prefix) types.GuestNicInfo {
	nic := types.GuestNicInfo{MacAddress: mac, DeviceConfigId: key, Connected: len(addresses) > 0, IpConfig: &types.NetIpConfigInfo{}}
	for _, address := range addresses {
		nic.IpAddress = append(nic.IpAddress, address.Addr().String())
		nic.IpConfig.IpAddress = append(nic.IpConfig.IpAddress, types.NetIpConfigInfoIpAddress{
			IpAddress: address.Addr().String(), PrefixLength: int32(address.Bits()), State: "preferred",
		})
	}
	return nic
}
