package customize

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"
)

func TestMaskAsTyped(t *testing.T) {
	for _, text := range []string{"22", "/22", " 255.255.252.0 "} {
		var mask Mask
		require.NoError(t, mask.UnmarshalText([]byte(text)), text)
		require.EqualValues(t, 22, mask)
	}
	for _, text := range []string{"0", "129", "255.0.255.0", "255.255"} {
		require.Error(t, new(Mask).UnmarshalText([]byte(text)), text)
	}
}

func FuzzAddressing(f *testing.F) {
	f.Add("10.0.0.5", "255.255.255.0")
	f.Add("10.0.0.5/24", "")
	f.Fuzz(func(t *testing.T, ip, mask string) {
		var a Addressing
		valid := a.IP.UnmarshalText([]byte(ip)) == nil && a.Netmask.UnmarshalText([]byte(mask)) == nil
		a.Validate(func(string, string) { valid = false })
		if valid && a.IP.IsValid() {
			var settings types.CustomizationIPSettings
			a.apply(&settings, false)
			require.Regexp(t, `^\d+(\.\d+){3}$`, settings.SubnetMask)
		}
	})
}
