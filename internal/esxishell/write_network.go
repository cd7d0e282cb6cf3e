package esxishell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

// standard starts each esxcli command for standard switches.
func standard(verb string, options ...string) []string {
	return slices.Concat(strings.Fields("network vswitch standard "+verb), options)
}

func switchNamed(name string) string { return "--vswitch-name=" + name }

func groupNamed(name string) string { return "--portgroup-name=" + name }

func (w *Writer) addSwitch(ctx context.Context, s step.AddSwitch) error {
	_, err := w.esxcli(ctx, standard("add", switchNamed(s.Name), fmt.Sprint("--ports=", s.Ports))...)
	return err
}

func (w *Writer) removeSwitch(ctx context.Context, s step.RemoveSwitch) error {
	_, err := w.esxcli(ctx, standard("remove", switchNamed(s.Name))...)
	return err
}

func keepsPorts(s step.UpdateSwitch) error {
	if s.From.NumPorts != s.To.NumPorts {
		return fmt.Errorf("number_of_ports: esxcli sets it only for a new switch, and this one has %d. Leave it out", s.From.NumPorts)
	}
	return nil
}

// updateSwitch puts the new uplinks to use before it takes the old ones away, since SSH may run over them.
func (w *Writer) updateSwitch(ctx context.Context, s step.UpdateSwitch) error {
	var commands [][]string
	name, had, uplinks := switchNamed(s.Name), bonded(s.From), bonded(s.To)
	if s.To.Mtu != s.From.Mtu {
		commands = append(commands, standard("set", name, fmt.Sprint("--mtu=", s.To.Mtu)))
	}
	for _, nic := range uplinks {
		if !slices.Contains(had, nic) {
			commands = append(commands, standard("uplink add", name, "--uplink-name="+nic))
		}
	}
	from, to := policyOptionsOf(*core.Copy(s.From.Policy)), policyOptionsOf(*core.Copy(s.To.Policy))
	if len(uplinks) == 0 {
		to.dropOrder()
	}
	commands = append(commands, to.commands(from, "policy", name)...)
	for _, nic := range had {
		if !slices.Contains(uplinks, nic) {
			commands = append(commands, standard("uplink remove", name, "--uplink-name="+nic))
		}
	}
	return w.esxcliAll(ctx, commands)
}

func bonded(spec types.HostVirtualSwitchSpec) []string {
	bond, _ := spec.Bridge.(*types.HostVirtualSwitchBondBridge)
	return core.Copy(bond).NicDevice
}

func (w *Writer) addPortGroup(ctx context.Context, s step.AddPortGroup) error {
	add := standard("portgroup add", groupNamed(s.Spec.Name), switchNamed(s.Spec.VswitchName))
	return w.esxcliAll(ctx, append([][]string{add}, portGroupCommands(types.HostPortGroupSpec{}, s.Spec)...))
}

func (w *Writer) updatePortGroup(ctx context.Context, s step.UpdatePortGroup) error {
	return w.esxcliAll(ctx, portGroupCommands(s.From, s.To))
}

func (w *Writer) removePortGroup(ctx context.Context, s step.RemovePortGroup) error {
	_, err := w.esxcli(ctx, standard("portgroup remove", groupNamed(s.Name), switchNamed(s.Switch))...)
	return err
}

func portGroupCommands(from, to types.HostPortGroupSpec) (commands [][]string) {
	name := groupNamed(to.Name)
	if to.VlanId != from.VlanId {
		commands = append(commands, standard("portgroup set", name, fmt.Sprint("--vlan-id=", to.VlanId)))
	}
	return append(commands, policyOptionsOf(to.Policy).commands(policyOptionsOf(from.Policy), "portgroup policy", name)...)
}

// esxcliAll sends commands as one line, so that a lost connection does not stop them halfway: an
// uplink that was added and never made active would look to the next run like the administrator's choice.
func (w *Writer) esxcliAll(ctx context.Context, commands [][]string) error {
	const done = "plumb-done"
	var line []string
	for _, command := range commands {
		line = append(line, "esxcli "+words(command...), "echo "+done)
	}
	if line == nil {
		return nil
	}
	out, err := w.exec(ctx, strings.Join(line[:len(line)-1], " && "), nil)
	if err != nil || out.status == 0 {
		return err
	}
	succeeded := min(strings.Count(out.stdout, done+"\n"), len(commands)-1)
	out.stdout = strings.ReplaceAll(out.stdout, done+"\n", "")
	err = errors.New("esxcli: " + out.text())
	switch text := out.text(); {
	case strings.Contains(text, "already exists"), strings.Contains(text, "No such uplink"), strings.Contains(text, "Not found"):
		return core.Mark(err, core.ErrStale)
	case succeeded > 0:
		return core.Mark(fmt.Errorf("%w. Before that, these had been carried out: %s", err, verbsOf(commands[:succeeded])), core.ErrPartial)
	}
	return err
}

func verbsOf(commands [][]string) string {
	verbs := make([]string, len(commands))
	for i, command := range commands {
		verbs[i] = strings.Join(command[len(standard("")):], " ")
	}
	return core.List(verbs)
}
