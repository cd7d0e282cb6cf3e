package network

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// menu holds the values that a drawn task may give each option, good and bad.
type menu map[string][]any

var (
	flags  = []any{true, false, "yes", "inherited"}
	bools  = []any{true, false}
	limits = []any{
		map[string]any{"enabled": false}, map[string]any{"enabled": true}, map[string]any{"inherited": true},
		map[string]any{"peak_bandwidth": 15},
		map[string]any{"enabled": true, "average_bandwidth": 10, "peak_bandwidth": 20, "burst_size": 30},
	}
	nics    = []any{[]string{}, []string{"vmnic0"}, []string{"vmnic1"}, []string{"vmnic1", "vmnic0"}, "inherited"}
	uplinks = []any{[]string{}, "Uplink 1", []string{"Uplink 2", "Uplink 1"}, "inherited", "Uplink 9"}

	policyMenu = menu{
		"security.promiscuous_mode": flags, "security.forged_transmits": flags, "security.mac_changes": flags,
		"teaming.notify_switches": flags, "teaming.failback": flags,
		"teaming.load_balancing": {
			"loadbalance_ip", "loadbalance_srcmac", "failover_explicit", "loadbalance_loadbased", "inherited",
		},
		"teaming.network_failure_detection": {"beacon_probing", "link_status_only", "inherited"},
	}
	hostMenu = policyMenu.with(menu{
		"teaming.active_adapters": nics, "teaming.standby_adapters": nics, "traffic_shaping": limits,
	})
	switchMenu   = hostMenu.with(menu{"nics": nics, "mtu": {1400, 1500, 9000}, "number_of_ports": {128, 64}})
	standardMenu = hostMenu.with(menu{
		"vlan_id": {0, 7, "4095", "1-5"}, "security.inherited": bools, "teaming.inherited": bools,
	})
	dvMenu = policyMenu.with(menu{
		"vlan_id": {0, 101, "1-5,9", "inherited", 4095}, "vlan_trunk": bools, "vlan_private": bools,
		"description":  {"", "a"},
		"port_binding": {"static", "ephemeral"}, "port_allocation": {"fixed", "elastic"},
		"num_ports": {0, 4, 16}, "net_flow": flags,
		"security.inherited": bools, "teaming.inherited": bools, "teaming.inbound_policy": flags,
		"teaming.active_adapters": uplinks, "teaming.standby_adapters": uplinks, "in_traffic_shaping": limits,
		"out_traffic_shaping":  limits,
		"mac_learning.enabled": bools, "mac_learning.limit": {0, 9}, "mac_learning.inherited": bools,
		"port_policy.vlan_override": bools, "port_policy.block_override": bools,
	})

	// moves lists what else an option may change, by the server's rules.
	moves = map[string][]string{
		"nics": {"teaming.active_adapters", "teaming.standby_adapters"}, "teaming.inherited": {"teaming"},
		"security.inherited":       {"security", "mac_learning"},
		"teaming.active_adapters":  {"teaming.standby_adapters"},
		"teaming.standby_adapters": {"teaming.active_adapters"},
		"vlan_id":                  {"vlan_trunk", "vlan_private"}, "port_binding": {"port_allocation", "num_ports"},
		"mac_learning.inherited": {"mac_learning"},
	}
)

func (m menu) with(more menu) menu {
	maps.Copy(more, m)
	return more
}

// draw returns a task, and the options that it may change.
func (m menu) draw(random *rand.Rand, base map[string]any) (task map[string]any, listed []string) {
	task, options := maps.Clone(base), slices.Sorted(maps.Keys(m))
	for range 1 + random.IntN(3) {
		option := options[random.IntN(len(options))]
		value := m[option][random.IntN(len(m[option]))]
		listed = append(append(listed, option), moves[option]...)
		if policy, key, nested := strings.Cut(option, "."); nested {
			if task[policy] == nil {
				task[policy] = map[string]any{}
			}
			task[policy].(map[string]any)[key] = value
		} else {
			task[option] = value
		}
	}
	return task, listed
}

// held is what the server holds, by the option that sets it.
type held map[string]any

func (h held) without(listed []string) held {
	maps.DeleteFunc(h, func(key string, _ any) bool {
		return slices.ContainsFunc(listed, func(option string) bool {
			return key == option || strings.HasPrefix(key, option+".")
		})
	})
	return h
}

