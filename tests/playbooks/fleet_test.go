//go:build playbooks

package playbooks

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestFleetAndAdoption(t *testing.T) {
	rig.Slow(t)
	for _, mode := range []lab.Mode{lab.VCenter, lab.Free} {
		t.Run(string(mode), func(t *testing.T) {
			p := newProject(t, lab.Options{Mode: mode})
			p.tasks(`
- plumb.vmware.esxi_fleet:
    defaults: {template: golden, state: poweredon, hardware: {num_cpus: 2}}
    guests:
      - name: web1
      - name: web2
        hardware: {memory_mb: "{{ 2 * 1024 }}"}
  register: fleet
- plumb.vmware.esxi_guest_info:
    name: "{{ fleet.guests[1].name }}"
  register: info
- plumb.vmware.esxi_guest: "{{ info.guests[0].spec }}"
  register: adopted
  failed_when: adopted is failed or adopted is changed
- plumb.vmware.esxi_fleet:
    defaults: "{{ info.guests[0].spec }}"
    guests: [{name: web3}]`)
			dry := p.converge()
			assert.Contains(t, dry, `+++ after: VM "web1"`)
			assert.Contains(t, dry, `+++ after: VM "web3"`)
			like := p.vm("web3").Config.Hardware
			assert.Equal(t, []int32{2, 2048}, []int32{like.NumCPU, like.MemoryMB})
		})
	}
}

func TestAFleetReportsEachVMWhenOneFails(t *testing.T) {
	p := newProject(t, lab.Options{VMs: 2})
	p.tasks(`
- plumb.vmware.esxi_fleet:
    guests: [{name: vm0000, disk: [{size_gb: 1}]}, {name: vm0001}]
  module_defaults:
    plumb.vmware.esxi_fleet: {defaults: {annotation: kept}}
    plumb.vmware.esxi_guest: {name: not for the fleet}
  register: fleet
  ignore_errors: true
- ansible.builtin.assert:
    that:
      - fleet is failed and fleet is changed
      - fleet.guests | selectattr('failed') | map(attribute='name') | list == ['vm0000']`)
	assert.Contains(t, p.play(), `VM "vm0001": changed (1 of 1)`)
	assert.Equal(t, "kept", p.vm("vm0001").Config.Annotation)
}
