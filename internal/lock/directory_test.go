package lock

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/core"
)

var vm = []core.Resource{{Object: core.Ref{Type: "VirtualMachine", Value: "vm-1"}}}

func TestWhoWaitsForWhom(t *testing.T) {
	reads, writes := core.Footprint{Reads: vm}, core.Footprint{Reads: vm, Writes: vm}
	for name, test := range map[string]struct {
		first, second core.Footprint
		server        string
		waits         bool
	}{
		"two readers":    {reads, reads, "a", false},
		"reader, writer": {reads, writes, "a", true},
		"writer, reader": {writes, reads, "a", true},
		"two writers":    {writes, writes, "a", true},
		"two servers":    {writes, writes, "b", false},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "locks")
			first, err := Directory{Path: path, Server: "a"}.Lock(t.Context(), test.first, time.Now(), t.Fail)
			require.NoError(t, err)
			defer first.Release()
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			_, err = Directory{Path: path, Server: test.server}.Lock(ctx, test.second, time.Now(), giveUp)
			require.Equal(t, test.waits, err != nil, err)
		})
	}
}

func TestAReadIsOutdatedByAWriterThatHeldTheLockSince(t *testing.T) {
	d, before := Directory{Path: t.TempDir()}, time.Now()
	writer, err := d.Lock(t.Context(), core.Footprint{Writes: vm}, before, t.Fail)
	require.NoError(t, err)
	require.False(t, writer.Outdated)
	require.True(t, d.WrittenSince(time.Now(), vm))
	writer.Release()
	require.False(t, d.WrittenSince(time.Now().Add(time.Microsecond), vm))

	reader, err := d.Lock(t.Context(), core.Footprint{Reads: vm}, before, t.Fail)
	require.NoError(t, err)
	require.True(t, reader.Outdated)
	reader.Release()
}
