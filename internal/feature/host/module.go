package host

import (
	"context"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/module"
)

type hostArgs struct {
	module.Connection
	Options
}

type hostResult struct {
	module.Result
	Hosts []hostOutcome `json:"hosts,omitempty" doc:"Each host as it now is, or in a dry run would be, with the settings that the task names. One that failed has none."`
}

type hostOutcome struct {
	module.HostOutcome
	State
}

// Module is esxi_host.
var Module = module.Define(hostDoc, run)

func run(ctx context.Context, s *module.Session, args *hostArgs) (hostResult, error) {
	find := func(f *core.Facts) (work, error) { return args.jobs(f, args.Hostname.Host) }
	found, err := core.Observe(ctx, s.Runner, find)
	if err != nil {
		return hostResult{Result: s.Report()}, err
	}
	done, err := module.ConvergeHosts(ctx, s, found.names, found.jobs)
	result := hostResult{Result: done.Result}
	for i, state := range done.States {
		result.Hosts = append(result.Hosts, hostOutcome{done.Hosts[i], state})
	}
	return result, err
}

var hostDoc = module.Doc{
	Name:    "esxi_host",
	Summary: "Manage the settings of ESXi hosts",
	Description: []string{
		"Sets the time servers and advanced settings of a lone host, licensed or free, or of a vCenter's hosts.",
		"Only what the task names changes.",
	},
	Notes: []string{
		"Hosts are written to in parallel. What one host must refuse, such as an unknown setting, is done on none. " +
			"A host that is disconnected or fails does not stop the others.",
		"With more than one host, each path in C(changes) starts with C(hosts[NAME].).",
		"A running NTP service is stopped and started to take new servers. The host itself is never restarted, " +
			"although some advanced settings take effect only then.",
		"An advanced setting is checked against the type and range that the host declares, not for what it does. " +
			"Some can lock you out, such as C(UserVars.ESXiShellTimeOut), which turns SSH off.",
		"Over SSH, I(ntp) needs ESXi 7.0 Update 1, and a setting that is a secret is refused, " +
			"since the host would log the command.",
	},
	Examples: `
- name: Keep time on a lone host
  plumb.vmware.esxi_host:
    ntp:
      servers: [0.pool.ntp.org, 1.pool.ntp.org]
      enabled: true

- name: Harden every host of a cluster
  plumb.vmware.esxi_host:
    cluster: DC0_C0
    advanced_settings:
      Security.AccountLockFailures: 3
      Config.HostAgent.plugins.solo.enableMob: false

- name: Log more on two hosts
  plumb.vmware.esxi_host:
    esxi_hostname: [esx1.example.com, esx2.example.com]
    advanced_settings:
      Config.HostAgent.log.level: verbose
`,
}
