package lab

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/printout"
)

const standardSwitchCLI = "network vswitch standard "

var (
	switchOption    = cliOption{"v", "vswitch-name", "text", true}
	portGroupOption = cliOption{"p", "portgroup-name", "text", true}
	uplinkOption    = cliOption{"u", "uplink-name", "text", true}
)

// discoveryModes holds each switch's CDP mode, for which the API has no place until the switch has an uplink.
type discoveryModes map[string]string

func init() {
	addCLIRead(standardSwitchCLI+"list", cliListSwitches, cliOption{"v", "vswitch-name", "text", false})
	addCLIWrite(standardSwitchCLI+"add", cliAddSwitch, switchOption, cliOption{"P", "ports", "number", false})
	addCLIWrite(standardSwitchCLI+"remove", func(t *tool, given cliOptions) error {
		delete(*state[discoveryModes](t.Lab), given["vswitch-name"])
		return t.submit(&types.RemoveVirtualSwitch{This: t.networkSystemRef(), VswitchName: given["vswitch-name"]})
	}, switchOption)
	addCLIWrite(standardSwitchCLI+"set", editSwitch(cliSetSwitch), switchOption,
		cliOption{"m", "mtu", "number", false}, cliOption{"c", "cdp-status", "text", false})
	addCLIWrite(standardSwitchCLI+"uplink add", editSwitch(cliAddUplink), switchOption, uplinkOption)
	addCLIWrite(standardSwitchCLI+"uplink remove", editSwitch(cliRemoveUplink), switchOption, uplinkOption)

	addCLIRead(standardSwitchCLI+"portgroup list", cliListPortGroups)
	addCLIWrite(standardSwitchCLI+"portgroup add", cliAddPortGroup, portGroupOption, switchOption)
	addCLIWrite(standardSwitchCLI+"portgroup remove", cliRemovePortGroup, portGroupOption, switchOption)
	addCLIWrite(standardSwitchCLI+"portgroup set", editPortGroup(func(_ *tool, spec *types.HostPortGroupSpec, given cliOptions) error {
		if given.has("vlan-id") {
			spec.VlanId = int32(given.number("vlan-id"))
		}
		return nil
	}), portGroupOption, cliOption{"v", "vlan-id", "number", false})
}

func (t *tool) networkSystemRef() ref { return *t.hosts[0].ConfigManager.NetworkSystem }

func (t *tool) switchNamed(name string) (types.HostVirtualSwitch, error) {
	for _, s := range t.hosts[0].Config.Network.Vswitch {
		if s.Name == name {
			return clone(s), nil
		}
	}
	return types.HostVirtualSwitch{}, cliErrorf("A virtual switch with the name %s does not exist", name)
}

func (t *tool) portGroupNamed(name string) (types.HostPortGroup, error) {
	for _, group := range t.hosts[0].Config.Network.Portgroup {
		if group.Spec.Name == name {
			return clone(group), nil
		}
	}
	return types.HostPortGroup{}, cliError("Sysinfo error: Not foundSee VMkernel log for details.")
}

func editSwitch(edit func(*tool, *types.HostVirtualSwitchSpec, cliOptions) error) func(*tool, cliOptions) error {
	return func(t *tool, given cliOptions) error {
		s, err := t.switchNamed(given["vswitch-name"])
		if err != nil {
			return err
		}
		if err := edit(t, &s.Spec, given); err != nil {
			return err
		}
		return t.submit(&types.UpdateVirtualSwitch{This: t.networkSystemRef(), VswitchName: s.Name, Spec: s.Spec})
	}
}

func editPortGroup(edit func(*tool, *types.HostPortGroupSpec, cliOptions) error) func(*tool, cliOptions) error {
	return func(t *tool, given cliOptions) error {
		group, err := t.portGroupNamed(given["portgroup-name"])
		if err != nil {
			return err
		}
		if err := edit(t, &group.Spec, given); err != nil {
			return err
		}
		return t.submit(&types.UpdatePortGroup{This: t.networkSystemRef(), PgName: group.Spec.Name, Portgrp: group.Spec})
	}
}

func bondOf(spec *types.HostVirtualSwitchSpec) *types.HostVirtualSwitchBondBridge {
	if bond, ok := spec.Bridge.(*types.HostVirtualSwitchBondBridge); ok {
		return bond
	}
	return &types.HostVirtualSwitchBondBridge{}
}

