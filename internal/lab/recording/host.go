package recording

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/vim"
)

// overlayHost keeps the lab's own managers, and its stock data for what is not recorded.
func (r *Recording) overlayHost(host, recorded *mo.HostSystem) {
	r.copyEntity(host)
	vim.Overlay(&host.Runtime, &recorded.Runtime)
	vim.Overlay(host.Hardware, recorded.Hardware)
	vim.Overlay(host.Summary.Hardware, recorded.Summary.Hardware)
	vim.Overlay(host.Summary.Config.Product, recorded.Summary.Config.Product)
	host.Capability = cmp.Or(recorded.Capability, host.Capability)
	host.Summary.QuickStats = recorded.Summary.QuickStats
	config := cmp.Or(recorded.Config, &types.HostConfigInfo{})
	network := config.Network
	if network != nil && len(network.Pnic)+len(network.Vswitch)+len(network.ProxySwitch) > 0 {
		completeSwitches(network)
	} else {
		config.Network, config.VirtualNicManagerInfo = nil, nil
		if vim.IsConnected(host) {
			r.notes.add("made up the switches of hosts", host.Name)
		}
	}
	vim.Overlay(&host.Config.Product, &config.Product)
	config.Host, config.Product = host.Self, host.Config.Product
	replaceInPlace(host.Config, config)
}

// replaceInPlace gives dst every field that src has. It writes through pointers, because a host shares the parts of
// its configuration with its managers.
func replaceInPlace[T any](dst, src *T) {
	to, from := reflect.ValueOf(dst).Elem(), reflect.ValueOf(src).Elem()
	for i := range from.NumField() {
		switch stock, field := to.Field(i), from.Field(i); {
		case field.IsZero():
		case field.Kind() == reflect.Pointer && !stock.IsNil():
			vim.FillStructs(field.Interface(), stock.Interface())
			stock.Elem().Set(field.Elem())
		default:
			stock.Set(field)
		}
	}
}

// completeSwitches gives each standard switch a whole policy, and drops the port groups of switches that are missing.
func completeSwitches(network *types.HostNetworkInfo) {
	for i := range network.Vswitch {
		stock := networking.FactoryNetwork().Vswitch[0].Spec.Policy
		stock.NicTeaming.NicOrder = &types.HostNicOrderPolicy{}
		vim.FillStructs(vim.Made(&network.Vswitch[i].Spec.Policy), stock)
	}
	network.Portgroup = slices.DeleteFunc(network.Portgroup, func(group types.HostPortGroup) bool {
		return !slices.ContainsFunc(network.Vswitch, func(s types.HostVirtualSwitch) bool {
			return s.Name == group.Spec.VswitchName
		})
	})
}
