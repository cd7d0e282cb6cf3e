//go:build playbooks

package playbooks

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestAProbeInARealRunSeesTheServerAlone(t *testing.T) {
	p := newProject(t, lab.Options{Mode: lab.Free})
	p.tasks(`
- plumb.vmware.esxi_guest: {name: golden, annotation: drift}
  check_mode: true
  loop: [first, second]
  register: probes
- plumb.vmware.esxi_guest: {name: golden, annotation: drift}
  check_mode: true
  register: waited
  until: waited is not changed
  retries: 1
  delay: 0
  ignore_errors: true
- assert:
    that: ["probes.results | map(attribute='changed') | list == [true, true]", "waited is failed"]`)
	p.play()
	assert.Empty(t, p.writes())
}

func TestARealTaskInADryRunOutranksWhatWasPredicted(t *testing.T) {
	p := newProject(t, lab.Options{})
	p.tasks(`
- plumb.vmware.esxi_guest: {name: web, template: golden, annotation: dry}
- plumb.vmware.esxi_guest: {name: web, template: golden, annotation: real}
  check_mode: false
  register: real
- plumb.vmware.esxi_guest: {name: web, annotation: real}
  register: later
- assert:
    that: ["later is not changed", "later.instance.moid == real.instance.moid"]`)
	assert.NotContains(t, p.play("--check", "-v"), "_plumb_")
	assert.Equal(t, "real", p.vm("web").Config.Annotation)
}

func TestAFleetKeepsADiskThatOneOfItsEntriesAttaches(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{VMs: 2})
	disk := p.server().VM("vm0000").Disks()[0].File
	p.tasks(`
- plumb.vmware.esxi_fleet:
    guests:
      - {name: copy, template: vm0000}
      - {name: vm0001, disk: [{filename: "` + disk + `", unit_number: 1}]}
      - {name: vm0000, state: absent}`)
	p.converge()
	assert.True(t, p.server().HasFile(disk))
	assert.True(t, p.server().HasVM("copy"))
	assert.False(t, p.server().HasVM("vm0000"))
}
