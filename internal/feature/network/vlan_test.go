package network

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseVLANs(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "010": "10", "10.0": "10", "4095": "4095", "5-5": "5", "1–3": "1-3",
		" 20 - 29 ,5,\r\n": "5,20-29", "1-5,6,3-4,8": "1-6,8", "0-4094,7": "0-4094",
	} {
		vlans, err := ParseVLANs(text)
		require.NoError(t, err, text)
		require.Equal(t, want, vlans.String())
	}
	for _, text := range []string{
		"", ",", "-1", "4096", "1-4095", "1,4095", "9-1", "1-", "1-2-3", "1 2", "10.5", "ten", "99999999999999999999",
	} {
		_, err := ParseVLANs(text)
		require.Error(t, err, text)
	}
}

func FuzzParseVLANs(f *testing.F) {
	for _, seed := range []string{"0", "4095", "1-5,6,10-20", "20-29, 25-40,", "9-1", "1-999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		vlans, err := ParseVLANs(text)
		if err != nil {
			return
		}
		last := int32(-2)
		for _, r := range vlans {
			require.True(t, last+1 < r.Start && r.Start <= r.End, "%v is not in order", vlans)
			last = r.End
		}
		require.True(t, last >= 0 && last <= lastVLAN || vlans.is(standardTrunk))
		parts := strings.Split(text, ",")
		slices.Reverse(parts)
		for _, spelling := range []string{vlans.String(), strings.Join(parts, ","), text + "," + text} {
			again, err := ParseVLANs(spelling)
			require.NoError(t, err)
			require.Equal(t, vlans, again)
		}
	})
}
