//go:build playbooks

package playbooks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// cloneWeb is the task of the tests that are about how a module is run, not what it does.
const cloneWeb = `
- plumb.vmware.esxi_guest:
    name: web
    template: golden
    state: poweredon
    hardware: {num_cpus: 2, memory_mb: 2048}`

func (p *project) assertWebIsCloned() {
	p.t.Helper()
	vm := p.vm("web")
	assert.Equal(p.t, types.VirtualMachinePowerStatePoweredOn, vm.Runtime.PowerState)
	assert.EqualValues(p.t, 2, vm.Config.Hardware.NumCPU)
	assert.EqualValues(p.t, 2048, vm.Config.Hardware.MemoryMB)
}

func TestCloneAndPowerOn(t *testing.T) {
	p := newProject(t, lab.Options{})
	p.tasks(cloneWeb + `
  register: web
- assert:
    that: [web.instance.hw_name == "web", web._plumb_planned is undefined]`)
	assert.Regexp(t, `(?m)^\+.*num_cpus.*2`, p.converge())
	p.assertWebIsCloned()
}

func TestArgumentsFromEverySource(t *testing.T) {
	p := newProject(t, lab.Options{})
	p.write("vault-key", "open sesame")
	vaulted := p.run("ansible-vault", "encrypt_string", "--vault-password-file", "vault-key", "--name", "password",
		lab.Password)
	p.write("secrets.yml", strings.TrimPrefix(vaulted, "Encryption successful\n"))
	p.write(playbook, `
- hosts: localhost
  gather_facts: false
  vars_files: [secrets.yml]
  vars: {cpus: 2}
  module_defaults:
    group/plumb.vmware.vmware:
      hostname: `+p.env["VMWARE_HOST"]+`
      username: '`+p.env["VMWARE_USER"]+`'
      password: "{{ password }}"
  environment:
    VMWARE_PORT: `+p.env["VMWARE_PORT"]+`
    VMWARE_VALIDATE_CERTS: no
  collections: [plumb.vmware]
  tasks:
    - esxi_guest:
        name: "{{ item }}"
        template: golden
        annotation: 2030-01-02
        hardware: {num_cpus: "{{ cpus }}", memory_mb: "{{ 4096 / 2 }}"}
      loop: [web, 101]
    - plumb.vmware.esxi_guest:
        name: web
        state: poweredon
        `+strings.ReplaceAll(strings.TrimPrefix(vaulted, "Encryption successful\n"), "\n", "\n        "))
	for name := range p.lab.Env() {
		delete(p.env, name)
	}
	p.play("--vault-password-file", "vault-key")
	p.assertWebIsCloned()
	assert.Equal(t, "2030-01-02", p.vm("101").Config.Annotation)
}

func TestBadArgumentsReachNoServer(t *testing.T) {
	p := newProject(t, lab.Options{})
	p.tasks(`
- plumb.vmware.esxi_guest:
    name: web
    hardware: {num_cpu: 2}
    networks: [{name: VM Network, mac: 10:20:30:40:50:59}]`)
	output := p.fail()
	assert.Contains(t, output, "hardware.num_cpu: unknown option; did you mean num_cpus?")
	assert.Regexp(t, `networks\[0\].mac: .*quote`, output)
	assert.Empty(t, p.lab.Requests())
}

func TestTextFromTheServerIsNoTemplate(t *testing.T) {
	p := newProject(t, lab.Options{})
	p.tasks(`
- plumb.vmware.esxi_guest: {name: web, template: golden, annotation: !unsafe "{{ 6 * 7 }}"}
- plumb.vmware.esxi_guest: {name: web}
  register: web
- debug: {msg: "note {{ web.instance.annotation }}"}`)
	assert.Contains(t, p.play(), "note {{ 6 * 7 }}")
}

func TestAsync(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	p.tasks(cloneWeb + `
  async: 300
  poll: 1
- plumb.vmware.esxi_guest: {name: db, template: golden}
  async: 300
  poll: 0
  register: job
  when: not ansible_check_mode
- async_status: {jid: "{{ job.ansible_job_id }}"}
  register: db
  until: db is finished
  retries: 300
  delay: 1
  failed_when: db is finished and db.instance.hw_name != "db"
  when: not ansible_check_mode`)
	assert.Equal(t, 1, changed(p.play("--check")))
	assert.Empty(t, p.writes())
	p.play()
	p.assertWebIsCloned()
	p.vm("db")
}

func TestNoLogHidesResultAndProgress(t *testing.T) {
	p := newProject(t, lab.Options{})
	p.tasks(`
- plumb.vmware.esxi_guest: {name: hush-hush, template: golden}
  no_log: true`)
	assert.NotContains(t, p.play("-vvvv", "--diff"), "hush-hush")
	p.vm("hush-hush")
}