func cliListSwitches(t *tool, given cliOptions) (*printout.Result, error) {
	network := t.hosts[0].Config.Network
	switches := network.Vswitch
	if given.has("vswitch-name") {
		s, err := t.switchNamed(given["vswitch-name"])
		if err != nil {
			return nil, err
		}
		switches = []types.HostVirtualSwitch{s}
	}
	result := &printout.Result{Type: "VirtualSwitch", List: true}
	for _, s := range switches {
		var groups []string
		for _, group := range network.Portgroup {
			if group.Spec.VswitchName == s.Name {
				groups = append(groups, group.Spec.Name)
			}
		}
		uplinks := slices.Clone(bondOf(&s.Spec).NicDevice)
		slices.Reverse(uplinks) // this is not the failover order
		result.Records = append(result.Records, record(
			"Name", s.Name, "Class", "cswitch", "Num Ports", s.NumPorts, "Used Ports", s.NumPorts-s.NumPortsAvailable,
			"Configured Ports", s.Spec.NumPorts, "MTU", s.Mtu, "CDP Status", cmp.Or((*state[discoveryModes](t.Lab))[s.Name], "listen"),
			"Beacon Enabled", false, "Beacon Interval", 1, "Beacon Threshold", 3, "Beacon Required By", []string{},
			"Uplinks", uplinks, "Portgroups", groups,
		))
	}
	return result, nil
}

func cliAddSwitch(t *tool, given cliOptions) error {
	if _, err := t.switchNamed(given["vswitch-name"]); err == nil {
		return cliError("A portset with this name already exists")
	}
	spec := &types.HostVirtualSwitchSpec{NumPorts: int32(cmp.Or(given.number("ports"), 128))}
	return t.submit(&types.AddVirtualSwitch{This: t.networkSystemRef(), VswitchName: given["vswitch-name"], Spec: spec})
}

func cliSetSwitch(t *tool, spec *types.HostVirtualSwitchSpec, given cliOptions) error {
	if given.has("mtu") {
		spec.Mtu = int32(given.number("mtu"))
	}
	if mode, ok := given["cdp-status"]; ok {
		operation := map[string]string{"down": "none", "listen": "listen", "advertise": "advertise", "both": "both"}[mode]
		if operation == "" {
			return cliErrorf("Invalid CDP status: %s", mode)
		}
		bondOf(spec).LinkDiscoveryProtocolConfig = &types.LinkDiscoveryProtocolConfig{Protocol: "cdp", Operation: operation}
		modes := state[discoveryModes](t.Lab)
		if *modes == nil {
			*modes = discoveryModes{}
		}
		(*modes)[given["vswitch-name"]] = mode
	}
	return nil
}

// cliAddUplink leaves the NIC unused until a failover order names it.
func cliAddUplink(_ *tool, spec *types.HostVirtualSwitchSpec, given cliOptions) error {
	bond, nic := bondOf(spec), given["uplink-name"]
	if slices.Contains(bond.NicDevice, nic) {
		return cliErrorf("Uplink already exists: %s", nic)
	}
	bond.NicDevice, spec.Bridge = append(bond.NicDevice, nic), bond
	made(&made(&made(&spec.Policy).NicTeaming).NicOrder)
	return nil
}

func cliRemoveUplink(_ *tool, spec *types.HostVirtualSwitchSpec, given cliOptions) error {
	bond, removed := bondOf(spec), func(nic string) bool { return nic == given["uplink-name"] }
	if !slices.ContainsFunc(bond.NicDevice, removed) {
		return cliErrorf("No such uplink: %s", given["uplink-name"])
	}
	if bond.NicDevice = slices.DeleteFunc(bond.NicDevice, removed); len(bond.NicDevice) == 0 {
		spec.Bridge = nil
	}
	order := made(&made(&made(&spec.Policy).NicTeaming).NicOrder)
	order.ActiveNic, order.StandbyNic = slices.DeleteFunc(order.ActiveNic, removed), slices.DeleteFunc(order.StandbyNic, removed)
	return nil
}

func cliListPortGroups(t *tool, _ cliOptions) (*printout.Result, error) {
	t.listPorts(t.hosts[0])
	result := &printout.Result{Type: "Portgroup", List: true, Table: true}
	for _, group := range t.hosts[0].Config.Network.Portgroup {
		result.Records = append(result.Records, record(
			"Name", group.Spec.Name, "Virtual Switch", group.Spec.VswitchName, "Active Clients", len(group.Port), "VLAN ID", group.Spec.VlanId,
		))
	}
	return result, nil
}

func cliAddPortGroup(t *tool, given cliOptions) error {
	spec := types.HostPortGroupSpec{Name: given["portgroup-name"], VswitchName: given["vswitch-name"]}
	if _, err := t.portGroupNamed(spec.Name); err == nil {
		return cliErrorf("A portgroup with the name %s already exists", spec.Name)
	}
	return t.submit(&types.AddPortGroup{This: t.networkSystemRef(), Portgrp: spec})
}

func cliRemovePortGroup(t *tool, given cliOptions) error {
	group, err := t.portGroupNamed(given["portgroup-name"])
	if err != nil {
		return err
	}
	if group.Spec.VswitchName != given["vswitch-name"] {
		return cliErrorf("Unable to find portgroup %s on the virtual switch %s", group.Spec.Name, given["vswitch-name"])
	}
	return t.submit(&types.RemovePortGroup{This: t.networkSystemRef(), PgName: group.Spec.Name})
}

// made returns what a field points to, after filling the field if it was nil.
func made[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
