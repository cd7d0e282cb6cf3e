package network

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

const hostProperties = `runtime.connectionState configManager.networkSystem config.virtualNicManagerInfo
	config.network.vswitch config.network.proxySwitch config.network.portgroup config.network.pnic config.network.vnic`

var errDisconnected = errors.New("the host is not connected to vCenter, so nothing was done on it. Reconnect it and run the task again")

// host is one host's networking, as the earlier tasks of a dry run would have left it.
type host struct {
	*site.Entity
	system   site.Ref
	switches map[string]types.HostVirtualSwitchSpec
	groups   map[string]types.HostPortGroupSpec
	pnics    []types.PhysicalNic
	proxies  []types.HostProxySwitch
	adapters []adapter
	foreseen []hostEdit
}

// adapter is a VMkernel adapter.
type adapter struct {
	types.HostVirtualNic
	management bool
}

// hostEdit is what a task of a dry run would do to a switch or, if Group is set, to one of its port
// groups. Without a spec, that is deleted.
type hostEdit struct {
	Host          site.Ref
	Switch, Group string
	SwitchSpec    *types.HostVirtualSwitchSpec
	GroupSpec     *types.HostPortGroupSpec
}

// foreseenEdit has one object to a record, so that forks do not overwrite each other's.
type foreseenEdit struct {
	core.Gives[hostEdit]
	Host site.Ref
	What string
}

func (e hostEdit) object() string {
	if e.Group != "" {
		return fmt.Sprintf("port group %q", e.Group)
	}
	return fmt.Sprintf("switch %q", e.Switch)
}

func (e hostEdit) foresee(p *core.Plan) {
	core.Foresee(p, foreseenEdit{Host: e.Host, What: e.object()}, e, "")
}

// readHost returns nil while the facts are Waiting, and for a host that is out of reach.
func readHost(f *core.Facts, entity *site.Entity) *host {
	read, _ := site.Read[mo.HostSystem](f, entity.Ref, hostProperties)
	if read == nil || read.Config == nil || read.Config.Network == nil || read.ConfigManager.NetworkSystem == nil ||
		read.Runtime.ConnectionState != types.HostSystemConnectionStateConnected {
		return nil
	}
	info, system := read.Config.Network, *read.ConfigManager.NetworkSystem
	// vCenter answers for config from its own copy, which may trail a write. The network system asks the host.
	if len(f.Done) > 0 {
		fresh, _ := site.Read[mo.HostNetworkSystem](f, system, "networkInfo")
		if info = core.Copy(fresh).NetworkInfo; info == nil {
			return nil
		}
	}
	h := &host{
		Entity: entity, system: system, pnics: info.Pnic, proxies: info.ProxySwitch, adapters: adaptersOf(info.Vnic, read.Config.VirtualNicManagerInfo),
		switches: map[string]types.HostVirtualSwitchSpec{}, groups: map[string]types.HostPortGroupSpec{},
	}
	for _, s := range info.Vswitch {
		s.Spec.Mtu = cmp.Or(s.Mtu, s.Spec.Mtu)
		h.switches[s.Name] = s.Spec
	}
	for _, group := range info.Portgroup {
		h.groups[group.Spec.Name] = group.Spec
	}
	for _, edit := range core.AllForeseen(f, foreseenEdit{}) {
		if edit.Host == entity.Ref {
			h.apply(edit)
		}
	}
	return h
}

// adaptersOf takes every adapter for a management one if the host does not say which are.
func adaptersOf(nics []types.HostVirtualNic, manager *types.HostVirtualNicManagerInfo) []adapter {
	var managing []string
	for _, config := range core.Copy(manager).NetConfig {
		for _, candidate := range config.CandidateVnic {
			if config.NicType == string(types.HostVirtualNicManagerNicTypeManagement) && slices.Contains(config.SelectedVnic, candidate.Key) {
				managing = append(managing, candidate.Device)
			}
		}
	}
	adapters := make([]adapter, len(nics))
	for i, nic := range nics {
		adapters[i] = adapter{nic, managing == nil || slices.Contains(managing, nic.Device)}
	}
	return adapters
}

func (h *host) apply(edit hostEdit) {
	h.foreseen = append(h.foreseen, edit)
	switch {
	case edit.GroupSpec != nil:
		h.groups[edit.Group] = *edit.GroupSpec
	case edit.Group != "":
		delete(h.groups, edit.Group)
	case edit.SwitchSpec != nil:
		h.switches[edit.Switch] = *edit.SwitchSpec
	default:
		delete(h.switches, edit.Switch)
	}
}

// relyOn notes the earlier tasks' edits that the plan depends on.
func (h *host) relyOn(f *core.Facts, matters func(hostEdit) bool) {
	for _, edit := range h.foreseen {
		switch {
		case !matters(edit):
		case edit.SwitchSpec == nil && edit.GroupSpec == nil:
			f.RelyOn("the removal of " + edit.object())
		default:
			f.RelyOn(edit.object())
		}
	}
}

func (h *host) groupsOn(switchName string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.groups)), func(name string) bool { return h.groups[name].VswitchName != switchName })
}

// group finds a port group by the task's text. A host may hold the name escaped; the inventory tells
// that from a port group whose name really has a percent sign.
func (h *host) group(s *site.Site, name string) (types.HostPortGroupSpec, bool) {
	spec, ok := h.groups[name]
	if escaped := site.Escape(name); !ok && escaped != name && h.network(s, escaped) == nil && h.network(s, name) != nil {
		spec, ok = h.groups[escaped]
	}
	return spec, ok
}

// network returns what stands for a port group in the inventory, if anything does.
func (h *host) network(s *site.Site, name string) *site.Entity {
	for _, network := range s.All(s.Above(h.Ref, site.Datacenter), site.Network) {
		if network.Ref.Type == standardType && network.Name == name {
			return network
		}
	}
	return nil
}

// findHost also takes the address of a lone host, whose own name is often localhost.
func findHost(s *site.Site, container *site.Entity, name, loneAddress string) (*site.Entity, error) {
	if name = strings.TrimSpace(name); strings.EqualFold(name, loneAddress) {
		name = ""
	}
	return s.Find(container, name, site.Host)
}

// loneAddress is the address that the task connects to, unless that is a vCenter.
func loneAddress(f *core.Facts, address string) string {
	if server, _ := core.Ask(f, site.About{}); server.VCenter {
		return ""
	}
	return address
}