func or[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

func heldByHost(p types.HostNetworkPolicy, more held) held {
	s, t := or(p.Security), or(p.NicTeaming)
	maps.Copy(more, held{
		"security.promiscuous_mode": s.AllowPromiscuous, "security.forged_transmits": s.ForgedTransmits,
		"security.mac_changes":    s.MacChanges,
		"teaming.notify_switches": t.NotifySwitches, "teaming.failback": t.RollingOrder,
		"teaming.load_balancing":            t.Policy,
		"teaming.network_failure_detection": or(t.FailureCriteria).CheckBeacon, "traffic_shaping": p.ShapingPolicy,
		"teaming.active_adapters": or(t.NicOrder).ActiveNic, "teaming.standby_adapters": or(t.NicOrder).StandbyNic,
	})
	return more
}

func heldByDVS(r *rig.Rig) held {
	group, s := r.DVPortGroup("app")
	c, mac, t := group.Config, s.MacManagementPolicy, s.UplinkTeamingPolicy
	policy := c.Policy.(*types.VMwareDVSPortgroupPolicy)
	return held{
		"vlan_id": s.Vlan, "description": c.Description, "port_binding": c.Type,
		"port_allocation": c.AutoExpand, "num_ports": c.NumPorts,
		"security.promiscuous_mode": mac.AllowPromiscuous, "security.forged_transmits": mac.ForgedTransmits,
		"security.mac_changes": mac.MacChanges,
		"mac_learning.enabled": mac.MacLearningPolicy.Enabled,
		"mac_learning.limit":   mac.MacLearningPolicy.Limit, "net_flow": s.IpfixEnabled,
		"teaming.notify_switches": t.NotifySwitches, "teaming.failback": t.RollingOrder,
		"teaming.load_balancing": t.Policy,
		"teaming.inbound_policy": t.ReversePolicy, "teaming.network_failure_detection": t.FailureCriteria,
		"teaming.active_adapters": t.UplinkPortOrder, "in_traffic_shaping": s.InShapingPolicy,
		"out_traffic_shaping":        s.OutShapingPolicy,
		"port_policy.vlan_override":  policy.VlanOverrideAllowed,
		"port_policy.block_override": policy.BlockOverrideAllowed,
	}
}

// checkDrawn plays drawn tasks one after another. Each is refused with no write, or does what its
// dry run said, leaves nothing for a second run, and changes nothing that it does not list.
func checkDrawn(t *testing.T, r *rig.Rig, module, object string, m menu, rounds int, read func() held) {
	const seed = 1
	random, base, changed, refused := rand.New(rand.NewPCG(seed, 0)), r.Args(object), 0, 0
	r.Must(module, base)
	for range rounds {
		task, listed := m.draw(random, base)
		about, before := fmt.Sprint(task), read()
		dry, result := r.DryRun(module, task), r.Run(module, task)
		require.Equal(t, dry.Msg, result.Msg, about)
		require.Equal(t, dry.Changes, result.Changes, about)
		if result.Failed {
			require.Empty(t, result.Writes(), about)
			require.NotContains(t, result.Msg, "internal error", about)
			refused++
			continue
		}
		require.Equal(t, dry.Get("portgroup"), result.Get("portgroup"), about)
		require.Equal(t, dry.Get("vswitch"), result.Get("vswitch"), about)
		require.Equal(t, result.Changed, len(result.Writes()) > 0, about)
		if result.Changed {
			again := r.Run(module, task)
			require.False(t, again.Failed || again.Changed, about)
			require.Equal(t, before.without(listed), read().without(listed), about)
			changed++
		}
	}
	require.Greater(t, changed, rounds/5)
	require.Positive(t, refused)
}

func TestDrawnSwitchTasks(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		checkDrawn(t, r, vswitch, "{switch: vSwitch0}", switchMenu, 50, func() held {
			s := r.VSwitch(host, "vSwitch0")
			return heldByHost(*s.Spec.Policy, held{"nics": s.Pnic, "mtu": s.Mtu, "number_of_ports": s.Spec.NumPorts})
		})
	}, lab.ESXi, lab.Free)
}

func TestDrawnStandardTasks(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(vswitch, "{switch: vSwitch0, nics: [vmnic0, vmnic1]}")
		checkDrawn(t, r, portgroup, web(""), standardMenu, 50, func() held {
			spec := r.PortGroup(host, "web").Spec
			return heldByHost(spec.Policy, held{"vlan_id": spec.VlanId})
		})
	}, lab.ESXi, lab.Free)
}

func TestDrawnDistributedTasks(t *testing.T) {
	rig.Slow(t)
	r := vCenter(t)
	checkDrawn(t, r, portgroup, app(""), dvMenu, 100, func() held { return heldByDVS(r) })
}
