// Package vim works on the API's own data, with no server: copies, names, references and faults.
package vim

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// Ref names a managed object.
type Ref = types.ManagedObjectReference

// Without returns a copy of refs that lacks r.
func Without(refs []Ref, r Ref) []Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(other Ref) bool { return other == r })
}

// With returns refs with r in it once.
func With(refs []Ref, r Ref) []Ref {
	if slices.Contains(refs, r) {
		return refs
	}
	return append(refs, r)
}

// IsConnected reports whether vCenter reaches a host.
func IsConnected(host *mo.HostSystem) bool {
	return host.Runtime.ConnectionState == types.HostSystemConnectionStateConnected
}

// IsVApp tells a vApp from a plain pool, and from nil.
func IsVApp(pool *mo.ResourcePool) bool { return pool != nil && pool.Self.Type == "VirtualApp" }

// Relink sets one side of a two-way relation, and mends the other.
func Relink(self Ref, links *[]Ref, wanted []Ref, backLinks func(Ref) *[]Ref) {
	for _, r := range *links {
		if !slices.Contains(wanted, r) {
			*backLinks(r) = Without(*backLinks(r), self)
		}
	}
	for _, r := range wanted {
		if !slices.Contains(*links, r) {
			*backLinks(r) = append(*backLinks(r), self)
		}
	}
	*links = wanted
}
