package pool

import (
	"errors"
	"fmt"
	"slices"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// trails follows the task's path from each pool that it may start at.
func (spec *Spec) trails(s *site.Site) (trails []site.Trail, err error) {
	scope, err := spec.scope(s)
	if err != nil {
		return nil, err
	}
	starts, err := spec.starts(s, scope)
	for _, start := range starts {
		if names, ok := spec.below(s, start); ok {
			trails = append(trails, s.Follow(start, names, site.Pool, site.VApp))
		}
	}
	return trails, err
}

// choose returns the trail that counts. For a pool that is to be absent and has nowhere to be, Last is nil.
func (spec *Spec) choose(s *site.Site, trails []site.Trail) (site.Trail, error) {
	trail, err := s.OneTrail(trails)
	switch {
	case err != nil:
		return trail, fmt.Errorf("resource_pool: %w. Say which with cluster, esxi_hostname or datacenter", err)
	case trail.Last == nil && spec.State == "absent":
	case len(trails) == 0:
		return trail, fmt.Errorf("resource_pool: %q lies in no cluster or host in scope. "+
			"Correct the path, or the options that narrow the scope", spec.Name)
	case trail.Last == nil:
		var clusters []string
		for _, each := range trails {
			clusters = append(clusters, s.Path(core.Copy(s.Above(each.Last.Ref, site.Cluster)).Ref))
		}
		return trail, fmt.Errorf("cluster: is needed, or esxi_hostname, since the pool could go into any of %s",
			core.List(clusters))
	case trail.Found() && trail.Last.Kind() == site.VApp:
		return trail, fmt.Errorf("resource_pool: %s is a vApp. Use vsphere_vapp for it", s.Path(trail.Last.Ref))
	}
	return trail, nil
}

// scope returns the cluster or datacenter that the task is confined to, or nil for the whole server.
func (spec *Spec) scope(s *site.Site) (*site.Entity, error) {
	scope, err := s.FindDatacenter(spec.Datacenter)
	if err != nil {
		return nil, fmt.Errorf("datacenter: %w", err)
	}
	if spec.Cluster != "" {
		scope, err = s.Find(scope, spec.Cluster, site.Cluster)
		if err != nil {
			return nil, fmt.Errorf("cluster: %w", err)
		}
	}
	if spec.Host == "" {
		return scope, nil
	}
	host, err := s.Find(scope, spec.Host, site.Host)
	if err != nil {
		return nil, fmt.Errorf("esxi_hostname: %w", err)
	}
	if host.Parent.Type == "ClusterComputeResource" && spec.Cluster == "" {
		return nil, fmt.Errorf("esxi_hostname: %s is in cluster %q, whose pools span all its hosts. "+
			"Give cluster instead", host, s.Name(host.Parent))
	}
	return s.Get(host.Parent), nil
}

// starts lists the pools that the task's path may start from.
func (spec *Spec) starts(s *site.Site, scope *site.Entity) ([]*site.Entity, error) {
	if spec.Parent == "" {
		return slices.DeleteFunc(s.All(scope, site.Pool), func(e *site.Entity) bool { return !isRoot(s, e) }), nil
	}
	parent, err := s.Find(scope, spec.Parent, site.Pool, site.VApp)
	if errors.Is(err, site.ErrNotFound) && spec.State == "absent" {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("parent_resource_pool: %w", err)
	}
	return []*site.Entity{parent}, nil
}

// below returns the names that lead from start to the pool. The path may also be written from further
// up, as in Resources/a or /DC0/host/C0/Resources/a, and then fits only the start that it passes.
func (spec *Spec) below(s *site.Site, start *site.Entity) ([]string, bool) {
	names := site.Segments(spec.Name)
	root := slices.Index(names, s.Name(core.Or(s.Above(start.Ref, site.Cluster), site.Entity{}).Root))
	if root < 0 {
		return names, true
	}
	line := site.Segments(s.Path(start.Ref))
	for from := range line {
		if n := len(line) - from; n > root && n <= len(names) && slices.Equal(line[from:], names[:n]) {
			return names[n:], true
		}
	}
	return nil, false
}

func isRoot(s *site.Site, pool *site.Entity) bool {
	return core.Or(s.Get(pool.Parent), site.Entity{}).Root == pool.Ref
}

// CheckParent refuses a new pool or vApp that the server would not put into parent.
func CheckParent(s *site.Site, parent *site.Entity, name string) error {
	cluster := s.Above(parent.Ref, site.Cluster)
	if cluster != nil && cluster.Ref.Type == "ClusterComputeResource" && !cluster.Automatic {
		return fmt.Errorf("%s has DRS turned off, and so can hold no resource pool or vApp. "+
			"Turn DRS on; manual mode is enough", cluster)
	}
	if taken := s.Follow(parent, []string{name}, site.Pool, site.VApp); taken.Found() {
		return fmt.Errorf("the name is taken by the %s %s. "+
			"Choose another name or place, or widen the scope to manage that one",
			taken.Last.Kind(), s.Path(taken.Last.Ref))
	}
	return nil
}
