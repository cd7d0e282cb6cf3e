//go:build playbooks

package playbooks

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestFiftyForksAgainstOneServer(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	const forks = 50
	for _, mode := range []lab.Mode{lab.VCenter, lab.Free} {
		t.Run(string(mode), func(t *testing.T) {
			p := newProject(t, lab.Options{Mode: mode})
			p.write("hosts", fmt.Sprintf("web[1:%d] ansible_connection=local", forks))
			p.write(playbook, `
- hosts: all
  gather_facts: false
  tasks:
    - plumb.vmware.esxi_resource_pool: {resource_pool: shared}
    - plumb.vmware.esxi_guest:
        name: "{{ inventory_hostname }}"
        template: golden
        resource_pool: shared
        state: poweredon
`)
			flags := []string{"-i", "hosts", "--forks", strconv.Itoa(forks)}
			assert.Equal(t, forks+1, changed(p.play(flags...)), "each fork makes its VM, and one the pool")
			homes, uuids := map[string]bool{}, map[string]bool{}
			for i := range forks {
				vm := p.vm(fmt.Sprint("web", i+1))
				assert.EqualValues(t, "poweredOn", vm.Runtime.PowerState)
				homes[vm.Config.Files.VmPathName], uuids[vm.Config.Uuid] = true, true
			}
			assert.Len(t, homes, forks)
			assert.Len(t, uuids, forks)

			p.lab.ForgetRequests()
			assert.Zero(t, changed(p.play(flags...)))
			assert.Empty(t, p.writes())
		})
	}
}
