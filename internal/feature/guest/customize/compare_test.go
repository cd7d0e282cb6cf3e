package customize

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/vmware/govmomi/vim25/types"
)

func TestDifferences(t *testing.T) {
	at := func(text string) Address { return Address{Addr: netip.MustParseAddr(text)} }
	guest := types.GuestInfo{
		HostName: "WEB.example.com",
		Net: []types.GuestNicInfo{{DeviceConfigId: 4000, IpConfig: &types.NetIpConfigInfo{
			IpAddress: []types.NetIpConfigInfoIpAddress{{IpAddress: "fe80::1"},
				{IpAddress: "10.0.0.5", PrefixLength: 24}},
		}}},
		IpStack: []types.GuestStackInfo{{
			DnsConfig: &types.NetDnsConfigInfo{IpAddress: []string{"127.0.0.53"}},
			IpRouteConfig: &types.NetIpRouteConfigInfo{IpRoute: []types.NetIpRouteConfigInfoIpRoute{
				{Network: "0.0.0.0", Gateway: types.NetIpRouteConfigInfoGateway{IpAddress: "10.0.0.1"}},
			}},
		}},
	}
	for name, c := range map[string]struct {
		card Addressing
		want []Difference
	}{
		"the same":         {Addressing{IP: at("10.0.0.5"), Netmask: 24, Gateway: at("10.0.0.1")}, nil},
		"address":          {Addressing{IP: at("10.0.0.6"), Netmask: 24}, []Difference{{"ip", "10.0.0.5"}}},
		"mask":             {Addressing{IP: at("10.0.0.5"), Netmask: 16}, []Difference{{"netmask", "10.0.0.5/24"}}},
		"gateway":          {Addressing{Gateway: at("10.0.0.2")}, []Difference{{"gateway", "10.0.0.1"}}},
		"only link-local":  {Addressing{IPv6: at("2001:db8::5"), NetmaskV6: 64, GatewayV6: at("2001:db8::1")}, nil},
		"a local resolver": {Addressing{DNSServers: []Address{at("10.0.0.53")}}, nil},
	} {
		assert.Equal(t, c.want, c.card.Differences(guest, 4000), name)
		assert.Empty(t, c.card.Differences(guest, 4001), name)
	}
	assert.Empty(t, Options{Hostname: "web.other.example"}.Differences(guest))
	assert.Equal(t, []Difference{{"hostname", `"WEB.example.com"`}}, Options{Hostname: "db"}.Differences(guest))

	guest.IpStack[0].DnsConfig.IpAddress = []string{"10.0.0.54"}
	servers := Options{DNSServers: []Address{at("10.0.0.53")}}
	assert.Equal(t, []Difference{{"dns_servers", "10.0.0.54"}}, servers.Differences(guest))
}
