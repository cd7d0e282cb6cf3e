package lab_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/vmware/govmomi/vim25/types"
)

// standard spells out "@" as the namespace of standard switches.
func standard(commands string) string {
	return strings.ReplaceAll(commands, "@", "esxcli network vswitch standard")
}

func TestEsxcliSwitches(t *testing.T) {
	c := newConsole(t)
	c.ok(standard(`@ add --vswitch-name=lab -P 64; @ set -v lab --mtu=9000 -c both; @ uplink add -u vmnic1 -v lab
		@ policy security set -v lab -p true; @ policy shaping set -v lab -e true -b 1000 -k 2000 -t 4`))
	assert.Contains(t, c.ok(standard("@ policy failover get -v lab")), "   Unused Adapters: vmnic1\n")
	assert.Contains(t,
		c.ok(standard("@ policy failover set -v lab -a vmnic1 -l mac -b false; @ policy failover get -v lab")),
		"Load Balancing: srcmac\n")
	assert.Contains(t, c.ok(standard("@ list -v lab")), "   Configured Ports: 64\n   MTU: 9000\n   CDP Status: both\n")
	policy := c.host().Config.Network.Vswitch[1].Spec.Policy
	assert.True(t, *policy.Security.AllowPromiscuous && *policy.NicTeaming.RollingOrder)
	assert.Equal(t, []string{"vmnic1"}, policy.NicTeaming.NicOrder.ActiveNic)
	assert.Equal(t, types.HostNetworkTrafficShapingPolicy{
		Enabled: new(true), AverageBandwidth: 1e6, PeakBandwidth: 2e6, BurstSize: 512,
	}, *policy.ShapingPolicy)

	for command, complaint := range map[string]string{
		"@ add -v lab":                            "A portset with this name already exists",
		"@ uplink add -u vmnic1 -v lab":           "Uplink already exists: vmnic1",
		"@ uplink remove -u vmnic0 -v lab":        "No such uplink: vmnic0",
		"@ policy failover set -v lab -l srcport": "Invalid load balancing",
		"@ set -v lab --mtu=big":                  "type mismatch",
		"@ set --mtu=1500":                        "Missing required parameter",
		"@ list --formatter=xml":                  "Invalid option",
		"esxcli --formatter=json storage":         "formatter",
	} {
		c.fails(standard(command), 1, complaint)
	}
	c.ok(standard("@ uplink remove -u vmnic1 -v lab; @ remove -v lab"))
	assert.Len(t, c.host().Config.Network.Vswitch, 1)
}

func TestEsxcliPortGroups(t *testing.T) {
	c := newConsole(t)
	group := func() types.HostPortGroupSpec { return c.host().Config.Network.Portgroup[2].Spec }
	c.ok(standard(`@ portgroup add -p 'a, <b>' -v vSwitch0; @ portgroup set -p 'a, <b>' -v 12
		@ portgroup policy security set -p 'a, <b>' --allow-promiscuous=true --allow-mac-change=true`))
	c.find("Network", "a, <b>")
	assert.EqualValues(t, 12, group().VlanId)
	c.ok(standard("@ portgroup policy security set -p 'a, <b>' -u --allow-forged-transmits=true"))
	assert.Equal(t, &types.HostNetworkSecurityPolicy{ForgedTransmits: new(true)}, group().Policy.Security)
	assert.Contains(t, c.ok(standard("@ portgroup policy security get -p 'a, <b>'")),
		"Override Vswitch Allow Promiscuous: false\n")

	const list = " network vswitch standard portgroup list"
	assert.Regexp(t, `(?s)^ActiveClients,Name,VLANID,VirtualSwitch,\n.*\n0,"a, <b>",12,vSwitch0,\n$`,
		c.ok("esxcli --formatter=csv"+list))
	assert.Contains(t, c.ok("esxcli --formatter xml"+list),
		"         <field name=\"Name\">\n            <string>a, &lt;b&gt;</string>\n")
	assert.Contains(t, c.ok("esxcli --formatter=keyvalue"+list), "Portgroup.VLANID.integer=12\n")

	c.fails(standard("@ portgroup add -p 'a, <b>' -v vSwitch0"), 1, "already exists")
	c.fails(standard("@ portgroup set -p none -v 1"), 1, "Sysinfo error: Not found")
	c.fails(standard("vim-cmd vmsvc/power.on $G; @ portgroup remove -p 'VM Network' -v vSwitch0"), 1, "in use")
	c.ok(standard("@ portgroup remove -p 'a, <b>' -v vSwitch0"))
	assert.Empty(t, c.every("Network", "a, <b>"))
}

func TestEsxcliFilesystems(t *testing.T) {
	out := newConsole(t).ok("esxcli --formatter=csv storage filesystem list")
	assert.Regexp(t,
		`(?s)^Free,MountPoint,Mounted,Size,Type,UUID,VolumeName,\n.*,VMFS-6,[-0-9a-f]+,Fast SSD 1,\n.*,NFS,.*,vfat,`,
		out)
}
