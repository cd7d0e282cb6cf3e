package faults

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/pack"
	"plumb.vmware/tests/rig"
)

const (
	mebibyte = 1 << 20
	// The caps are on processor time, which a busy machine does not stretch, and on all writable memory.
	capSeconds = 30
	capMemory  = 1024 * mebibyte
)

// capped runs a module in a process that the kernel ends if it takes too much.
func capped(p *rig.Process) rig.Result {
	limits := fmt.Sprintf("ulimit -t %d && ulimit -d %d", capSeconds, capMemory>>10)
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings,
		debug.BuildSetting{Key: "-race", Value: "true"}) {
		limits = fmt.Sprintf("ulimit -t %d", 20*capSeconds) // the detector maps terabytes
	}
	p.Path, p.Args = "/bin/sh", []string{"sh", "-c", limits + ` && exec "$0"`, p.Path}
	return p.Launch().Result()
}

func requireRefusal(t *testing.T, result rig.Result, limit string) {
	t.Helper()
	require.True(t, result.Failed)
	require.False(t, result.Changed)
	require.Contains(t, result.Msg, limit)
	require.Less(t, len(result.Text), 4<<10, "the input is not repeated")
}

func TestTheSizeOfArguments(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	r := rig.New(t, lab.Options{})
	// The template is read only at creation, so its length is no matter for a VM that exists.
	const head, tail = `{"_ansible_module_name": "esxi_guest", "name": "golden", "template": "`, `"}`
	sized := func(bytes int) *rig.Process {
		return r.RawProcess(strings.NewReader(head + strings.Repeat("a", bytes-len(head+tail)) + tail))
	}
	requireRefusal(t, capped(sized(32*mebibyte+1)), "32 MiB")
	require.Empty(t, r.Lab.Requests())
	result := capped(sized(32 * mebibyte))
	require.False(t, result.Failed, "%.300s", result.Msg)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("[", len(p))), nil }

func TestArgumentsWithoutEnd(t *testing.T) {
	t.Parallel()
	requireRefusal(t, capped(rig.New(t, lab.Options{}).RawProcess(endless{})), "32 MiB")
}

func TestTheDepthOfArguments(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Mode: lab.ESXi})
	nested := func(levels int) *rig.Process {
		inner := levels - 2
		return r.RawProcess(strings.NewReader(`{"_ansible_module_name": "esxi_guest", "name": "golden", ` +
			`"cloud_init": {"userdata": ` +
			strings.Repeat(`{"a":`, inner) + "1" + strings.Repeat("}", inner) + "}}"))
	}
	requireRefusal(t, capped(nested(33)), "32 levels")
	requireRefusal(t, capped(nested(5_000_000)), "32 levels")
	require.Empty(t, r.Lab.Requests())
	result := capped(nested(32))
	require.False(t, result.Failed, result.Msg)
	require.NotEmpty(t, r.VM("golden").Setting("guestinfo.userdata"))
}

func TestTheSizeOfAFleet(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	r := rig.New(t, lab.Options{})
	fleet := func(size int) *rig.Process {
		guests := make([]map[string]any, size)
		for i := range guests {
			guests[i] = map[string]any{"name": fmt.Sprint("gone", i), "state": "absent"}
		}
		return r.Process("esxi_fleet", map[string]any{"guests": guests})
	}
	requireRefusal(t, capped(fleet(10_001)), "10000")
	require.Empty(t, r.Lab.Requests())
	result := capped(fleet(10_000))
	require.False(t, result.Failed, result.Msg)
	require.Len(t, result.Get("guests"), 10_000)
}

// pad fills a file on a datastore up to a size with comment lines.
func pad(r *rig.Rig, file string, size int) {
	content, err := os.ReadFile(r.Lab.File(file))
	require.NoError(r.T, err)
	line, missing := "#"+strings.Repeat("x", 62)+"\n", size-len(content)
	padding := strings.Repeat(line, missing/len(line)) + strings.Repeat("\n", missing%len(line))
	require.NoError(r.T, os.WriteFile(r.Lab.File(file), append(content, padding...), 0o600))
}

func TestTheSizeOfFilesThatTheShellReads(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, file string, size int, task string) (*rig.Rig, rig.Result) {
		r := rig.New(t, lab.Options{Mode: lab.Free})
		pad(r, file, size)
		return r, capped(r.Process(guest, task))
	}
	t.Run("a .vmx", func(t *testing.T) {
		t.Parallel()
		// As many digits as before.
		const file, task = "[datastore1] golden/golden.vmx", `{name: golden, hardware: {memory_mb: 2048}}`
		_, result := run(t, file, 4*mebibyte+1, task)
		requireRefusal(t, result, "4 MiB")
		// The edit is made and sent. A host's own limit is 1 MiB unless it is raised.
		r, result := run(t, file, 4*mebibyte, task)
		require.Contains(t, result.Msg, "the host calls the new .vmx invalid, so it was taken back")
		require.Contains(t, r.Content(file), `"1024"`)
	})
	t.Run("a disk's descriptor", func(t *testing.T) {
		t.Parallel()
		const file, task = "[datastore1] golden/golden.vmdk", `{name: golden, disk: [{size_gb: 9}]}`
		r, result := run(t, file, 4*mebibyte+1, task)
		require.Contains(t, result.Msg, "4 MiB")
		require.EqualValues(t, 8, r.VM("golden").Disks()[0].GiB)
		r, result = run(t, file, 4*mebibyte, task)
		require.False(t, result.Failed, result.Msg)
		require.EqualValues(t, 9, r.VM("golden").Disks()[0].GiB)
	})
}

func TestTheSizeOfAnOVFDescriptor(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		sized := func(size int) *rig.Process {
			descriptor := pack.CloudImage()
			r.Local("big.ova", pack.OVA(descriptor+strings.Repeat(" ", size-len(descriptor))))
			return r.Process(guest,
				`{name: web, ovf: "${LOCAL}/big.ova", datastore: datastore1, ovf_networks: {nat: VM Network}}`)
		}
		requireRefusal(t, capped(sized(16*mebibyte+1)), "16 MiB")
		require.False(t, r.HasVM("web"))
		result := capped(sized(16 * mebibyte))
		require.False(t, result.Failed, "%.300s", result.Msg)
		require.Len(t, r.VM("web").Disks(), 1)
	}, lab.VCenter, lab.Free)
}
