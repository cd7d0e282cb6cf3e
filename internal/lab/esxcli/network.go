package esxcli

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/printout"
	"plumb.vmware/internal/lab/vim"
)

const standardSwitchCLI = "network vswitch standard "

var (
	switchOption    = cliOption{"v", "vswitch-name", "text", true}
	portGroupOption = cliOption{"p", "portgroup-name", "text", true}
	uplinkOption    = cliOption{"u", "uplink-name", "text", true}
)

// discoveryModes holds each switch's CDP mode, for which the API has no place until the switch has an uplink.
type discoveryModes map[string]string

func installNetwork(l *kernel.Lab) {
	addCLIRead(l, standardSwitchCLI+"list", cliListSwitches, cliOption{"v", "vswitch-name", "text", false})
	addCLIWrite(l, standardSwitchCLI+"add", cliAddSwitch, switchOption, cliOption{"P", "ports", "number", false})
	addCLIWrite(l, standardSwitchCLI+"remove", func(t *hostd.Tool, given cliOptions) error {
		delete(*kernel.State[discoveryModes](t.Lab), given["vswitch-name"])
		return submit(t, &types.RemoveVirtualSwitch{This: networkSystemRef(t), VswitchName: given["vswitch-name"]})
	}, switchOption)
	addCLIWrite(l, standardSwitchCLI+"set", editSwitch(cliSetSwitch), switchOption,
		cliOption{"m", "mtu", "number", false}, cliOption{"c", "cdp-status", "text", false})
	addCLIWrite(l, standardSwitchCLI+"uplink add", editSwitch(cliAddUplink), switchOption, uplinkOption)
	addCLIWrite(l, standardSwitchCLI+"uplink remove", editSwitch(cliRemoveUplink), switchOption, uplinkOption)

	addCLIRead(l, standardSwitchCLI+"portgroup list", cliListPortGroups)
	addCLIWrite(l, standardSwitchCLI+"portgroup add", cliAddPortGroup, portGroupOption, switchOption)
	addCLIWrite(l, standardSwitchCLI+"portgroup remove", cliRemovePortGroup, portGroupOption, switchOption)
	addCLIWrite(l, standardSwitchCLI+"portgroup set", editPortGroup(func(
		_ *hostd.Tool, spec *types.HostPortGroupSpec, given cliOptions,
	) error {
		if given.has("vlan-id") {
			spec.VlanId = int32(given.number("vlan-id"))
		}
		return nil
	}), portGroupOption, cliOption{"v", "vlan-id", "number", false})
}

func networkSystemRef(t *hostd.Tool) vim.Ref { return *t.Hosts[0].ConfigManager.NetworkSystem }

func switchNamed(t *hostd.Tool, name string) (types.HostVirtualSwitch, error) {
	for _, s := range t.Hosts[0].Config.Network.Vswitch {
		if s.Name == name {
			return vim.Clone(s), nil
		}
	}
	return types.HostVirtualSwitch{}, cliErrorf("A virtual switch with the name %s does not exist", name)
}

func portGroupNamed(t *hostd.Tool, name string) (types.HostPortGroup, error) {
	for _, group := range t.Hosts[0].Config.Network.Portgroup {
		if group.Spec.Name == name {
			return vim.Clone(group), nil
		}
	}
	return types.HostPortGroup{}, cliError("Sysinfo error: Not foundSee VMkernel log for details.")
}

func editSwitch(
	edit func(*hostd.Tool, *types.HostVirtualSwitchSpec, cliOptions) error,
) func(*hostd.Tool, cliOptions) error {
	return func(t *hostd.Tool, given cliOptions) error {
		s, err := switchNamed(t, given["vswitch-name"])
		if err != nil {
			return err
		}
		if err := edit(t, &s.Spec, given); err != nil {
			return err
		}
		return submit(t, &types.UpdateVirtualSwitch{This: networkSystemRef(t), VswitchName: s.Name, Spec: s.Spec})
	}
}

func editPortGroup(
	edit func(*hostd.Tool, *types.HostPortGroupSpec, cliOptions) error,
) func(*hostd.Tool, cliOptions) error {
	return func(t *hostd.Tool, given cliOptions) error {
		group, err := portGroupNamed(t, given["portgroup-name"])
		if err != nil {
			return err
		}
		if err := edit(t, &group.Spec, given); err != nil {
			return err
		}
		return submit(t, &types.UpdatePortGroup{
			This: networkSystemRef(t), PgName: group.Spec.Name, Portgrp: group.Spec,
		})
	}
}

func bondOf(spec *types.HostVirtualSwitchSpec) *types.HostVirtualSwitchBondBridge {
	if bond, ok := spec.Bridge.(*types.HostVirtualSwitchBondBridge); ok {
		return bond
	}
	return &types.HostVirtualSwitchBondBridge{}
}

