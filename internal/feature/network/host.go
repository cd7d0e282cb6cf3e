package network

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

const hostProperties = `runtime.connectionState configManager.networkSystem config.virtualNicManagerInfo
	config.network.vswitch config.network.proxySwitch config.network.portgroup config.network.pnic config.network.vnic`

// host is one host's networking, as the earlier tasks of a dry run would have left it.
type host struct {
	*site.Entity
	system   site.Ref
	switches map[string]types.HostVirtualSwitchSpec
	groups   map[string]types.HostPortGroupSpec
	pnics    []types.PhysicalNic
	proxies  []types.HostProxySwitch
	adapters []adapter
}

// adapter is a VMkernel adapter.
type adapter struct {
	types.HostVirtualNic
	management bool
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
		info = core.Copy(fresh).NetworkInfo
		if info == nil {
			return nil
		}
	}
	h := &host{
		Entity: entity, system: system, pnics: info.Pnic, proxies: info.ProxySwitch,
		adapters: adaptersOf(info.Vnic, read.Config.VirtualNicManagerInfo),
		switches: map[string]types.HostVirtualSwitchSpec{}, groups: map[string]types.HostPortGroupSpec{},
	}
	for _, s := range info.Vswitch {
		s.Spec.Mtu = cmp.Or(s.Mtu, s.Spec.Mtu)
		h.switches[s.Name] = s.Spec
	}
	for _, group := range info.Portgroup {
		h.groups[group.Spec.Name] = group.Spec
	}
	return h
}

// adaptersOf takes every adapter for a management one if the host does not say which are.
func adaptersOf(nics []types.HostVirtualNic, manager *types.HostVirtualNicManagerInfo) []adapter {
	var managing []string
	for _, config := range core.Copy(manager).NetConfig {
		for _, candidate := range config.CandidateVnic {
			management := config.NicType == string(types.HostVirtualNicManagerNicTypeManagement)
			if management && slices.Contains(config.SelectedVnic, candidate.Key) {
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

func (h *host) groupsOn(switchName string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.groups)), func(name string) bool {
		return h.groups[name].VswitchName != switchName
	})
}

// group finds a port group by the task's text. A host may hold the name escaped; the inventory tells
// that from a port group whose name really has a percent sign.
func (h *host) group(s *site.Site, name string) (types.HostPortGroupSpec, bool) {
	spec, ok := h.groups[name]
	escaped := site.Escape(name)
	if !ok && escaped != name && h.network(s, escaped) == nil && h.network(s, name) != nil {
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
