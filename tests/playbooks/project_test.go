//go:build playbooks

package playbooks

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab"
)

const playbook = "site.yml"

// project is a user's folder of playbooks, with a lab, a home and a temporary folder of its own.
type project struct {
	t    *testing.T
	lab  *lab.Lab
	dir  string            // where commands run
	home string            // all that Ansible writes is below it
	env  map[string]string // the whole environment of commands; it starts with the lab's VMWARE_*
}

// newProject makes the test parallel. At its end, the lab must have no violation and no open login.
func newProject(t *testing.T, options lab.Options) *project {
	t.Helper()
	t.Parallel()
	server, err := lab.Start(options)
	require.NoError(t, err)
	p := &project{t: t, lab: server, dir: t.TempDir(), home: t.TempDir(), env: server.Env()}
	t.Cleanup(func() {
		assert.Empty(t, server.Violations())
		assert.Zero(t, server.Sessions(), "logins left open")
		server.Close()
	})
	maps.Copy(p.env, map[string]string{
		"PATH":                     os.Getenv("PATH"),
		"LANG":                     "C.UTF-8",
		"HOME":                     p.home,
		"TMPDIR":                   p.home,
		"ANSIBLE_REMOTE_TMP":       filepath.Join(p.home, "remote"),
		"ANSIBLE_ASYNC_DIR":        filepath.Join(p.home, "async"),
		"ANSIBLE_COLLECTIONS_PATH": collections,
		// The implicit localhost runs modules with Ansible's own Python.
		"ANSIBLE_LOCALHOST_WARNING":          "false",
		"ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
	})
	p.write("ansible.cfg", "") // hides the machine's own
	return p
}

// write puts a file into the project, and returns its full path.
func (p *project) write(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// tasks makes the playbook one play on localhost. The list starts in the first column.
func (p *project) tasks(list string) {
	p.t.Helper()
	p.write(playbook, "- hosts: localhost\n  gather_facts: false\n  tasks:"+
		strings.ReplaceAll("\n"+list, "\n", "\n    ")+"\n")
}

// command prepares any program to run in the project.
func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), program, args...)
	cmd.Dir = p.dir
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// run runs a program that must succeed, and returns both of its output streams.
func (p *project) run(program string, args ...string) string {
	p.t.Helper()
	output, err := p.command(program, args...).CombinedOutput()
	require.NoError(p.t, err, "%s", output)
	return string(output)
}

// play runs the playbook, which must succeed.
func (p *project) play(flags ...string) string {
	p.t.Helper()
	return p.run("ansible-playbook", append(flags, playbook)...)
}

// fail runs the playbook, in which a task must fail.
func (p *project) fail(flags ...string) string {
	p.t.Helper()
	cmd := p.command("ansible-playbook", append(flags, playbook)...)
	output, _ := cmd.CombinedOutput()
	require.Equal(p.t, 2, cmd.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

// converge plays three times: a dry run that writes nothing, a run that changes as many tasks
// as the dry run said, and a run that neither changes nor writes. It returns the dry run's output.
func (p *project) converge(flags ...string) string {
	p.t.Helper()
	p.lab.ForgetRequests()
	dry := p.play(append(flags, "--check", "--diff")...)
	require.Empty(p.t, p.writes(), "the dry run wrote")
	require.NotZero(p.t, changed(dry), dry)

	first := p.play(flags...)
	require.Equal(p.t, changed(dry), changed(first), "%s%s", dry, first)

	p.lab.ForgetRequests()
	second := p.play(append(flags, "--diff")...)
	require.Zero(p.t, changed(second), second)
	require.Empty(p.t, p.writes(), "the second run wrote")
	return dry
}

var recapChanged = regexp.MustCompile(`: ok=\d+ +changed=(\d+)`)

// changed sums the recap's changed tasks over all hosts.
func changed(output string) (total int) {
	for _, match := range recapChanged.FindAllStringSubmatch(output, -1) {
		n, _ := strconv.Atoi(match[1])
		total += n
	}
	return total
}

// writes lists the methods of the recorded requests that ask to change the server.
func (p *project) writes() (methods []string) {
	for _, request := range p.lab.Requests() {
		if request.Write {
			methods = append(methods, request.Method)
		}
	}
	return methods
}

// vm returns what the server holds of the one VM with this name.
func (p *project) vm(name string) mo.VirtualMachine {
	p.t.Helper()
	client, kind := p.lab.Admin(), []string{"VirtualMachine"}
	all, err := view.NewManager(client).CreateContainerView(p.t.Context(), client.ServiceContent.RootFolder, kind, true)
	require.NoError(p.t, err)
	var vms []mo.VirtualMachine
	require.NoError(p.t, all.Retrieve(p.t.Context(), kind, []string{"name", "config", "runtime"}, &vms))
	vms = slices.DeleteFunc(vms, func(vm mo.VirtualMachine) bool { return vm.Name != name })
	require.Len(p.t, vms, 1, "VMs named %s", name)
	return vms[0]
}
