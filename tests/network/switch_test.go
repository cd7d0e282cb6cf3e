package network

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func onSwitch(name, args string) string {
	return `{switch: "` + name + `", esxi_hostname: "${HOST}", ` + args + "}"
}

func TestSwitchKeepsWhatTheTaskLeavesOut(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Converge(vswitch,
			onSwitch("lab", "nic_name: vmnic1, mtu: 9000, number_of_ports: 32, network_policy: {mac_changes: true}"))
		before := r.VSwitch(host, "lab").Spec
		r.Unchanged(vswitch, onSwitch("lab", ""))
		r.Converge(vswitch, onSwitch("lab", "teaming_policy: {load_balance_policy: loadbalance_srcmac}"))
		before.Policy.NicTeaming.Policy = "loadbalance_srcmac"
		require.Equal(t, before, r.VSwitch(host, "lab").Spec)
	})
}

func TestManagementUplinkMayBeSwappedButNotTaken(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		refused := r.Refused(vswitch, onSwitch("vSwitch0", "nics: []"),
			"nics: this would cut off the management network", "vmk0")
		require.Empty(t, refused.Warnings)
		r.Refused(vswitch, onSwitch("vSwitch0", "teaming: {active_adapters: []}"),
			"teaming: this would cut off the management network")
		r.Refused(vswitch, onSwitch("vSwitch0", "mtu: 1400"), "mtu", "vmk0")
		r.Converge(vswitch, onSwitch("vSwitch0", "nics: [vmnic1]"))
		require.Equal(t, []string{"vmnic1"},
			r.PortGroup(host, "Management Network").ComputedPolicy.NicTeaming.NicOrder.ActiveNic)

		r.Must(portgroup,
			`{portgroup: Management Network, switch: vSwitch0, hosts: "${HOST}", teaming: {active_adapters: vmnic1}}`)
		r.Refused(vswitch, onSwitch("vSwitch0", "nics: [vmnic0]"), "cut off the management network",
			`Keep one of "vmnic1"`)
		r.Converge(vswitch, onSwitch("vSwitch0", "nics: [vmnic0, vmnic1], teaming: {standby_adapters: vmnic0}"))
		r.Unchanged(vswitch, onSwitch("vSwitch0", "nics: 'vmnic1, vmnic0'"))
		order := types.HostNicOrderPolicy{ActiveNic: []string{"vmnic1"}, StandbyNic: []string{"vmnic0"}}
		require.Equal(t, order, *r.VSwitch(host, "vSwitch0").Spec.Policy.NicTeaming.NicOrder)
	})
}

func TestSwitchRefusals(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		r.Refused(vswitch, onSwitch("lab", "nics: vmnic0"), `uplink of the switch "vSwitch0"`)
		r.Refused(vswitch, onSwitch("lab", "nics: vmnic7"), `no uplink "vmnic7"`, `"vmnic1"`)
		r.Refused(vswitch, onSwitch("lab", "teaming: {active_adapters: vmnic1}"), "teaming.active_adapters")
		r.Refused(vswitch, onSwitch("lab", "mtu: 9001"), "mtu")
		r.Refused(vswitch, onSwitch("lab", "permissions: []"), "vsphere_portgroup")
		r.Refused(vswitch, onSwitch("a/b", ""), "slash")
		r.Refused(vswitch, onSwitch("vSwitch0", "state: absent"), `"VM Network"`, "vmk0")
		r.Must(vswitch, onSwitch("lab", ""))
		r.Must(portgroup, `{portgroup: idle, switch: lab, hosts: "${HOST}"}`)
		r.Refused(vswitch, onSwitch("lab", "state: absent"), `"idle"`)
		if r.Mode == lab.VCenter {
			r.Refused(vswitch, "{switch: lab}", "esxi_hostname", "DC0_C0_H1")
			r.Refused(vswitch, onSwitch("DVS0", "state: absent"), "distributed")
		}
	})
}

func TestPortCountOfAnExistingSwitchNeedsTheAPI(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := onSwitch("vSwitch0", "number_of_ports: 256, mtu: 1600")
		if r.Mode == lab.Free {
			r.Refused(vswitch, task, "number_of_ports", "esxcli")
			return
		}
		require.Contains(t, r.Converge(vswitch, task).Warnings[0], "next starts")
		require.EqualValues(t, 256, r.VSwitch(host, "vSwitch0").Spec.NumPorts)
	})
}

func TestBeaconProbingGetsABeacon(t *testing.T) {
	r := vCenter(t)
	r.Converge(vswitch, onSwitch("vSwitch0", "teaming: {network_failure_detection: beacon_probing}"))
	require.NotNil(t, r.VSwitch(host, "vSwitch0").Spec.Bridge.(*types.HostVirtualSwitchBondBridge).Beacon)
}

func TestShellSaysHowFarItGot(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Mode: lab.Free})
	r.Must(vswitch, "{switch: lab}")
	system := object.NewHostNetworkSystem(r.Admin, *rig.Named[mo.HostSystem](r, host).ConfigManager.NetworkSystem)
	r.Lab.Inject(lab.Fault{Method: "ssh", Nth: 1, Before: func() {
		spec := types.HostVirtualSwitchSpec{
			NumPorts: 8, Bridge: &types.HostVirtualSwitchBondBridge{NicDevice: []string{"vmnic1"}},
		}
		assert.NoError(t, system.AddVirtualSwitch(t.Context(), "rival", &spec))
	}})
	result := r.Run(vswitch, "{switch: lab, mtu: 9000, nics: vmnic1}")
	require.True(t, result.Failed && result.Changed)
	require.NotContains(t, result.Paths(), "nics")
	require.Contains(t, result.Msg, "--mtu=9000")
	require.EqualValues(t, 9000, r.VSwitch(host, "lab").Mtu)
}
