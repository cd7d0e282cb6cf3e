package appliance

import (
	"strings"

	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"
)

// EnvironmentKey is where a guest looks for its properties. vCenter fills it itself.
const EnvironmentKey = "guestinfo.ovfEnv"

const environmentSpace = "http://schemas.dmtf.org/ovf/environment/1"

// Environment returns the document that hands a lone VM its properties, or "" if it has none. govmomi's
// own writers either escape nothing, or lack the prefix oe, which many guests look for as text.
func (a *Appliance) Environment(host types.AboutInfo) string {
	if len(a.Root.Properties) == 0 {
		return ""
	}
	lines := []string{
		`<?xml version="1.0" encoding="UTF-8"?>`,
		`<Environment xmlns="` + environmentSpace + `" xmlns:oe="` + environmentSpace + `" oe:id="">`,
		"<PlatformSection><Kind>" + escape(host.Name) + "</Kind><Version>" + escape(host.Version) + "</Version><Vendor>" + escape(host.Vendor) + "</Vendor><Locale>en</Locale></PlatformSection>",
		"<PropertySection>",
	}
	values := valuesOf(a.Root.Properties, nil)
	for _, p := range a.Root.Properties {
		value, given := a.given[KeyOf(p)]
		if !given {
			value = values["${"+KeyOf(p)+"}"]
		}
		lines = append(lines, `<Property oe:key="`+escape(KeyOf(p))+`" oe:value="`+escape(value)+`"/>`)
	}
	return strings.Join(append(lines, "</PropertySection>", "</Environment>"), "\n")
}

// Guests that read the document with sed know only the named entities.
var namedEntities = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&apos;")

func escape(value string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value)) // a Builder cannot fail
	return namedEntities.Replace(escaped.String())
}
