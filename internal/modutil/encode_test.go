package modutil_test

import (
	"flag"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"plumb.vmware/internal/modutil"
)

func anyMachine(t *rapid.T) machine {
	cards := rapid.Custom(func(t *rapid.T) card {
		return card{
			Name:  rapid.String().Draw(t, "network"),
			MAC:   rapid.SampledFrom([]string{"", "10:20:30:40:50:59"}).Draw(t, "mac"),
			Slot:  rapid.Ptr(rapid.IntRange(0, 9), true).Draw(t, "slot"),
			Model: rapid.SampledFrom([]string{"vmxnet3", "e1000"}).Draw(t, "model"),
		}
	})
	address := rapid.Map(rapid.Byte(), func(b byte) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, b}) })
	return machine{
		Name:     rapid.String().Draw(t, "name"),
		State:    rapid.SampledFrom([]string{"present", "powered-on"}).Draw(t, "state"),
		Force:    rapid.Ptr(rapid.Bool(), true).Draw(t, "force"),
		Verify:   rapid.Bool().Draw(t, "verify"),
		Bus:      rapid.Ptr(rapid.Int8Range(-1, 1), true).Draw(t, "bus"),
		Address:  rapid.Ptr(address, true).Draw(t, "address"),
		Tags:     rapid.SliceOfN(rapid.String(), 0, 3).Draw(t, "tags"),
		Settings: rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "settings"),
		Networks: rapid.SliceOf(cards).Draw(t, "networks"),
		Hardware: hardware{
			CPUs:     rapid.Ptr(rapid.Int32Min(2), true).Draw(t, "cpus"),
			MemoryMB: rapid.Ptr(rapid.Int64(), true).Draw(t, "memory"),
			Cores:    rapid.IntRange(0, 2).Draw(t, "cores"),
		},
	}
}

func TestDecodeUndoesEncode(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		want := anyMachine(t)
		var got machine
		require.NoError(t, modutil.Decode(modutil.Encode(want), &got))
		require.Equal(t, want, got)
	})
}

func TestEncodeLeavesOutSecretsAndWhatIsUnset(t *testing.T) {
	args := account{Host: "h", Password: "hunter2", UserData: "#cloud-config"}
	assert.Equal(t, map[string]any{"host": "h"}, modutil.Encode(&args))
}
