package appliance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/step"
	"plumb.vmware/tests/pack"
)

func TestResolve(t *testing.T) {
	const release = `<Property ovf:key="release" ovf:type="string" ovf:value="1"/>`
	const transport = ` ovf:transport="com.vmware.guestInfo"`
	long := strings.Replace(release, `"1"`, `"`+strings.Repeat("x", 1<<16)+`"`, 1)
	hidden := Options{OVFProperties: map[string]string{"release": "2"}, HiddenProperties: true}
	for name, c := range map[string]struct {
		old, edited string
		options     Options
		want        string
	}{
		"as it is":               {want: `release="" default="1" [com.vmware.guestInfo] *types.VirtualVmxnet3`},
		"alternatives":           {old: ">VmxNet3<", edited: ">virtio,e1000e vmxnet3<", want: "*types.VirtualE1000e"},
		"hidden":                 {options: hidden, want: `release="2" default="1"`},
		"hidden and not allowed": {options: Options{OVFProperties: hidden.OVFProperties}, want: "does not let a user"},
		"a tag with look-alikes": {
			old: release, options: hidden, want: `release="2" default=" key='a' >"`,
			edited: `<!-- <Property ovf:key="release"/> --><Property ovf:value=" key='a' >" ovf:key = 'release'/>`,
		},
		"a long default":                  {old: release, edited: long, want: `the default of the property "release"`},
		"a long default that is replaced": {old: release, edited: long, options: hidden, want: `="2" default=""`},
		"no transport":                    {old: transport, want: "[] *types"},
		"no transport for a value":        {old: transport, options: hidden, want: "[com.vmware.guestInfo]"},
		"another size":                    {old: `"file1"/>`, edited: `"file1" ovf:size="8"/>`, want: "has 7 bytes"},
		"an unknown size":                 {old: `"file1"/>`, edited: `"file1" ovf:size="-1"/>`, want: "release="},
	} {
		t.Run(name, func(t *testing.T) {
			envelope, err := Parse(step.Descriptor{Text: strings.Replace(pack.CloudImage(), c.old, c.edited, 1)})
			require.NoError(t, err)
			envelope.Stored = map[string]int64{"disk.vmdk": 7}
			a, err := c.options.resolve(envelope)
			got := fmt.Sprint(err)
			if err == nil {
				p := a.Root.Properties[3]
				got = fmt.Sprintf("%s=%q default=%q %s %T",
					p.Id, p.Value, p.DefaultValue, a.Root.Transports, a.Root.Cards[0].Device)
			}
			require.Contains(t, got, c.want)
		})
	}
}
