package vapp

import (
	"cmp"
	"fmt"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/pool"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// place decides where a new vApp goes.
// What the task omits is as for source, if there is one, or is the only candidate.
func (pl *planner) place(source *node) (place step.Place, ok bool) {
	datacenter, folder, err := pl.Resolve(pl.site)
	if pl.p.Refused("", err) {
		return place, false
	}
	scope := cmp.Or(pl.cluster, datacenter)
	if pl.Host != "" {
		host, err := pl.site.Find(scope, pl.Host, site.Host)
		if pl.p.Refused("esxi_hostname", err) {
			return place, false
		}
		if !host.Usable {
			pl.p.Refuse("esxi_hostname: %s is disconnected or in maintenance. Choose another", host)
		}
		place.Host, scope = host.Ref, pl.site.Get(host.Parent)
	}
	parent, err := pl.parentPool(scope, source)
	if pl.p.Refused("", err) {
		return place, false
	}
	place.Pool = parent.Ref
	home := pl.site.Above(parent.Ref, site.Datacenter)
	switch {
	case datacenter != nil && home != datacenter || !pl.site.Within(parent.Ref, scope):
		pl.p.Refuse("%s is not in the datacenter, cluster and host that the task names. Make them agree", parent)
	case parent.Kind() != site.VApp:
		place.Folder = core.Or(folder, site.Entity{Ref: home.Root}).Ref
	case !pl.Holds(pl.site, pl.site.FolderOf(parent.Ref)):
		pl.p.Refuse("folder: a vApp inside %s shows in that one's folder. Leave folder out", parent)
	}
	pl.p.Refused("", pool.CheckParent(pl.site, parent, pl.Name))
	pl.checkFolder(place.Folder)
	return place, len(pl.p.Refusals) == 0 && !pl.f.Waiting()
}

func (pl *planner) parentPool(scope *site.Entity, source *node) (*site.Entity, error) {
	switch {
	case pl.Parent != "":
		return pl.findParent()
	case pl.Pool != "":
		parent, err := pl.site.Find(scope, pl.Pool, site.Pool, site.VApp)
		if err != nil {
			return nil, fmt.Errorf("resource_pool: %w", err)
		}
		return parent, nil
	case source != nil && pl.site.Within(source.Ref, scope):
		return pl.outerPool(source.Ref), nil
	}
	cluster, err := pl.site.Find(scope, "", site.Cluster)
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	if root := pl.site.Get(cluster.Root); root != nil {
		return root, nil
	}
	return nil, fmt.Errorf("resource_pool: is needed, since the account may not see the root pool of %s", cluster)
}

// checkFolder refuses a name that something in the folder has already.
func (pl *planner) checkFolder(folder site.Ref) {
	if folder.Value == "" {
		return
	}
	for _, e := range pl.site.Children(folder) {
		if e.Name == pl.Name {
			pl.p.Refuse("name: folder %s already has the %s %s. Choose another name or folder",
				pl.site.Path(folder), e.Kind(), pl.site.Path(e.Ref))
		}
	}
	id := site.Identity{Name: pl.Name}
	vms, _ := id.Matches(pl.f)
	for _, vm := range vms {
		if vm.Folder == folder {
			pl.p.Refuse("name: folder %s already has a VM of that name. Choose another name or folder",
				pl.site.Path(folder))
		}
	}
}
