//go:build playbooks

package playbooks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"plumb.vmware/internal/lab"
)

func TestForksTakeTurnsAtOneVM(t *testing.T) {
	p := newProject(t, lab.Options{VMs: 1})
	p.lab.SetGuest("vm0000", lab.Guest{Delay: time.Second})
	p.write("hosts", `
[all:vars]
ansible_connection=local
[takers]
fork[1:4]
[changers]
fork1 cpus=3
fork2 memory=3072
`)
	p.write(playbook, `
- hosts: takers
  gather_facts: false
  tasks:
    - plumb.vmware.esxi_snapshot: {name: vm0000, snapshot_name: s}
- hosts: changers
  gather_facts: false
  tasks:
    - plumb.vmware.esxi_guest: {name: vm0000, state: poweredon}
      run_once: true
    - plumb.vmware.esxi_guest:
        name: vm0000
        hardware:
          num_cpus: "{{ cpus | default(omit) }}"
          memory_mb: "{{ memory | default(omit) }}"
        allow_power_cycling: true
        force: true
`)
	const oneSnapshotOneStartTwoRestarts = 4
	flags := []string{"-i", "hosts", "--forks", "4"}
	dry := p.play(append(flags, "--check")...)
	assert.Equal(t, oneSnapshotOneStartTwoRestarts, changed(dry), dry)
	assert.Empty(t, p.writes())

	output := p.play(flags...)
	assert.Equal(t, oneSnapshotOneStartTwoRestarts, changed(output), output)
	sent := map[string]int{}
	for _, method := range p.writes() {
		sent[method]++
	}
	delete(sent, "ReconfigVM_Task")
	assert.Equal(t, map[string]int{"CreateSnapshot_Task": 1, "ShutdownGuest": 2, "PowerOnVM_Task": 3}, sent)
	vm := p.vm("vm0000")
	assert.EqualValues(t, "poweredOn", vm.Runtime.PowerState)
	assert.EqualValues(t, 3, vm.Config.Hardware.NumCPU)
	assert.EqualValues(t, 3072, vm.Config.Hardware.MemoryMB)
}
