package network

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// Work is what a port group task comes to: one job on a distributed switch, or one for each of Hosts.
type Work struct {
	Jobs  []core.Job[*PortGroup]
	Hosts []string
}

// Survey finds the kind of switch and the hosts. Address is that of the server.
func (o *PortGroupOptions) Survey(f *core.Facts, address string) (Work, error) {
	address = loneAddress(f, address)
	s, _ := site.Load(f, site.Settled{})
	if f.Waiting() {
		return Work{}, nil
	}
	datacenter, err := s.FindDatacenter(o.Datacenter)
	if err != nil {
		return Work{}, fmt.Errorf("datacenter: %w", err)
	}
	vswitch, noSwitch := s.Find(datacenter, o.Switch, site.Switch)
	named := o.Hosts != nil || o.Cluster != ""
	if !named && !errors.Is(noSwitch, site.ErrNotFound) {
		if noSwitch != nil {
			return Work{}, fmt.Errorf("switch_name: %w", noSwitch)
		}
		if address != "" {
			return Work{}, fmt.Errorf("switch_name: %q is a distributed switch, which only its vCenter can change. Run the task against that", o.Switch)
		}
		return o.oneJob(func(f *core.Facts, p *core.Plan) *PortGroup { return o.planDistributed(f, p, vswitch) }), nil
	}
	hosts, err := o.findHosts(s, datacenter, address)
	switch {
	case err != nil:
		return Work{}, err
	case named && vswitch != nil && !o.isStandard(f, hosts):
		return Work{}, fmt.Errorf("hosts, cluster_name: %q is a distributed switch, whose port groups are on all of its hosts. Leave these options out", o.Switch)
	case named || len(hosts) == 1:
		return o.surveyHosts(f, s, hosts)
	case o.isStandard(f, hosts):
		return Work{}, fmt.Errorf("hosts: is needed, or cluster_name, since %q is a standard switch and there are %d hosts", o.Switch, len(hosts))
	case o.absent():
		// No error, since a tear-down that removes a standard switch must be able to run twice.
		return o.oneJob(func(_ *core.Facts, p *core.Plan) *PortGroup {
			p.Warn("nothing to remove: %s. No host has a standard switch of that name either", noSwitch)
			return nil
		}), nil
	}
	return Work{}, fmt.Errorf("switch_name: %w. No host has a standard switch of that name either", noSwitch)
}

func (o *PortGroupOptions) oneJob(plan func(*core.Facts, *core.Plan) *PortGroup) Work {
	return Work{Jobs: []core.Job[*PortGroup]{{Subject: fmt.Sprintf("port group %q", o.Name), Plan: plan}}}
}

func (o *PortGroupOptions) findHosts(s *site.Site, container *site.Entity, address string) (hosts []*site.Entity, err error) {
	if o.Cluster != "" {
		if container, err = s.Find(container, o.Cluster, site.Cluster); err != nil {
			return nil, fmt.Errorf("cluster_name: %w", err)
		}
	}
	if o.Hosts == nil {
		if hosts = s.All(container, site.Host); len(hosts) == 0 && o.Cluster != "" && !o.absent() {
			return nil, fmt.Errorf("cluster_name: %s has no hosts. Add one first", container)
		}
	}
	for _, name := range o.Hosts {
		host, err := findHost(s, container, name, address)
		if err != nil {
			return nil, fmt.Errorf("hosts: %w", err)
		}
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

func (o *PortGroupOptions) isStandard(f *core.Facts, hosts []*site.Entity) (found bool) {
	for _, entity := range hosts {
		if h := readHost(f, entity); h != nil {
			_, has := h.switches[o.Switch]
			found = found || has
		}
	}
	return found
}

// surveyHosts plans for every host, so that what one of them refuses is done on none: a cluster
// whose hosts differ in a port group cannot move its VMs. A host that is out of reach fails alone.
func (o *PortGroupOptions) surveyHosts(f *core.Facts, s *site.Site, hosts []*site.Entity) (work Work, err error) {
	var reasons []string
	refusing, granting := map[string][]string{}, map[*site.Entity]bool{}
	for _, entity := range hosts {
		job, reachable := standard{PortGroupOptions: o, on: entity, all: hosts}, readHost(f, entity) != nil
		// The hosts of a datacenter share one network, and its permissions.
		if datacenter := s.Above(entity.Ref, site.Datacenter); !granting[datacenter] && (reachable || f.Waiting()) {
			job.grants, granting[datacenter] = true, true
		}
		work.Hosts = append(work.Hosts, entity.Name)
		work.Jobs = append(work.Jobs, core.Job[*PortGroup]{Subject: fmt.Sprintf("port group %q on %s", o.Name, entity), Plan: job.plan})
		var trial core.Plan
		if reachable {
			job.plan(f, &trial)
		}
		for _, reason := range trial.Refusals {
			if refusing[reason] = append(refusing[reason], entity.Name); len(refusing[reason]) == 1 {
				reasons = append(reasons, reason)
			}
		}
	}
	if len(reasons) == 0 {
		return work, nil
	}
	for i, reason := range reasons {
		if len(refusing[reason]) < len(hosts) {
			reasons[i] = fmt.Sprintf("on %s: %s", core.List(refusing[reason]), reason)
		}
	}
	return Work{}, errors.New(strings.Join(reasons, "\n"))
}
