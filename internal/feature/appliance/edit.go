package appliance

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/step"
)

// attribute matches one attribute of a start tag, with its prefix, its name and its quoted value.
var attribute = regexp.MustCompile(`\s+([^\s=:]+:)?([^\s=:]+)\s*=\s*("[^"]*"|'[^']*')`)

// edit returns the descriptor as the server must see it to take the task's values. The server sets only a property
// that is marked user-configurable, and it keeps a default beside the value, however long.
func (o *Options) edit(e *Envelope, option string) (*Envelope, error) {
	declared := cmp.Or(e.System, e.Collection).allDeclarations(option)
	edits := map[string]bool{}
	for key := range o.OVFProperties {
		found := matching(settable(declared), key)
		if len(found) == 0 && o.HiddenProperties {
			found = matching(declared, key)
		}
		for _, d := range found {
			edits[d.Key] = edits[d.Key] || !core.Or(d.UserConfigurable, false) || tooLong(core.Or(d.Default, ""))
		}
	}
	if !slices.Contains(slices.Collect(maps.Values(edits)), true) {
		return e, nil
	}
	edited, err := Parse(step.Descriptor{Name: e.descriptor.Name, Text: editProperties(e.descriptor.Text, edits)})
	if err != nil {
		return nil, err
	}
	edited.Stored = e.Stored
	return edited, nil
}

// editProperties changes the start tags of the properties with some ids, and keeps every other byte.
func editProperties(descriptor string, ids map[string]bool) string {
	var edited strings.Builder
	var copied int64
	decoder := xml.NewDecoder(strings.NewReader(descriptor))
	for {
		start := decoder.InputOffset()
		token, err := decoder.RawToken()
		if err != nil { // the end: the text has been parsed before
			return edited.String() + descriptor[copied:]
		}
		tag, _ := token.(xml.StartElement)
		values := map[string]string{}
		for _, a := range tag.Attr {
			values[a.Name.Local] = a.Value
		}
		if tag.Name.Local == "Property" && ids[values["key"]] {
			edited.WriteString(descriptor[copied:start])
			copied = decoder.InputOffset()
			edited.WriteString(makeSettable(descriptor[start:copied], tooLong(values["value"])))
		}
	}
}

func makeSettable(tag string, dropDefault bool) string {
	return attribute.ReplaceAllStringFunc(tag, func(whole string) string {
		parts := attribute.FindStringSubmatch(whole)
		switch prefix, name := parts[1], parts[2]; {
		case name == "key":
			return whole + " " + prefix + `userConfigurable="true"`
		case name == "userConfigurable", name == "value" && dropDefault:
			return ""
		}
		return whole
	})
}

func tooLong(value string) bool { return len(value) >= hardware.ValueLimit }

const shortenDefaults = "Give shorter or empty values in ovf_properties, with ovf_hidden_properties for those " +
	"that a user may not set; or edit the descriptor, and set ovf_skip_manifest"

func checkDefaults(properties []types.VAppPropertyInfo) error {
	for _, p := range properties {
		if tooLong(p.DefaultValue) {
			return fmt.Errorf("the default of the property %q has %d bytes, and must stay below the limit of %d. %s",
				KeyOf(p), len(p.DefaultValue), hardware.ValueLimit, shortenDefaults)
		}
	}
	return nil
}
