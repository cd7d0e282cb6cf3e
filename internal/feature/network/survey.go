package network

import (
	"errors"
	"fmt"
	"slices"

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
	address = site.LoneAddress(f, address)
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
			return Work{}, fmt.Errorf("switch_name: %q is a distributed switch, which only its vCenter can change. "+
				"Run the task against that", o.Switch)
		}
		return o.oneJob(func(f *core.Facts, p *core.Plan) *PortGroup { return o.planDistributed(f, p, vswitch) }), nil
	}
	hosts, err := o.findHosts(s, datacenter, address)
	switch {
	case err != nil:
		return Work{}, err
	case named && vswitch != nil && !o.isStandard(f, hosts):
		return Work{}, fmt.Errorf("hosts, cluster_name: %q is a distributed switch, "+
			"whose port groups are on all of its hosts. Leave these options out", o.Switch)
	case named || len(hosts) == 1:
		return o.surveyHosts(f, s, hosts)
	case o.isStandard(f, hosts):
		return Work{}, fmt.Errorf("hosts: is needed, or cluster_name, "+
			"since %q is a standard switch and there are %d hosts", o.Switch, len(hosts))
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

func (o *PortGroupOptions) findHosts(
	s *site.Site, container *site.Entity, address string,
) (hosts []*site.Entity, err error) {
	if o.Cluster != "" {
		container, err = s.Find(container, o.Cluster, site.Cluster)
		if err != nil {
			return nil, fmt.Errorf("cluster_name: %w", err)
		}
	}
	if o.Hosts == nil {
		hosts = s.All(container, site.Host)
		if len(hosts) == 0 && o.Cluster != "" && !o.absent() {
			return nil, fmt.Errorf("cluster_name: %s has no hosts. Add one first", container)
		}
	}
	for _, name := range o.Hosts {
		host, err := s.FindHost(container, name, address)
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
	var refusals site.HostRefusals
	// The hosts of a datacenter share one network, and its permissions.
	granted, predicted := map[*site.Entity]bool{}, map[*site.Entity]bool{}
	for _, entity := range hosts {
		datacenter := s.Above(entity.Ref, site.Datacenter)
		job := standard{PortGroupOptions: o, on: entity, all: hosts}
		if readHost(f, entity) != nil {
			job.grants, job.predictsNetwork = !granted[datacenter], !predicted[datacenter]
			var trial core.Plan
			job.plan(f, &trial)
			refusals.Add(entity, trial.Refusals)
			granted[datacenter] = true
			predicted[datacenter] = predicted[datacenter] || slices.ContainsFunc(trial.Changes(), changesState)
		}
		subject := fmt.Sprintf("%s on %s", groupText(o.Name), entity)
		work.Hosts = append(work.Hosts, entity.Name)
		work.Jobs = append(work.Jobs, core.Job[*PortGroup]{Subject: subject, Plan: job.plan})
	}
	return work, refusals.Err(len(hosts))
}

func changesState(c core.Change) bool { return c.Path == creation.Path }
