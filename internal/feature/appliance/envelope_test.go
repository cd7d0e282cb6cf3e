package appliance

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/step"
	"plumb.vmware/tests/pack"
)

func FuzzDescriptor(f *testing.F) {
	f.Add(pack.CloudImage(), "a<b>&\"'\n")
	f.Add(pack.TwoTier(), "")
	f.Fuzz(func(t *testing.T, text, value string) {
		envelope, err := Parse(step.Descriptor{Text: text})
		if err != nil {
			return
		}
		options := Options{OVFProperties: map[string]string{"hostname": value, "release": ""}, HiddenProperties: true}
		a, err := options.resolve(envelope)
		if err != nil {
			return
		}
		for _, file := range a.Files {
			require.NoError(t, checkHref(file.Href))
		}
		for _, vm := range a.Root.VMs() {
			for _, drive := range vm.Drives {
				require.True(t, drive.Slot.Exists())
			}
		}
		if document, _ := a.Environment(types.AboutInfo{}); document != "" {
			var env ovf.Env
			require.NoError(t, xml.Unmarshal([]byte(document), &env))
			require.Len(t, env.Property.Properties, len(a.Root.Properties))
		}
	})
}

func TestUnitsArePowersOfTwo(t *testing.T) {
	for units, want := range map[string]int64{
		"MegaBytes": 1 << 20, "GB": 1 << 30, "byte * 2^30": 1 << 30, "byte": 1, "": 7,
	} {
		require.Equal(t, want, bytesPer(units, 7), units)
	}
}