func cliListSwitches(t *hostd.Tool, given cliOptions) (*printout.Result, error) {
	network := t.Hosts[0].Config.Network
	switches := network.Vswitch
	if given.has("vswitch-name") {
		s, err := switchNamed(t, given["vswitch-name"])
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
			"Configured Ports", s.Spec.NumPorts, "MTU", s.Mtu, "CDP Status",
			cmp.Or((*kernel.State[discoveryModes](t.Lab))[s.Name], "listen"),
			"Beacon Enabled", false, "Beacon Interval", 1, "Beacon Threshold", 3, "Beacon Required By", []string{},
			"Uplinks", uplinks, "Portgroups", groups,
		))
	}
	return result, nil
}

func cliAddSwitch(t *hostd.Tool, given cliOptions) error {
	if _, err := switchNamed(t, given["vswitch-name"]); err == nil {
		return cliError("A portset with this name already exists")
	}
	spec := &types.HostVirtualSwitchSpec{NumPorts: int32(cmp.Or(given.number("ports"), 128))}
	return submit(t, &types.AddVirtualSwitch{This: networkSystemRef(t), VswitchName: given["vswitch-name"], Spec: spec})
}

func cliSetSwitch(t *hostd.Tool, spec *types.HostVirtualSwitchSpec, given cliOptions) error {
	if given.has("mtu") {
		spec.Mtu = int32(given.number("mtu"))
	}
	if mode, ok := given["cdp-status"]; ok {
		operation := map[string]string{
			"down": "none", "listen": "listen", "advertise": "advertise", "both": "both",
		}[mode]
		if operation == "" {
			return cliErrorf("Invalid CDP status: %s", mode)
		}
		bondOf(spec).LinkDiscoveryProtocolConfig = &types.LinkDiscoveryProtocolConfig{
			Protocol: "cdp", Operation: operation,
		}
		modes := kernel.State[discoveryModes](t.Lab)
		if *modes == nil {
			*modes = discoveryModes{}
		}
		(*modes)[given["vswitch-name"]] = mode
	}
	return nil
}

// cliAddUplink leaves the NIC unused until a failover order names it.
func cliAddUplink(_ *hostd.Tool, spec *types.HostVirtualSwitchSpec, given cliOptions) error {
	bond, nic := bondOf(spec), given["uplink-name"]
	if slices.Contains(bond.NicDevice, nic) {
		return cliErrorf("Uplink already exists: %s", nic)
	}
	bond.NicDevice, spec.Bridge = append(bond.NicDevice, nic), bond
	vim.Made(&vim.Made(&vim.Made(&spec.Policy).NicTeaming).NicOrder)
	return nil
}

func cliRemoveUplink(_ *hostd.Tool, spec *types.HostVirtualSwitchSpec, given cliOptions) error {
	bond, removed := bondOf(spec), func(nic string) bool { return nic == given["uplink-name"] }
	if !slices.ContainsFunc(bond.NicDevice, removed) {
		return cliErrorf("No such uplink: %s", given["uplink-name"])
	}
	bond.NicDevice = slices.DeleteFunc(bond.NicDevice, removed)
	if len(bond.NicDevice) == 0 {
		spec.Bridge = nil
	}
	order := vim.Made(&vim.Made(&vim.Made(&spec.Policy).NicTeaming).NicOrder)
	order.ActiveNic = slices.DeleteFunc(order.ActiveNic, removed)
	order.StandbyNic = slices.DeleteFunc(order.StandbyNic, removed)
	return nil
}

func cliListPortGroups(t *hostd.Tool, _ cliOptions) (*printout.Result, error) {
	networking.ListPorts(t.Lab, t.Hosts[0])
	result := &printout.Result{Type: "Portgroup", List: true, Table: true}
	for _, group := range t.Hosts[0].Config.Network.Portgroup {
		result.Records = append(result.Records, record(
			"Name", group.Spec.Name, "Virtual Switch", group.Spec.VswitchName, "Active Clients", len(group.Port),
			"VLAN ID", group.Spec.VlanId,
		))
	}
	return result, nil
}

func cliAddPortGroup(t *hostd.Tool, given cliOptions) error {
	spec := types.HostPortGroupSpec{Name: given["portgroup-name"], VswitchName: given["vswitch-name"]}
	if _, err := portGroupNamed(t, spec.Name); err == nil {
		return cliErrorf("A portgroup with the name %s already exists", spec.Name)
	}
	return submit(t, &types.AddPortGroup{This: networkSystemRef(t), Portgrp: spec})
}

func cliRemovePortGroup(t *hostd.Tool, given cliOptions) error {
	group, err := portGroupNamed(t, given["portgroup-name"])
	if err != nil {
		return err
	}
	if group.Spec.VswitchName != given["vswitch-name"] {
		return cliErrorf("Unable to find portgroup %s on the virtual switch %s", group.Spec.Name, given["vswitch-name"])
	}
	return submit(t, &types.RemovePortGroup{This: networkSystemRef(t), PgName: group.Spec.Name})
}
