// Package hostconfig holds a host's own settings: its clock, its services and its advanced settings.
// They live in the host's config, of which each manager shows a part.
package hostconfig

import (
	"strings"

	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// Install adds the rules of this package to a lab.
func Install(l *kernel.Lab) {
	installClock(l)
	installServices(l)
	installOptions(l)
}

// Add gives a host the factory's settings, and their managers.
func Add(l *kernel.Lab, host *mo.HostSystem) {
	addClock(l, host)
	addServices(l, host)
	addOptions(l, host)
}

// managerRef names a manager. On vCenter it has the number of its host.
func managerRef(l *kernel.Lab, host *mo.HostSystem, kind, prefix, onLoneHost string) vim.Ref {
	if !l.IsVCenter() {
		return vim.Ref{Type: kind, Value: onLoneHost}
	}
	return vim.Ref{Type: kind, Value: prefix + strings.TrimPrefix(host.Self.Value, "host-")}
}
