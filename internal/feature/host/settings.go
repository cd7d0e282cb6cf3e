// Package host plans the settings of hosts. Each setting has a file, and a line in each of Options, State and plan.
package host

import (
	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// Options are the options of esxi_host.
type Options struct {
	Hosts      []string `arg:"esxi_hostname" split:"true" min:"1" doc:"One host or a list. Not needed if there is only one."`
	Cluster    string   `arg:"cluster" aliases:"cluster_name" doc:"Work on every host of this cluster, or on those of it that I(esxi_hostname) names."`
	Datacenter string   `arg:"datacenter" doc:"The datacenter of the hosts. Omitted, the whole server is in scope."`

	NTP      *NTPOptions      `arg:"ntp" doc:"How the host keeps time."`
	Advanced AdvancedSettings `arg:"advanced_settings" doc:"Advanced settings by key, such as C(UserVars.SuppressShellWarning). Each value is sent in the type that the host declares. Those not listed stay."`
}

// State is one host's settings in a result.
type State struct {
	NTP      *NTP           `json:"ntp,omitempty" doc:"How it keeps time."`
	Advanced map[string]any `json:"advanced_settings,omitempty" doc:"The advanced settings that the task names. Secrets are hidden."`
}

// plan changes the settings in this order. It also reports whether the host answered.
func (o *Options) plan(f *core.Facts, p *core.Plan, entity *site.Entity) (_ State, answered bool) {
	h := readHost(f, p, entity)
	if h == nil {
		return State{}, false
	}
	state := State{
		NTP:      o.NTP.plan(h),
		Advanced: o.Advanced.plan(h),
	}
	return state, !h.silent
}
