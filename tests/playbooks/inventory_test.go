//go:build playbooks

package playbooks

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const source = "lab.plumb.yml"

// listing is what ansible-inventory --list prints.
type listing struct {
	groups map[string]struct{ Hosts []string }
	vars   map[string]map[string]any
}

func (p *project) inventory(flags ...string) (l listing, warnings string) {
	p.t.Helper()
	var stderr strings.Builder
	cmd := p.command("ansible-inventory", append(flags, "-i", source, "--list")...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "ANSIBLE_INVENTORY_UNPARSED_FAILED=true"), &stderr
	output, err := cmd.Output()
	require.NoError(p.t, err, stderr.String())
	var meta struct {
		Meta struct{ Hostvars map[string]map[string]any } `json:"_meta"`
	}
	require.NoError(p.t, json.Unmarshal(output, &meta))
	require.NoError(p.t, json.Unmarshal(output, &l.groups))
	l.vars = meta.Meta.Hostvars
	return l, stderr.String()
}

func (p *project) edit(vm string, spec types.VirtualMachineConfigSpec) {
	p.t.Helper()
	task, err := object.NewVirtualMachine(p.lab.Admin(), p.vm(vm).Self).Reconfigure(p.t.Context(), spec)
	require.NoError(p.t, err)
	require.NoError(p.t, task.Wait(p.t.Context()))
}

// AWX runs ansible-inventory with these flags, and its credential in the environment.
func TestInventoryAsAWXRunsIt(t *testing.T) {
	p := newProject(t, lab.Options{VMs: 3})
	task, err := object.NewVirtualMachine(p.lab.Admin(), p.vm("vm0000").Self).PowerOn(t.Context())
	require.NoError(t, err)
	require.NoError(t, task.Wait(t.Context()))
	p.edit("vm0001", types.VirtualMachineConfigSpec{MemoryMB: 32768})
	require.NoError(t, p.lab.Orphan("vm0002"))
	p.write(source, `plugin: plumb.vmware.guests
datacenter: DC0
compose:
  gib: vmware_memory_mb // 1024
groups:
  large: gib | int >= 32
keyed_groups:
  - {key: vmware_power_state, prefix: is}
strict: true
`)
	l, warnings := p.inventory("--export")
	address := l.vars["vm0000"]["ansible_host"]
	if marked, ok := address.(map[string]any); ok { // ansible-core 2.19 and later mark all text of a plugin
		address = marked["__ansible_unsafe"]
	}
	assert.Regexp(t, `^\d+\.\d+\.\d+\.\d+$`, address)
	assert.NotContains(t, l.vars["vm0001"], "ansible_host")
	assert.Equal(t, []string{"vm0000"}, l.groups["powered_on"].Hosts)
	assert.Equal(t, []string{"vm0000"}, l.groups["is_poweredOn"].Hosts)
	assert.Equal(t, []string{"vm0001"}, l.groups["large"].Hosts)
	assert.Subset(t, l.groups["cluster_DC0_C0"].Hosts, []string{"vm0000", "vm0001"})
	assert.NotContains(t, l.vars, "vm0002")
	assert.Contains(t, warnings, "vm0002")
	assert.Equal(t, 1, strings.Count(warnings, "WARNING]"), warnings)
	assert.Empty(t, p.writes())
}

func TestInventoryTakesAVaultedPasswordAndCachesNoSecret(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{Mode: lab.Free, VMs: 1})
	password := p.env["VMWARE_PASSWORD"]
	delete(p.env, "VMWARE_PASSWORD")
	p.env["ACCOUNT"] = p.env["VMWARE_USER"]
	delete(p.env, "VMWARE_USER")
	p.env["ANSIBLE_VAULT_PASSWORD_FILE"] = p.write("key", "open sesame")
	vaulted, err := p.command("ansible-vault", "encrypt_string", "--name", "password", password).Output()
	require.NoError(t, err)
	p.edit("vm0000", types.VirtualMachineConfigSpec{
		ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "guestinfo.userdata", Value: "MARKER"}},
	})
	options := `plugin: plumb.vmware.guests
username: "{{ lookup('env', 'ACCOUNT') }}"
timeout: "{{ 30 * 2 }}"
transport: AUTO
cache: true
cache_plugin: ansible.builtin.jsonfile
cache_connection: cache
` + string(vaulted) + "\n"
	p.write(source, options)
	fresh, _ := p.inventory()
	require.Contains(t, fresh.vars, "vm0000")

	p.lab.ForgetRequests()
	cached, _ := p.inventory()
	assert.Equal(t, fresh, cached)
	assert.Empty(t, p.lab.Requests())
	files, _ := filepath.Glob(filepath.Join(p.dir, "cache", "*"))
	require.Len(t, files, 1)
	stored, err := os.ReadFile(files[0])
	require.NoError(t, err)
	assert.NotContains(t, string(stored), password)
	assert.NotContains(t, string(stored), "MARKER")

	p.write(source, options+"datacenter: ha-datacenter\n")
	p.inventory()
	assert.NotEmpty(t, p.lab.Requests(), "another scope was served from the cache")
}

func TestInventoryNeverTemplatesTheServersText(t *testing.T) {
	p := newProject(t, lab.Options{Mode: lab.ESXi, VMs: 1})
	p.edit("vm0000", types.VirtualMachineConfigSpec{Name: "{{ 6*7 }}", Annotation: "{{ 7*7 }}"})
	p.write(source, `plugin: plumb.vmware.guests
compose: {note: "'note ' ~ vmware_annotation"}
cache: true
cache_plugin: ansible.builtin.jsonfile
cache_connection: cache
`)
	p.write(playbook, `- hosts: all:!golden
  gather_facts: false
  tasks:
    - debug: {msg: "<{{ inventory_hostname }}|{{ vmware_name }}|{{ vmware_annotation }}|{{ note }}>"}
`)
	for range 2 { // the second time from the cache
		assert.Contains(t, p.play("-i", source), "<__ 6*7 __|{{ 6*7 }}|{{ 7*7 }}|note {{ 7*7 }}>")
	}
}

func TestInventoryNamesWhatIsWrong(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	p.env["ANSIBLE_INVENTORY_UNPARSED_FAILED"] = "true"
	for option, text := range map[string]string{"foldr: a": "folder", `password: "MARKER{{ }"`: "!unsafe",
		"password: MARKER": "rejected the password"} {
		p.write(source, "plugin: plumb.vmware.guests\n"+option+"\n")
		output, err := p.command("ansible-inventory", "-i", source, "--list", "-vvvv").CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, strings.Join(strings.Fields(string(output)), " "), text)
		assert.NotContains(t, string(output), "MARKER")
	}
}
