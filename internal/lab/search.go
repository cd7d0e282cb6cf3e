package lab

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindChild) (any, fault) {
		if c.objects[req.Entity] == nil {
			return nil, notFound(req.Entity)
		}
		return c.descend(req.Entity, []string{req.Name}), nil
	})
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindByInventoryPath) (any, fault) {
		return c.descend(c.content.RootFolder, strings.FieldsFunc(req.InventoryPath, isSlash)), nil
	})
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindByDatastorePath) (any, fault) {
		vmx, f := c.resolve(req.Path)
		if f != nil {
			return nil, f
		}
		return firstOf(c.searchVMs(&req.Datacenter, func(v *vm) bool { return v.vmx == vmx })), nil
	})
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindByUuid) (any, fault) {
		return firstOf(c.findByUUID((*types.FindAllByUuid)(req))), nil
	})
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindAllByUuid) (any, fault) { return c.findByUUID(req), nil })
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindByDnsName) (any, fault) {
		return firstOf(c.findByDNSName((*types.FindAllByDnsName)(req))), nil
	})
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindAllByDnsName) (any, fault) {
		return c.findByDNSName(req), nil
	})
	onRead(func(c *call, _ *mo.SearchIndex, req *types.FindByIp) (any, fault) {
		return firstOf(c.searchVMs(req.Datacenter, func(v *vm) bool {
			return req.VmSearch && slices.ContainsFunc(v.Guest.Net, func(nic types.GuestNicInfo) bool { return slices.Contains(nic.IpAddress, req.Ip) })
		})), nil
	})
}

// descend follows escaped names down from an entity. It returns a reference, or nil.
func (l *Lab) descend(from ref, names []string) any {
	for _, name := range names {
		child := l.named(l.children(from), name)
		if child == nil {
			return nil
		}
		from = child.Reference()
	}
	return from
}

func firstOf(found []ref) any {
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

func searchFor[T mo.Reference](l *Lab, dc *ref, matches func(T) bool) []ref {
	var found []ref
	for r, obj := range l.objects {
		if t, ok := obj.(T); ok && matches(t) && (dc == nil || l.datacenterOf(r).Self == *dc) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b ref) int { return strings.Compare(a.Value, b.Value) })
	return found
}

func (l *Lab) searchVMs(dc *ref, matches func(*vm) bool) []ref { return searchFor(l, dc, matches) }

func (l *Lab) findByUUID(req *types.FindAllByUuid) []ref {
	if !req.VmSearch {
		return searchFor(l, req.Datacenter, func(h *mo.HostSystem) bool { return strings.EqualFold(h.Hardware.SystemInfo.Uuid, req.Uuid) })
	}
	return l.searchVMs(req.Datacenter, func(v *vm) bool {
		if v.Config != nil && isTrue(req.InstanceUuid) {
			return strings.EqualFold(v.Config.InstanceUuid, req.Uuid)
		}
		return v.Config != nil && strings.EqualFold(v.Config.Uuid, req.Uuid)
	})
}

func (l *Lab) findByDNSName(req *types.FindAllByDnsName) []ref {
	if !req.VmSearch {
		return searchFor(l, req.Datacenter, func(h *mo.HostSystem) bool { return strings.EqualFold(h.Name, req.DnsName) })
	}
	return l.searchVMs(req.Datacenter, func(v *vm) bool { return v.Guest.HostName != "" && strings.EqualFold(v.Guest.HostName, req.DnsName) })
}

func isSlash(r rune) bool { return r == '/' }
