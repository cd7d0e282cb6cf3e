package network

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

func switchText(name string) string { return fmt.Sprintf("switch %q", name) }

func groupText(name string) string { return fmt.Sprintf("port group %q", name) }

func (h *host) switchEntry(name string) site.Entry {
	return site.Entry{Object: h.Ref, Property: "config.network.vswitch", Field: "name", Value: name}
}

func (h *host) groupEntry(name string) site.Entry {
	return site.Entry{Object: h.Ref, Property: "config.network.portgroup", Field: "spec.name", Value: name}
}

// networkEntry is a network in the list of those that a host reaches.
func networkEntry(host, network site.Ref) site.Entry {
	return site.Entry{Object: host, Property: "network", Field: "value", Value: network.Value}
}

func (h *host) predictSwitch(p *core.Plan, name string, spec types.HostVirtualSwitchSpec) {
	site.PredictEntry(p, h.switchEntry(name), types.HostVirtualSwitch{Name: name, Spec: spec}, switchText(name))
}

func (h *host) predictGroup(p *core.Plan, spec types.HostPortGroupSpec) {
	site.PredictEntry(p, h.groupEntry(spec.Name), types.HostPortGroup{Spec: spec}, groupText(spec.Name))
}

func (h *host) predictNoGroup(p *core.Plan, spec types.HostPortGroupSpec) {
	what := "the removal of " + groupText(spec.Name)
	site.PredictNoEntry(p, h.groupEntry(spec.Name), what)
	core.PredictKey(p, core.Key{Object: h.formerGroups(spec.VswitchName), Entry: spec.Name}, true, what)
}

// formerGroups stands for the port groups that a switch has lost: an entry that is gone no longer says where it was.
func (h *host) formerGroups(switchName string) site.Ref {
	return site.Ref{Type: "FormerPortGroups", Value: h.Ref.Value + "/" + switchName}
}

// relyOnEmptying notes the earlier tasks that would have deleted a switch's port groups.
func (h *host) relyOnEmptying(f *core.Facts, switchName string) {
	for _, removal := range f.PredictionsOf(h.formerGroups(switchName)) {
		f.RelyOn(removal.What)
	}
}
