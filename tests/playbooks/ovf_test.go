//go:build playbooks

package playbooks

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/pack"
	"plumb.vmware/tests/rig"
)

func TestCloudLabExample(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	example, err := os.ReadFile("../../examples/cloud-lab.yml")
	require.NoError(t, err)
	for _, mode := range rig.Modes {
		t.Run(string(mode), func(t *testing.T) {
			p := newProject(t, lab.Options{Mode: mode})
			p.write(playbook, string(example))
			image := p.write("files/cloud.ova", pack.OVA(pack.CloudImage()))
			require.Contains(t, p.converge(), "cloud_init")

			require.NoError(t, os.Remove(image))
			output := p.play()
			require.Zero(t, changed(output), output)
			ids := map[string]bool{}
			for _, name := range []string{"lab1", "lab2", "lab3"} {
				require.Regexp(t, regexp.MustCompile(name+` is at \d+\.\d+\.\d+\.\d+`), output)
				boots, err := p.lab.Boots(name)
				require.NoError(t, err)
				require.Equal(t, 1, boots)
				vm := rig.VM{VirtualMachine: new(p.vm(name))}
				require.Equal(t, []string{"20 thin"}, vm.DiskShapes())
				ids[vm.Setting("plumb.seed")] = true
			}
			require.Len(t, ids, 3)
		})
	}
}
