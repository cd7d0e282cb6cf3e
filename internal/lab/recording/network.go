package recording

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/vim"
)

// addNetworks replaces the stock networks of the lab's hosts by the recorded ones.
func (r *Recording) addNetworks() error {
	l := r.lab
	for _, stock := range kernel.All[*mo.Network](l) {
		l.DatacenterOf(stock.Self).Network = nil
		l.RemoveEntity(stock)
	}
	hosts := kernel.All[*mo.HostSystem](l)
	for _, host := range hosts {
		host.Network, l.ComputeResource(*host.Parent).Network = nil, nil
	}
	for _, dvs := range all[networking.DVSwitch](r) {
		r.addSwitch(dvs)
	}
	for _, network := range all[mo.Network](r) {
		if err := r.addNetwork(network); err != nil {
			return err
		}
	}
	for _, v := range all[mo.VirtualMachine](r) {
		for _, nic := range machine.NICsOf(vim.OrZero(v.Config).Hardware.Device) {
			if err := r.makeUpNetworkOf(v, nic); err != nil {
				return err
			}
		}
	}
	for _, host := range hosts {
		r.joinStandardNetworks(host)
	}
	return nil
}

func (r *Recording) addNetwork(network *mo.Network) error {
	l, e := r.lab, r.objects[network.Self].(mo.Entity)
	named := network.Host
	for _, host := range all[mo.HostSystem](r) {
		if slices.Contains(host.Network, network.Self) {
			named = vim.With(named, host.Self)
		}
	}
	if group, ok := e.(*networking.DVPortgroup); ok {
		if err := r.joinSwitch(group); err != nil {
			return err
		}
	}
	network.Host, network.Vm = nil, nil
	if network.Summary == nil {
		network.Summary = &types.NetworkSummary{Network: new(network.Self), Name: network.Name, Accessible: true}
	}
	r.place(e, &r.folder(network.Parent, l.Folder(&l.Datacenter.NetworkFolder)).Self)
	dc := r.datacenterOf(&network.Self)
	dc.Network = vim.With(dc.Network, network.Self)
	for _, host := range r.hostsAmong(named) {
		networking.JoinNetwork(l, host, network)
	}
	return nil
}

// hostsAmong returns those of the hosts that the lab has.
func (r *Recording) hostsAmong(refs []vim.Ref) (hosts []*mo.HostSystem) {
	for _, ref := range refs {
		if host, ok := kernel.Lookup[*mo.HostSystem](r.lab, ref); ok {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// joinStandardNetworks has a host reach the Network of each of its port groups for VMs.
func (r *Recording) joinStandardNetworks(host *mo.HostSystem) {
	if !vim.IsConnected(host) {
		return
	}
	info := host.Config.Network
	for _, group := range info.Portgroup {
		name := group.Spec.Name
		if !slices.ContainsFunc(info.Vnic, func(vmk types.HostVirtualNic) bool { return vmk.Portgroup == name }) {
			networking.JoinNetwork(r.lab, host, networking.StandardNetwork(r.lab, r.datacenterOf(&host.Self), name))
		}
	}
}

// makeUpNetworkOf adds a card's network if the VM names it and the recording lacks it. One that the VM does not name
// is gone on the server too.
func (r *Recording) makeUpNetworkOf(v *mo.VirtualMachine, nic *types.VirtualEthernetCard) error {
	l := r.lab
	host := kernel.Get[*mo.HostSystem](l, *v.Runtime.Host)
	switch backing := nic.Backing.(type) {
	case *types.VirtualEthernetCardNetworkBackingInfo:
		if backing.Network == nil || r.objects[*backing.Network] != nil || backing.Network.Type != "Network" ||
			networking.NetworkOf(l, host, backing) != nil {
			return nil
		}
		l.Reserve(*backing.Network)
		network := networking.StandardNetwork(l, r.datacenterOf(&host.Self), backing.DeviceName)
		l.Reserve()
		networking.JoinNetwork(l, host, network)
		r.noteMadeUp("Network", network.Name)
		// This is refused, rightly, if the host has the port group.
		_ = networking.EditNetwork(l, host, func(n *networking.Switches) vim.Fault {
			return n.AddGroup(types.HostPortGroupSpec{Name: backing.DeviceName, VswitchName: "vSwitch0"})
		})
	case *machine.PortBacking:
		ref := vim.Ref{Type: "DistributedVirtualPortgroup", Value: backing.Port.PortgroupKey}
		isGone := v.Network != nil && !slices.Contains(v.Network, ref)
		if ref.Value == "" || l.Objects[ref] != nil || isGone || !l.IsVCenter() {
			return nil
		}
		return r.makeUpPortgroup(ref, backing.Port.SwitchUuid, host)
	}
	return nil
}
