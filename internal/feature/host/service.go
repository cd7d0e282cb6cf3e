package host

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// service is one of a host's services, as the plan so far leaves it.
type service struct {
	types.HostService
	host *host
	// option turns the service on or off, and shell returns a step with the commands that do.
	option string
	shell  func(enabled bool) step.Call
	// restarting is set if this job has stopped the service, and has yet to start it.
	restarting bool
}

// service returns nil if the host lists none with that key.
func (h *host) service(key, option string, shell func(enabled bool) step.Call) *service {
	all := read[mo.HostServiceSystem](h, h.managers.ServiceSystem, "serviceInfo").ServiceInfo.Service
	i := slices.IndexFunc(all, func(s types.HostService) bool { return s.Key == key })
	if i < 0 {
		return nil
	}
	s := &service{HostService: all[i], host: h, option: option, shell: shell}
	s.entry().RelyOn(h.facts)
	stop, failed := s.stopCall(), h.facts.Failed
	stopped := core.Did(h.facts.Done, func(done step.Call) bool { return core.SameStep(done, stop) }) ||
		failed != nil && failed.Unsure && core.SameStep(failed.Step, stop)
	s.restarting = stopped && !s.Running
	return s
}

func (s *service) entry() site.Entry {
	system := *s.host.managers.ServiceSystem
	return site.Entry{Object: system, Property: "serviceInfo.service", Field: "key", Value: s.Key}
}

func (s *service) call(text string, enabled bool, request any) step.Call {
	call := s.shell(enabled)
	call.Text, call.Request, call.Detail = text, request, s.Key
	return call
}

func (s *service) stopCall() step.Call {
	return s.call("stop "+s.Key, false, types.StopService{This: s.entry().Object, Id: s.Key})
}

func (s *service) do(call step.Call, changes ...core.Change) {
	s.host.plan.Do(call, changes...)
	site.PredictEntry(s.host.plan, s.entry(), s.HostService, s.host.of("the service "+s.Key))
}

// converge takes the service to enabled, which is running and starting with the host, or leaves it as it is for nil.
// Reconfigure, unless it is nil, plans what the service reads only at its start. That comes between a stop and
// a start, not before a restart, so that a run which is cut short leaves something for the next one to see.
func (s *service) converge(enabled *bool, reconfigure func()) {
	p, runs := s.host.plan, s.willRun(enabled)
	change := core.Change{Path: s.option, Before: !runs, After: runs}
	start := s.call("start "+s.Key, true, types.StartService{This: s.entry().Object, Id: s.Key})
	wasRunning, midRestart := s.Running, s.restarting && runs
	if midRestart {
		p.Rescue = append(p.Rescue, start)
	}
	switch {
	case s.Running && !runs:
		s.Running = false
		s.do(s.stopCall(), change)
	case s.Running && reconfigure != nil:
		s.Running, p.Restart = false, append(p.Restart, "only of the service "+s.Key+", to take its new settings")
		s.do(s.stopCall())
	}
	if reconfigure != nil {
		reconfigure()
	}
	if runs && !s.Running {
		s.Running = true
		if wasRunning || midRestart {
			s.do(start)
		} else {
			s.do(start, change)
		}
	}
	// Over SSH the policy follows each stop and start, so it is judged only once a restart is over.
	if policy := map[bool]string{true: "on", false: "off"}[runs]; enabled != nil && s.Policy != policy && !midRestart {
		s.Policy = policy
		request := types.UpdateServicePolicy{This: s.entry().Object, Id: s.Key, Policy: policy}
		s.do(s.call("set the policy of "+s.Key, runs, request), change)
	}
}

func (s *service) willRun(enabled *bool) bool { return core.Or(enabled, s.Running || s.restarting) }
