package kernel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab/vim"
)

// Lookup returns the object that r names if it is a T, such as *mo.Folder or *machine.VM.
func Lookup[T any](l *Lab, r vim.Ref) (T, bool) {
	obj, ok := l.Objects[r].(T)
	return obj, ok
}

// Get is lookup for a reference that the lab itself holds. It returns the zero T if there is none.
func Get[T any](l *Lab, r vim.Ref) T {
	obj, _ := Lookup[T](l, r)
	return obj
}

// All returns every object that is a T, oldest first.
func All[T mo.Reference](l *Lab) []T {
	var found []T
	for _, obj := range l.Objects {
		if t, ok := obj.(T); ok {
			found = append(found, t)
		}
	}
	slices.SortFunc(found, func(a, b T) int {
		x, y := a.Reference().Value, b.Reference().Value
		if len(x) != len(y) {
			return len(x) - len(y)
		}
		return strings.Compare(x, y)
	})
	return found
}

// Reserve has the next new objects of these types take these references, in order. It voids earlier reservations.
func (l *Lab) Reserve(refs ...vim.Ref) { l.reserved = slices.Clone(refs) }

func (l *Lab) takeReserved(kind string) (vim.Ref, bool) {
	i := slices.IndexFunc(l.reserved, func(r vim.Ref) bool { return r.Type == kind })
	if i < 0 {
		return vim.Ref{}, false
	}
	r := l.reserved[i]
	l.reserved = slices.Delete(l.reserved, i, i+1)
	return r, true
}

// NewRef names a new object, with the next serial number after prefix.
func (l *Lab) NewRef(kind, prefix string) vim.Ref {
	l.Serial++
	if r, ok := l.takeReserved(kind); ok {
		return r
	}
	return vim.Ref{Type: kind, Value: prefix + strconv.Itoa(l.Serial)}
}

// Folder returns the folder or datastore cluster that r names, or nil.
func (l *Lab) Folder(r *vim.Ref) *mo.Folder {
	if r == nil {
		return nil
	}
	if pod, ok := Lookup[*mo.StoragePod](l, *r); ok {
		return &pod.Folder
	}
	return Get[*mo.Folder](l, *r)
}

// ComputeResource returns the cluster or lone host's resource that r names, or nil.
func (l *Lab) ComputeResource(r vim.Ref) *mo.ComputeResource {
	if cluster, ok := Lookup[*mo.ClusterComputeResource](l, r); ok {
		return &cluster.ComputeResource
	}
	return Get[*mo.ComputeResource](l, r)
}

// Pool returns the resource pool or vApp that r names, or nil.
func (l *Lab) Pool(r vim.Ref) *mo.ResourcePool { return vim.Part[mo.ResourcePool](l.Objects[r]) }

// Network returns the network of any kind that r names, or nil.
func (l *Lab) Network(r vim.Ref) *mo.Network { return vim.Part[mo.Network](l.Objects[r]) }

// FixedRef names an object of which a lone host has just one, under a well-known ID.
func (l *Lab) FixedRef(kind, prefix, onLoneHost string) vim.Ref {
	if l.IsVCenter() {
		return l.NewRef(kind, prefix)
	}
	if r, ok := l.takeReserved(kind); ok {
		return r
	}
	return vim.Ref{Type: kind, Value: onLoneHost}
}

// ParentPool returns nil for a root pool.
func (l *Lab) ParentPool(pool *mo.ResourcePool) *mo.ResourcePool { return l.Pool(*pool.Parent) }

// EntityNamed returns the oldest T with that literal name.
func EntityNamed[T mo.Entity](l *Lab, name string) (none T, _ error) {
	for _, e := range All[T](l) {
		if e.Entity().Name == vim.EscapeLiteral(name) {
			return e, nil
		}
	}
	return none, fmt.Errorf("the lab has no %T named %q", none, name)
}
