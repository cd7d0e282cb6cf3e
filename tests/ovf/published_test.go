package ovf

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/ovf"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/pack"
	"plumb.vmware/tests/rig"
)

func qemuImg(t *testing.T, args ...string) {
	if _, err := exec.LookPath("qemu-img"); err != nil && os.Getenv("PLUMB_REQUIRE_TOOLS") == "" {
		t.Skip("qemu-img is not installed")
	}
	output, err := exec.Command("qemu-img", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func qemuDisk(t *testing.T) string {
	raw, converted := filepath.Join(t.TempDir(), "raw"), filepath.Join(t.TempDir(), "disk.vmdk")
	require.NoError(t, os.WriteFile(raw, []byte(strings.Repeat("boot", 1<<18)), 0o600))
	qemuImg(t, "convert", "-f", "raw", "-O", "vmdk", "-o", "subformat=streamOptimized", raw, converted)
	content, err := os.ReadFile(converted)
	require.NoError(t, err)
	return string(content)
}

func fixtures(t *testing.T) string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/vmware/govmomi").Output()
	require.NoError(t, err)
	return filepath.Join(strings.TrimSpace(string(dir)), "ovf", "fixtures")
}

// published packs a descriptor with a disk for each of its files, and returns a task that imports it.
func published(r *rig.Rig, path, diskContent string) map[string]any {
	text, err := os.ReadFile(path)
	require.NoError(r.T, err)
	envelope, err := ovf.Unmarshal(strings.NewReader(string(text)))
	require.NoError(r.T, err)
	// The sizes are those of the vendor's disks.
	unsized := regexp.MustCompile(`ovf:size="\d+"`).ReplaceAllString(string(text), "")
	files := []pack.File{{Name: "image.ovf", Content: unsized}}
	for _, file := range envelope.References {
		if files = append(files,
			pack.File{Name: file.Href, Content: diskContent}); file.Compression != nil && *file.Compression == "gzip" {
			files[len(files)-1].Content = gzipped(diskContent)
		}
	}
	networks := map[string]any{}
	if envelope.Network != nil {
		for _, network := range envelope.Network.Networks {
			networks[network.Name] = "VM Network"
		}
	}
	archive := pack.Archive(append(files, pack.Manifest(files...))...)
	return map[string]any{"name": "web", "datastore": "datastore1", "ovf": r.Local("image.ova", archive),
		"ovf_networks": networks}
}

func shapeOf(vm rig.VM) string {
	var sizes []int64
	for _, disk := range vm.Disks() {
		sizes = append(sizes, disk.CapacityInKB)
	}
	c := vm.Config
	return fmt.Sprint(c.GuestId, " ", c.Version, " ", c.Firmware, " ", c.Hardware.NumCPU, " CPUs ", c.Hardware.MemoryMB,
		" MB ", len(vm.NICs()), " NICs ", sizes)
}

// The VM that is built from a descriptor over SSH must be the one that the server's own import makes of it.
func TestPublishedDescriptors(t *testing.T) {
	t.Parallel()
	dir, diskContent := fixtures(t), qemuDisk(t)
	paths, err := filepath.Glob(filepath.Join(dir, "vmware", "*.ovf"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, name := range []string{"ubuntu24.10", "photon5", "multiple_disks", "deployment-configs"} {
		paths = append(paths, filepath.Join(dir, name+".ovf"))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			var shapes []string
			for _, mode := range rig.Modes {
				r := rig.New(t, lab.Options{Mode: mode})
				result := r.Converge(guest, published(r, path, diskContent))
				t.Log(mode, shapeOf(r.VM("web")), result.Warnings)
				shapes = append(shapes, shapeOf(r.VM("web")))
				require.Equal(t, shapes[0], shapes[len(shapes)-1], mode)
				require.Empty(t, r.VM("web").Marks())
			}
		})
	}
}

func TestDeploymentOptions(t *testing.T) {
	path, diskContent := filepath.Join(fixtures(t), "deployment-configs.ovf"), qemuDisk(t)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	envelope, err := ovf.Unmarshal(strings.NewReader(string(text)))
	require.NoError(t, err)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		shapes := map[string]bool{}
		for _, option := range envelope.DeploymentOption.Configuration {
			want, err := envelope.ToConfigSpecWithOptions(ovf.ToConfigSpecOptions{DeploymentConfiguration: option.ID})
			require.NoError(t, err)
			task := published(r, path, diskContent)
			task["name"], task["deployment_option"] = option.ID, option.ID
			r.Change(guest, task)
			vm := r.VM(option.ID)
			require.Equal(t, want.NumCPUs, vm.Config.Hardware.NumCPU)
			require.EqualValues(t, want.MemoryMB, vm.Config.Hardware.MemoryMB)
			shapes[shapeOf(vm)] = true
		}
		require.Greater(t, len(shapes), 1)
	}, lab.ESXi, lab.Free)
}

func TestOurOwnDiskIsOneThatQemuReads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "disk.vmdk"), []byte(disk.Content), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "raw"), []byte("boot"+strings.Repeat("\x00", 508)), 0o600))
	qemuImg(t, "compare", "-f", "vmdk", "-F", "raw", filepath.Join(dir, "disk.vmdk"), filepath.Join(dir, "raw"))
}
