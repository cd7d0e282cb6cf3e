package lab

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// placement is where a VM lives. A member of a vApp has no folder, and a template no pool.
type placement struct {
	folder *mo.Folder
	pool   *mo.ResourcePool
	host   *mo.HostSystem
}

func (at placement) siblings() []ref {
	if at.folder == nil {
		return at.pool.Vm
	}
	return at.folder.ChildEntity
}

func (l *Lab) placementOf(v *vm) placement {
	at := placement{folder: l.folder(v.Parent), host: get[*mo.HostSystem](l, *v.Runtime.Host)}
	if v.ResourcePool != nil {
		at.pool = l.pool(*v.ResourcePool)
	}
	return at
}

func isVApp(pool *mo.ResourcePool) bool { return pool != nil && pool.Self.Type == "VirtualApp" }

// placements checks a requested place, and lists it once for each host that may take the VM, the
// emptiest first. Pool or host may be nil, and so may the folder if the pool is a vApp.
func (l *Lab) placements(folder *mo.Folder, poolRef, hostRef *ref) ([]placement, fault) {
	at := placement{folder: folder}
	var hosts []ref
	if poolRef != nil {
		if at.pool = l.pool(*poolRef); at.pool == nil {
			return nil, notFound(*poolRef)
		}
		hosts = l.computeResource(at.pool.Owner).Host
	}
	if hostRef != nil {
		if get[*mo.HostSystem](l, *hostRef) == nil {
			return nil, notFound(*hostRef)
		}
		if at.pool != nil && !slices.Contains(hosts, *hostRef) {
			return nil, because(invalidArgument("host"), "The host and the resource pool belong to different compute resources.")
		}
		hosts = []ref{*hostRef}
	}
	switch {
	case len(hosts) == 0:
		return nil, invalidArgument("pool")
	case isVApp(at.pool):
		at.folder = nil
	case folder == nil || !slices.Contains(folder.ChildType, "VirtualMachine"):
		return nil, because(&types.NotSupported{}, "The folder cannot hold virtual machines.")
	case l.datacenterOf(folder.Self) != l.datacenterOf(hosts[0]):
		return nil, because(invalidArgument("pool"), "The folder and the host are in different datacenters.")
	}
	var places []placement
	for _, r := range hosts {
		if at.host = get[*mo.HostSystem](l, r); isConnected(at.host) {
			places = append(places, at)
		}
	}
	if len(places) == 0 {
		return nil, hostNotConnected()
	}
	slices.SortStableFunc(places, func(a, b placement) int { return len(a.host.Vm) - len(b.host.Vm) })
	return places, nil
}

// firstFit builds a VM at the first place that takes it, or returns the last refusal.
func firstFit(places []placement, build func(placement) (*vm, fault)) (v *vm, f fault) {
	for _, at := range places {
		if v, f = build(at); f == nil {
			break
		}
	}
	return v, f
}

// needsHost reports whether nothing would choose a host for a new VM in the pool.
func (l *Lab) needsHost(pool *mo.ResourcePool) bool {
	cluster, ok := lookup[*mo.ClusterComputeResource](l, pool.Owner)
	return ok && len(cluster.Host) > 1 && !isTrue(cluster.Configuration.DrsConfig.Enabled)
}

// moveVM changes a VM's folder, pool and host, unchecked.
func (l *Lab) moveVM(v *vm, at placement) {
	if at.folder == nil {
		l.setParent(v, nil)
	} else if v.Parent == nil || *v.Parent != at.folder.Self {
		l.setParent(v, &at.folder.Self)
	}
	l.setPool(v, at.pool)
	if old := v.Runtime.Host; old == nil || *old != at.host.Self {
		if old != nil {
			host := get[*mo.HostSystem](l, *old)
			host.Vm = without(host.Vm, v.Self)
		}
		v.Runtime.Host, at.host.Vm = new(at.host.Self), append(at.host.Vm, v.Self)
		v.EnvironmentBrowser = *l.computeResource(*at.host.Parent).EnvironmentBrowser
	}
}

func (l *Lab) setPool(v *vm, pool *mo.ResourcePool) {
	if v.ResourcePool != nil {
		old := l.pool(*v.ResourcePool)
		if old == pool {
			return
		}
		if old != nil {
			old.Vm = without(old.Vm, v.Self)
		}
	}
	v.ResourcePool, v.ParentVApp = nil, nil
	if pool != nil {
		v.ResourcePool, pool.Vm = new(pool.Self), append(pool.Vm, v.Self)
	}
	if isVApp(pool) {
		v.ParentVApp = new(pool.Self)
	}
}

func reachable(host *mo.HostSystem, ds *datastore) fault {
	if !slices.Contains(host.Datastore, ds.Self) {
		return because(&types.InvalidDatastore{Datastore: new(ds.Self), Name: ds.Name}, "Host %s cannot reach datastore '%s'.", host.Name, ds.Name)
	}
	return nil
}

// fileStem is a VM's name as it appears in the names of its files.
func fileStem(name string) string {
	return strings.NewReplacer("%2f", "_", "%5c", "_", "%25", "_", "..", "__").Replace(name)
}

// newHome makes a directory for a VM, beside any that has its name already.
func (e *edit) newHome(ds *datastore) (file, fault) {
	stem := fileStem(e.config.Name)
	home := file{ds: ds}.join(stem)
	for n := 1; home.exists(); n++ {
		home = file{ds: ds}.join(fmt.Sprintf("%s_%d", stem, n))
	}
	return home, e.makeDirectory(home)
}

func (e *edit) makeDirectory(dir file) fault {
	if f := reachable(e.host, dir.ds); f != nil || dir.exists() {
		return f
	}
	if f := dir.ds.room(dir, 0); f != nil {
		return f
	}
	e.undo = append(e.undo, func() { _ = os.Remove(dir.local()) })
	return fileFault(dir, os.Mkdir(dir.local(), 0o750))
}
