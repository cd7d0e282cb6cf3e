package lab_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVmkfstoolsFormats(t *testing.T) {
	c := newConsole(t)
	const thin, lazy, eager = "NOMP -- :", "VMFS Z- LVID:", "VMFS -- LVID:"
	for _, step := range []struct{ command, disk, blocks string }{
		{"vmkfstools -c 4M -d thin a.vmdk; echo data >a-flat.vmdk", "a", thin},
		{"vmkfstools -i a.vmdk b.vmdk", "b", lazy},
		{"vmkfstools -k b.vmdk", "b", eager},
		{"vmkfstools -X 8m -d eagerzeroedthick b.vmdk", "b", eager},
		{"vmkfstools -E b.vmdk c.vmdk; test ! -e b-flat.vmdk; grep -q data c-flat.vmdk", "c", eager},
		{"vmkfstools -X 9216K c.vmdk", "c", lazy},
		{"vmkfstools -K c.vmdk", "c", thin},
		{"vmkfstools --inflatedisk a.vmdk", "a", eager},
		{"vmkfstools -i a.vmdk ../nfs1/n.vmdk -d eagerzeroedthick", "../nfs1/n", thin},
	} {
		assert.Contains(t, c.ok(step.command+"; vmkfstools -t0 "+step.disk+".vmdk"), step.blocks, step.command)
	}
	assert.Contains(t, c.text("[datastore1] c.vmdk"), `RW 18432 VMFS "c-flat.vmdk"`)
	assert.Equal(t, "golden\n", c.ok("vmkfstools -U a.vmdk; vmkfstools -U c.vmdk; ls"))
}

func TestVmkfstoolsRefusals(t *testing.T) {
	c := newConsole(t)
	c.ok("vmkfstools -c 2g a.vmdk; vim-cmd vmsvc/power.on $G")
	require.NoError(t, c.SetFreeSpace("Fast SSD 1", 1<<20))
	for command, complaint := range map[string]string{
		"-c 1g a.vmdk":                     "The file already exists",
		"-c 1g nowhere/a.vmdk":             "cannot find the file",
		"-c 1g '[datastore1] x/a.vmdk'":    "cannot find the file",
		"-c 1gb b.vmdk":                    "invalid",
		"-c 1g -d thick b.vmdk":            "Incorrect option",
		"-X 2g a.vmdk":                     "invalid",
		"-j a.vmdk":                        "not supported",
		"-X 9g golden/golden.vmdk":         "Failed to lock the file (16392)",
		"-U golden/golden.vmdk":            "Failed to lock the file (16392)",
		"-i golden/golden.vmdk b.vmdk":     "Failed to lock the file (16392)",
		"-i golden/golden.vmx b.vmdk":      "not a virtual disk",
		"-i a.vmdk '../Fast SSD 1/b.vmdk'": "Failed to clone disk : No space left on device (1835017).",
	} {
		c.fails("vmkfstools "+command, 255, complaint)
	}
	assert.Regexp(t, `(?s)mode 1, .*tbz 0,`, c.ok("vmkfstools -D golden/golden-flat.vmdk"))
	assert.Regexp(t, `(?s)mode 0, .*tbz 2048,`, c.ok("vmkfstools -D a-flat.vmdk"))

	c.ok("vim-cmd vmsvc/snapshot.create $G s; vmkfstools -i golden/golden.vmdk base.vmdk -d thin")
	c.ok("vim-cmd vmsvc/power.off $G; vmkfstools -U golden/golden.vmdk")
	c.violations = 1
}

// streamWithGrain is a 1 MiB stream-optimized disk whose second grain starts with text.
func streamWithGrain(text string) []byte {
	le, header := binary.LittleEndian, make([]byte, 512)
	copy(header, "KDMV")
	le.PutUint32(header[8:], 3<<16|1)
	le.PutUint64(header[12:], 2048)
	le.PutUint64(header[20:], 128)
	le.PutUint64(header[56:], math.MaxUint64)
	le.PutUint64(header[64:], 1)
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write([]byte(text))
	_ = packer.Close()
	stream := append(le.AppendUint32(le.AppendUint64(header, 128), uint32(packed.Len())), packed.Bytes()...)
	return append(stream, make([]byte, 3*512-len(stream))...)
}

func TestVmkfstoolsConvertsUploads(t *testing.T) {
	c := newConsole(t)
	const convert = "cat >up.vmdk && vmkfstools -i up.vmdk a.vmdk -d thin"
	stream := streamWithGrain("payload")
	for complaint, upload := range map[string][]byte{"not a virtual disk": []byte("junk"), "cut off": stream[:1024]} {
		out, status := c.send(convert, bytes.NewReader(upload))
		assert.Equal(t, 255, status)
		assert.Contains(t, out, complaint)
		assert.NoFileExists(t, c.File("[datastore1] a.vmdk"))
	}
	out, status := c.send(convert, bytes.NewReader(stream))
	require.Zero(t, status, out)
	flat := c.text("[datastore1] a-flat.vmdk")
	assert.Equal(t, []int{1 << 20, 64 << 10}, []int{len(flat), strings.Index(flat, "payload")})
	c.fails(`vim-cmd vmsvc/device.diskaddexisting $G "$PWD/up.vmdk" 0 1`, 1, "Reconfigure failed")
}

func TestVmkfstoolsConvertsDisksOfQemuImg(t *testing.T) {
	if _, err := exec.LookPath("qemu-img"); err != nil {
		t.Skip("needs qemu-img")
	}
	c := newConsole(t)
	raw := filepath.Join(t.TempDir(), "raw")
	content := append(make([]byte, 1<<20), bytes.Repeat([]byte("data"), 1<<18)...)
	require.NoError(t, os.WriteFile(raw, content, 0o600))
	for _, args := range [][]string{
		{"convert", "-O", "vmdk", "-o", "subformat=streamOptimized", raw, c.File("[datastore1] full.vmdk")},
		{"create", "-f", "vmdk", "-o", "subformat=streamOptimized", c.File("[datastore1] empty.vmdk"), "4G"},
	} {
		require.NoError(t, exec.CommandContext(c.ctx, "qemu-img", args...).Run())
	}
	assert.Equal(t, "4294967296\n",
		c.ok("(vmkfstools -i full.vmdk a.vmdk; vmkfstools -i empty.vmdk b.vmdk) >/dev/null; stat -c %s b-flat.vmdk"))
	assert.True(t, c.text("[datastore1] a-flat.vmdk") == string(content))
}
