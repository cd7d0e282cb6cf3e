package site

import (
	"errors"
	"fmt"
	"strings"

	"plumb.vmware/internal/core"
)

// ErrDisconnected refuses the job of a host that is out of reach.
var ErrDisconnected = errors.New("the host is not connected to vCenter, so nothing was done on it. " +
	"Reconnect it and run the task again")

// LoneAddress returns address, the one that the task connects to, unless that is a vCenter.
func LoneAddress(f *core.Facts, address string) string {
	if server, _ := core.Ask(f, About{}); server.VCenter {
		return ""
	}
	return address
}

// FindHost is Find for a host. It also takes the LoneAddress, since a lone host's own name is often localhost.
func (s *Site) FindHost(container *Entity, name, loneAddress string) (*Entity, error) {
	name = strings.TrimSpace(name)
	if strings.EqualFold(name, loneAddress) {
		name = ""
	}
	return s.Find(container, name, Host)
}

// HostRefusals gathers what the hosts of one task refuse, so that it is done on none of them.
type HostRefusals struct {
	reasons []string
	hosts   map[string][]string
}

// Add takes the refusals of one host's plan.
func (r *HostRefusals) Add(host *Entity, reasons []string) {
	if r.hosts == nil {
		r.hosts = map[string][]string{}
	}
	for _, reason := range reasons {
		if r.hosts[reason] == nil {
			r.reasons = append(r.reasons, reason)
		}
		r.hosts[reason] = append(r.hosts[reason], host.Name)
	}
}

// Err gives each reason once, with its hosts unless it holds for all of the task's.
func (r *HostRefusals) Err(hostCount int) (err error) {
	for _, reason := range r.reasons {
		if hosts := r.hosts[reason]; len(hosts) < hostCount {
			reason = fmt.Sprintf("on %s: %s", core.List(hosts), reason)
		}
		err = errors.Join(err, errors.New(reason))
	}
	return err
}
