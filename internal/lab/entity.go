package lab

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type ref = types.ManagedObjectReference

const maxNameLength = 79

func init() {
	onWrite(func(c *call, e mo.Entity, req *types.Rename_Task) (any, fault) { return nil, c.rename(e, req.NewName) })
}

// lookup returns the object that r names if it is a T, such as *mo.Folder, *vm or *datastore.
func lookup[T any](l *Lab, r ref) (T, bool) {
	obj, ok := l.objects[r].(T)
	return obj, ok
}

// get is lookup for a reference that the lab itself holds. It returns the zero T if there is none.
func get[T any](l *Lab, r ref) T {
	obj, _ := lookup[T](l, r)
	return obj
}

// all returns every object that is a T, oldest first.
func all[T mo.Reference](l *Lab) []T {
	var found []T
	for _, obj := range l.objects {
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

func (l *Lab) newRef(kind, prefix string) ref {
	l.serial++
	return ref{Type: kind, Value: prefix + strconv.Itoa(l.serial)}
}

// addEntity stores e under a reference and an escaped name. A parent that is a folder lists it;
// any other parent is left to the caller.
func (l *Lab) addEntity(e mo.Entity, self ref, name string, parent *ref) {
	entity := e.Entity()
	entity.Self, entity.EffectiveRole = self, []int32{-1}
	entity.OverallStatus, entity.ConfigStatus = types.ManagedEntityStatusGreen, types.ManagedEntityStatusGreen
	setName(e, name)
	l.objects[self] = e
	l.setParent(e, parent)
}

// setParent moves e out of its folder, if it is in one, and under parent, which may be nil.
func (l *Lab) setParent(e mo.Entity, parent *ref) {
	entity := e.Entity()
	if old := l.folder(entity.Parent); old != nil {
		old.ChildEntity = without(old.ChildEntity, entity.Self)
	}
	entity.Parent = clone(parent)
	if folder := l.folder(parent); folder != nil {
		folder.ChildEntity = append(folder.ChildEntity, entity.Self)
	}
}

func (l *Lab) removeEntity(e mo.Entity) {
	l.setParent(e, nil)
	delete(l.objects, e.Reference())
}

// folder returns the folder or datastore cluster that r names, or nil.
func (l *Lab) folder(r *ref) *mo.Folder {
	if r == nil {
		return nil
	}
	if pod, ok := lookup[*mo.StoragePod](l, *r); ok {
		return &pod.Folder
	}
	return get[*mo.Folder](l, *r)
}

// computeResource returns the cluster or lone host's resource that r names, or nil.
func (l *Lab) computeResource(r ref) *mo.ComputeResource {
	if cluster, ok := lookup[*mo.ClusterComputeResource](l, r); ok {
		return &cluster.ComputeResource
	}
	return get[*mo.ComputeResource](l, r)
}

// pool returns the resource pool or vApp that r names, or nil.
func (l *Lab) pool(r ref) *mo.ResourcePool { return part[mo.ResourcePool](l.objects[r]) }

// network returns the network of any kind that r names, or nil.
func (l *Lab) network(r ref) *mo.Network { return part[mo.Network](l.objects[r]) }

// children lists what the inventory shows directly below an object.
func (l *Lab) children(r ref) []ref {
	obj := l.objects[r]
	if dc, ok := obj.(*mo.Datacenter); ok {
		return []ref{dc.VmFolder, dc.HostFolder, dc.DatastoreFolder, dc.NetworkFolder}
	}
	if folder := part[mo.Folder](obj); folder != nil {
		return folder.ChildEntity
	}
	if compute := part[mo.ComputeResource](obj); compute != nil {
		return append(slices.Clone(compute.Host), *compute.ResourcePool)
	}
	if pool := part[mo.ResourcePool](obj); pool != nil {
		return slices.Concat(pool.ResourcePool, pool.Vm)
	}
	if host, ok := obj.(*mo.HostSystem); ok {
		return host.Vm
	}
	return nil
}

// named returns the entity among refs that has the escaped name, or nil.
func (l *Lab) named(refs []ref, name string) mo.Entity {
	for _, r := range refs {
		if e, ok := lookup[mo.Entity](l, r); ok && e.Entity().Name == name {
			return e
		}
	}
	return nil
}

// datacenterOf returns the datacenter that holds an entity, or nil.
func (l *Lab) datacenterOf(r ref) *mo.Datacenter {
	for {
		switch e := l.objects[r].(type) {
		case *mo.Datacenter:
			return e
		case *vm:
			r = *e.Runtime.Host // a member of a vApp has no parent
		case mo.Entity:
			if e.Entity().Parent == nil {
				return nil
			}
			r = *e.Entity().Parent
		default:
			return nil
		}
	}
}

var needsEscape = regexp.MustCompile(`(?i)%25|%2f|%5c|[%/\\]`)

// escapeName gives a name as the inventory stores it. A % that starts an escape is taken as one.
func escapeName(name string) string {
	return needsEscape.ReplaceAllStringFunc(name, func(s string) string {
		if len(s) > 1 {
			return strings.ToLower(s)
		}
		return fmt.Sprintf("%%%02x", s[0])
	})
}

var unescapeName = strings.NewReplacer("%25", "%", "%2f", "/", "%5c", `\`).Replace

// freeName escapes a name that a client sent, and checks that it is valid and new among siblings.
func (l *Lab) freeName(sent string, siblings []ref) (string, fault) {
	name := escapeName(sent)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		return "", &types.InvalidName{Name: sent}
	}
	if other := l.named(siblings, name); other != nil {
		return "", &types.DuplicateName{Name: name, Object: other.Reference()}
	}
	return name, nil
}

func (l *Lab) rename(e mo.Entity, sent string) fault {
	var siblings []ref
	if parent := e.Entity().Parent; parent != nil {
		siblings = without(l.children(*parent), e.Reference())
	}
	name, f := l.freeName(sent, siblings)
	if f == nil {
		setName(e, name)
	}
	return f
}

func setName(e mo.Entity, name string) {
	e.Entity().Name = name
	if network := part[mo.Network](e); network != nil {
		network.Name = name // a second field, which hides the entity's
	}
}

// without returns a copy of refs that lacks r.
func without(refs []ref, r ref) []ref {
	return slices.DeleteFunc(slices.Clone(refs), func(other ref) bool { return other == r })
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// escapeLiteral escapes text in which a % is only ever a percent sign.
var escapeLiteral = strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c").Replace
