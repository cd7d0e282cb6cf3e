package hardware

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSizeAsTyped(t *testing.T) {
	for text, want := range map[string]KB{
		"20gb": 20 * gb, " 20 GiB ": 20 * gb, "1.5T": 1536 * gb, "512m": 512 * mb, "1025kb": 1025,
	} {
		var got KB
		require.NoError(t, got.UnmarshalText([]byte(text)), text)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"20", "gb", "-1gb", "1,5gb", "20 bytes", "1e3gb"} {
		require.Error(t, new(KB).UnmarshalText([]byte(text)), text)
	}
}

func FuzzSize(f *testing.F) {
	f.Add("1.5 TB")
	f.Fuzz(func(t *testing.T, text string) {
		var size, again KB
		if size.UnmarshalText([]byte(text)) != nil {
			return
		}
		require.GreaterOrEqual(t, size, KB(0))
		require.NoError(t, again.UnmarshalText([]byte(size.String())))
		require.Equal(t, size, again)
	})
}
