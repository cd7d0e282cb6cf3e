package network

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func tell[T any](f *core.Facts, ref site.Ref, properties string, object *T) {
	core.Tell(f, site.Object[T]{Ref: ref, Properties: properties}, object)
}

// loneHost has the switch sw over vmnic0, with a port group "open" that overrides two settings, and a free vmnic1.
func loneHost() (*core.Facts, *site.Entity) {
	f, datacenter := new(core.Facts), &site.Entity{Ref: site.Ref{Type: "Datacenter", Value: "dc"}, Name: "dc"}
	entity := &site.Entity{Ref: hostRef, Name: "esx1", Parent: datacenter.Ref}
	core.Tell(f, site.Settled{}, site.New(datacenter, entity))
	order := policy{teaming: Teaming{Active: []string{"vmnic0"}, Standby: []string{}}}
	vswitch := types.HostVirtualSwitchSpec{
		Mtu: 1500, Bridge: bridged(nil, []string{"vmnic0"}, false),
		Policy: new(withHostPolicy(types.HostNetworkPolicy{}, order)),
	}
	open := types.HostPortGroupSpec{Name: "open", VswitchName: "sw"}
	open.Policy.Security = &types.HostNetworkSecurityPolicy{AllowPromiscuous: new(true), MacChanges: new(true)}
	system := &mo.HostSystem{Config: &types.HostConfigInfo{Network: &types.HostNetworkInfo{
		Vswitch:   []types.HostVirtualSwitch{{Name: "sw", Spec: vswitch}},
		Portgroup: []types.HostPortGroup{{Spec: open}},
		Pnic:      []types.PhysicalNic{{Device: "vmnic0"}, {Device: "vmnic1"}},
	}}}
	system.Runtime.ConnectionState = types.HostSystemConnectionStateConnected
	system.ConfigManager.NetworkSystem = &site.Ref{Type: "HostNetworkSystem", Value: "networkSystem"}
	tell(f, hostRef, hostProperties, system)
	return f, entity
}

// planned plans a SwitchOptions or a PortGroupOptions, and lists the commands with their common start left out.
func planned(t *testing.T, f *core.Facts, on *site.Entity, task any) (p core.Plan, commands []string) {
	switch o := task.(type) {
	case SwitchOptions:
		o.plan(f, &p, "")
	case PortGroupOptions:
		o.Switch = "sw"
		standard{PortGroupOptions: &o, on: on, all: []*site.Entity{on}, predictsNetwork: true}.plan(f, &p)
	}
	require.False(t, f.Waiting())
	for _, action := range p.Actions {
		for _, command := range action.Step.(step.Call).Shell {
			commands = append(commands, strings.Join(command.Words()[4:], " "))
		}
	}
	return p, commands
}

func TestStandardPlans(t *testing.T) {
	inheritOne := SecurityOptions{Promiscuous: Flag{choice[bool]{inherit: true}}}
	for name, c := range map[string]struct {
		task     any
		commands []string
	}{
		"nothing named": {SwitchOptions{Name: "sw"}, nil},
		"a new switch": {SwitchOptions{Name: "new", MTU: new(int32(9000))}, []string{
			"add --vswitch-name=new --ports=128", "set --vswitch-name=new --mtu=9000",
		}},
		"a new uplink is in use before the old one goes": {
			SwitchOptions{Name: "sw", NICs: []string{"VMNIC1"}}, []string{
				"uplink add --vswitch-name=sw --uplink-name=vmnic1",
				"policy failover set --vswitch-name=sw --active-uplinks=vmnic1 --standby-uplinks=",
				"uplink remove --vswitch-name=sw --uplink-name=vmnic0",
			},
		},
		"a new port group": {PortGroupOptions{Name: "a=b", VLAN: VLANOption{IDs: oneVLAN(7)}}, []string{
			"portgroup add --portgroup-name=a=b --vswitch-name=sw", "portgroup set --portgroup-name=a=b --vlan-id=7",
		}},
		"inheriting one setting keeps the other": {PortGroupOptions{Name: "open", Security: inheritOne}, []string{
			"portgroup policy security set --portgroup-name=open --use-vswitch --allow-mac-change=true",
		}},
		"delete a port group": {PortGroupOptions{Name: "open", State: "absent"}, []string{
			"portgroup remove --portgroup-name=open --vswitch-name=sw",
		}},
	} {
		f, entity := loneHost()
		p, commands := planned(t, f, entity, c.task)
		require.Empty(t, p.Refusals, name)
		require.Equal(t, c.commands, commands, name)
		f.After(&p)
		_, commands = planned(t, f, entity, c.task)
		require.Empty(t, commands, "%s: a later task of the dry run", name)
	}
}

func TestStandardRefusals(t *testing.T) {
	for text, task := range map[string]any{
		`port groups "open"`:            SwitchOptions{Name: "sw", State: "absent"},
		`uplink of the switch "sw"`:     SwitchOptions{Name: "new", NICs: []string{"vmnic0"}},
		"no slash or control character": SwitchOptions{Name: "a\uffff"},
		"holds a control character":     PortGroupOptions{Name: "a\fb"},
		"only a distributed switch":     PortGroupOptions{Name: "open", Binding: "static"},
	} {
		f, entity := loneHost()
		p, _ := planned(t, f, entity, task)
		require.Len(t, p.Refusals, 1, text)
		require.Contains(t, p.Refusals[0], text)
	}
}

func TestDescriptionThatXMLCannotCarry(t *testing.T) {
	p := planOnOldSwitch(PortGroupOptions{Description: new("a\x1bb")})
	require.Equal(t, []string{"portgroup_description: holds a control character: take it out"}, p.Refusals)
}

func TestLimitPolicyInCapitalsIsNoDifference(t *testing.T) {
	d := distributed{PortGroupOptions: &PortGroupOptions{Learning: LearningOptions{LimitPolicy: "drop"}}}
	held := macPolicy(Security{}, Learning{Enabled: new(true), LimitPolicy: new("DROP")})
	d.own = portPolicy(&portSetting{MacManagementPolicy: held})
	d.editMACPolicy(false)
	require.Empty(t, d.Changes)
}
