package appliance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"

	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"
)

// EnvironmentKey is where a guest looks for its properties. vCenter fills it itself.
const EnvironmentKey = "guestinfo.ovfEnv"

const environmentSpace = "http://schemas.dmtf.org/ovf/environment/1"

// Environment returns the document that hands a lone VM its properties, or "" if it has none. govmomi's
// own writers either escape nothing, or lack the prefix oe, which many guests look for as text.
func (a *Appliance) Environment(host types.AboutInfo) (string, error) {
	if len(a.Root.Properties) == 0 {
		return "", nil
	}
	lines := []string{
		`<?xml version="1.0" encoding="UTF-8"?>`,
		`<Environment xmlns="` + environmentSpace + `" xmlns:oe="` + environmentSpace + `" oe:id="">`,
		"<PlatformSection><Kind>" + escape(host.Name) + "</Kind><Version>" + escape(host.Version) + "</Version>" +
			"<Vendor>" + escape(host.Vendor) + "</Vendor><Locale>en</Locale></PlatformSection>",
		"<PropertySection>",
	}
	values := valuesOf(a.Root.Properties, nil)
	sizes := map[string]int{}
	for _, p := range a.Root.Properties {
		value, given := a.given[KeyOf(p)]
		if !given {
			value = values["${"+KeyOf(p)+"}"]
		}
		sizes[KeyOf(p)] = len(escape(value))
		lines = append(lines, `<Property oe:key="`+escape(KeyOf(p))+`" oe:value="`+escape(value)+`"/>`)
	}
	document := strings.Join(append(lines, "</PropertySection>", "</Environment>"), "\n")
	if len(document) <= hardware.ValueLimit {
		return document, nil
	}
	longest := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b))
	})
	return "", fmt.Errorf("with the package's defaults they take %d bytes, and the host's limit is %d. "+
		"The longest are %s. %s",
		len(document), hardware.ValueLimit, core.List(longest[:min(3, len(longest))]), shortenDefaults)
}

// WarnOfTransports names the VMs that read their properties only from a CD which they will not get. Only
// vCenter makes one, and needs an empty drive for it, which the task may add.
func (a *Appliance) WarnOfTransports(p *core.Plan, vCenter, addsDrive bool) {
	for _, vm := range a.Root.VMs() {
		hasValues := len(a.given) > 0 || slices.ContainsFunc(vm.Properties, func(p types.VAppPropertyInfo) bool {
			return p.DefaultValue != ""
		})
		isEmptyDrive := func(d Drive) bool { return d.Capacity == 0 && d.Href == "" }
		switch {
		case !hasValues || !hardware.HasTransport(vm.Transports):
		case slices.Contains(vm.Transports, hardware.GuestInfoTransport):
		case !vCenter:
			p.Warn("ovf: the package says that its guest reads properties only from a CD, which only vCenter makes. "+
				"They are in %s, where cloud-init looks too. For another guest, import it on vCenter", EnvironmentKey)
		case !addsDrive && !slices.ContainsFunc(vm.Drives, isEmptyDrive):
			p.Warn("ovf: the guest of %q reads properties only from a CD, and the package has no empty drive for it. "+
				"Add one with cdrom of esxi_guest before it starts", vm.Name)
		}
	}
}

// Guests that read the document with sed know only the named entities.
var namedEntities = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&apos;")

func escape(value string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value)) // a Builder cannot fail
	return namedEntities.Replace(escaped.String())
}
