package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// host is one plan for one host. Settings are read from its managers, since vCenter answers
// for the host's config from a copy that may trail a write.
type host struct {
	*site.Entity
	facts    *core.Facts
	plan     *core.Plan
	server   site.Server
	managers types.HostConfigManager
	silent   bool
}

// readOnce asks for properties that the job's own writes leave as they are.
type readOnce[T any] struct {
	site.Object[T]
	core.Lasting
}

// readHost returns nil while the facts are Waiting, and for a host that is out of reach.
func readHost(f *core.Facts, p *core.Plan, entity *site.Entity) *host {
	server, _ := core.Ask(f, site.About{})
	query := site.Object[mo.HostSystem]{Ref: entity.Ref, Properties: "runtime.connectionState configManager"}
	system, _ := core.Ask(f, readOnce[mo.HostSystem]{Object: query})
	if system == nil || system.Runtime.ConnectionState != types.HostSystemConnectionStateConnected {
		p.Refused("", site.ErrDisconnected)
		return nil
	}
	return &host{Entity: entity, facts: f, plan: p, server: server, managers: system.ConfigManager}
}

// read returns a property of one of the host's managers. It is unset if the host does not answer.
func read[T any](h *host, manager *site.Ref, property string) *T {
	if manager == nil {
		return new(T)
	}
	object, _ := core.Ask(h.facts, site.Object[T]{Ref: *manager, Properties: property, Partial: true})
	return core.Copy(object)
}

// unreadable fails this host alone.
func (h *host) unreadable(option string) {
	h.silent = true
	h.plan.Refuse("%s: the host did not say what it has now. Check that it responds, "+
		"and that the account may see it", option)
}

// of words a prediction of the host.
func (h *host) of(what string) string { return what + " of " + h.String() }

// work is one job for each of the named hosts.
type work struct {
	names []string
	jobs  []core.Job[State]
}

// jobs plans for every host first, so that what one refuses is done on none. One that is out of reach fails alone.
func (o *Options) jobs(f *core.Facts, address string) (w work, err error) {
	address = site.LoneAddress(f, address)
	s, _ := site.Load(f, site.Settled{})
	if f.Waiting() {
		return w, nil
	}
	hosts, err := o.findHosts(s, address)
	if err != nil {
		return w, err
	}
	var refusals site.HostRefusals
	for _, entity := range hosts {
		var trial core.Plan
		if _, answered := o.plan(f, &trial, entity); answered {
			refusals.Add(entity, trial.Refusals)
		}
		plan := func(f *core.Facts, p *core.Plan) State {
			state, _ := o.plan(f, p, entity)
			return state
		}
		w.names = append(w.names, entity.Name)
		w.jobs = append(w.jobs, core.Job[State]{Subject: entity.String(), Plan: plan})
	}
	return w, refusals.Err(len(hosts))
}

func (o *Options) findHosts(s *site.Site, loneAddress string) (hosts []*site.Entity, err error) {
	container, err := s.FindDatacenter(o.Datacenter)
	if err != nil {
		return nil, fmt.Errorf("datacenter: %w", err)
	}
	if o.Cluster != "" {
		container, err = s.Find(container, o.Cluster, site.Cluster)
		if err != nil {
			return nil, fmt.Errorf("cluster: %w", err)
		}
	}
	names := o.Hosts
	if names == nil {
		if all := s.All(container, site.Host); o.Cluster != "" && len(all) > 0 {
			return all, nil
		}
		names = []string{""} // the only one
	}
	for _, name := range names {
		found, err := s.FindHost(container, name, loneAddress)
		if err != nil {
			return nil, fmt.Errorf("esxi_hostname: %w", err)
		}
		if !slices.Contains(hosts, found) {
			hosts = append(hosts, found)
		}
	}
	return hosts, nil
}

// Validate implements modutil's hook.
func (o *Options) Validate(bad func(option, problem string)) {
	if slices.ContainsFunc(o.Hosts, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		bad("esxi_hostname", "holds an empty name: take it out")
	}
}
