package customize

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// Difference is an option for which Tools reports something else. What it does not report is no difference.
type Difference struct{ Option, Reported string }

// Differences compares the guest's name and DNS servers.
func (o Options) Differences(guest types.GuestInfo) (all []Difference) {
	want, _, _ := strings.Cut(strings.TrimSpace(o.Hostname), ".")
	have, _, _ := strings.Cut(guest.HostName, ".")
	if want != "" && have != "" && !strings.EqualFold(want, have) {
		all = append(all, Difference{"hostname", strconv.Quote(guest.HostName)})
	}
	return append(all, missingServers(o.DNSServers, guest)...)
}

// Differences compares the addresses of the card with a device key.
func (a Addressing) Differences(guest types.GuestInfo, key int32) []Difference {
	i := slices.IndexFunc(guest.Net, func(nic types.GuestNicInfo) bool { return nic.DeviceConfigId == key })
	if i < 0 {
		return nil
	}
	return slices.Concat(
		compareAddress("ip", "netmask", a.IP, a.Netmask, guest.Net[i]),
		compareAddress("ipv6", "netmaskv6", a.IPv6, a.NetmaskV6, guest.Net[i]),
		compareGateway("gateway", a.Gateway, guest),
		compareGateway("gatewayv6", a.GatewayV6, guest),
		missingServers(a.DNSServers, guest),
	)
}

func compareAddress(option, maskOption string, want Address, mask Mask, nic types.GuestNicInfo) []Difference {
	for _, entry := range core.Copy(nic.IpConfig).IpAddress {
		address, _ := netip.ParseAddr(entry.IpAddress)
		length := Mask(entry.PrefixLength)
		if want.IsValid() && address == want.Addr && length != 0 && length != cmp.Or(mask, want.Mask) {
			return []Difference{{maskOption, netip.PrefixFrom(address, int(length)).String()}}
		}
	}
	return lacking(option, want, site.NICAddresses(nic))
}

func compareGateway(option string, want Address, guest types.GuestInfo) []Difference {
	var gateways []string
	for _, stack := range guest.IpStack {
		for _, route := range core.Copy(stack.IpRouteConfig).IpRoute {
			if route.PrefixLength == 0 {
				gateways = append(gateways, route.Gateway.IpAddress)
			}
		}
	}
	return lacking(option, want, gateways)
}

func missingServers(wanted []Address, guest types.GuestInfo) []Difference {
	var servers []string
	for _, stack := range guest.IpStack {
		servers = append(servers, core.Copy(stack.DnsConfig).IpAddress...)
	}
	for _, nic := range guest.Net {
		servers = append(servers, core.Copy(nic.DnsConfig).IpAddress...)
	}
	for _, want := range wanted {
		if difference := lacking("dns_servers", want, servers); difference != nil {
			return difference
		}
	}
	return nil
}

// lacking counts only routable addresses of want's family: a link-local one or a local resolver tells nothing.
func lacking(option string, want Address, reported []string) []Difference {
	var others []string
	for _, text := range reported {
		address, _ := netip.ParseAddr(text)
		switch {
		case !want.IsValid() || address == want.Addr:
			return nil
		case address.IsGlobalUnicast() && address.Is4() == want.Is4():
			others = appendNew(others, text)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return []Difference{{option, strings.Join(others, ", ")}}
}
