package appliance

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
)

// Wiring holds the port group for each of the package's networks that a card is on.
type Wiring map[string]*site.Entity

// Wire finds them among the reachable ones: by ovf_networks, else in fallback, else by the network's own
// name. The server would put a card on any network rather than fail.
func (a *Appliance) Wire(s *site.Site, reachable []*site.Entity, fallback Wiring) (Wiring, error) {
	var used, declared, candidates []string
	for _, vm := range a.Root.VMs() {
		for _, card := range vm.Cards {
			used = append(used, card.Network)
		}
	}
	for _, network := range a.envelope.Networks {
		declared = append(declared, network.Name)
	}
	for _, network := range reachable {
		candidates = append(candidates, network.Name)
	}
	var problems []error
	wiring := Wiring{}
	for _, name := range slices.Sorted(maps.Keys(a.options.OVFNetworks)) {
		network, err := ChooseNetwork(s, reachable, a.options.OVFNetworks[name])
		switch {
		case !slices.Contains(declared, name) && !slices.Contains(used, name):
			problems = append(problems,
				fmt.Errorf("ovf_networks: the package has no network %q; it has %s", name, core.List(declared)))
		case err != nil:
			problems = append(problems, fmt.Errorf("ovf_networks[%s]: %w", name, err))
		case slices.Contains(used, name):
			wiring[name] = network
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(used))) {
		if a.options.OVFNetworks[name] != "" {
			continue
		}
		var err error
		wiring[name] = fallback[name]
		if wiring[name] != nil {
			continue
		}
		if name != "" && !slices.Contains(candidates, name) {
			err = fmt.Errorf("no port group has that name. Map it to one of %s", core.List(slices.Compact(candidates)))
		} else {
			wiring[name], err = ChooseNetwork(s, reachable, name)
		}
		if err != nil {
			problems = append(problems,
				fmt.Errorf("ovf_networks: has no entry for the package's network %q, and %w", name, err))
		}
	}
	return wiring, errors.Join(problems...)
}

// ChooseNetwork also takes switch/name, which tells a distributed port group from its namesakes.
func ChooseNetwork(s *site.Site, candidates []*site.Entity, text string) (*site.Entity, error) {
	for _, network := range candidates {
		if network.Switch.Value != "" && s.Name(network.Switch)+"/"+network.Name == text {
			return s.Use(network), nil
		}
	}
	return s.Choose(candidates, string(site.Network), text)
}

// Changes describes the wiring for a diff.
func (w Wiring) Changes() (changes []core.Change) {
	for _, name := range slices.Sorted(maps.Keys(w)) {
		changes = append(changes, core.Change{Path: "ovf_networks[" + name + "]", After: w[name].Name})
	}
	return changes
}

// Connect puts the cards of a predicted VM, which are the machine's, on their port groups.
func (w Wiring) Connect(s *site.Site, m *Machine, vm *site.VM) error {
	for _, card := range m.Cards {
		network := w[card.Network]
		backing, err := hardware.Backing(s, network)
		if err != nil {
			return err
		}
		card.Backing = backing
		if !slices.Contains(vm.Networks, network.Ref) {
			vm.Networks = append(vm.Networks, network.Ref)
		}
	}
	vm.Near = vm.Near.Merge(s.Around(vm.Networks...))
	return nil
}
