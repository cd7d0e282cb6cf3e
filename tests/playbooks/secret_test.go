//go:build playbooks

package playbooks

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// assertNowhere searches output, and every file below the project's home, for secrets.
func (p *project) assertNowhere(output string, secrets ...string) {
	p.t.Helper()
	// Ansible's async wrapper takes up to five seconds to remove a job's folder.
	require.Eventually(p.t, func() bool {
		folders, err := filepath.Glob(filepath.Join(p.env["ANSIBLE_REMOTE_TMP"], "*"))
		return err == nil && len(folders) == 0
	}, patience, tick, "a temporary folder is left behind")
	texts := map[string]string{"the output": output}
	require.NoError(p.t, filepath.WalkDir(p.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		texts[path] = string(content)
		return err
	}))
	for where, text := range texts {
		for _, secret := range secrets {
			for line := range strings.Lines(text) {
				assert.NotContains(p.t, line, secret, where)
			}
		}
	}
}

func TestPasswordsAppearNowhere(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	const wrong = "wrong-5e1c0a77-never-print"
	for route, keywords := range map[string]string{"in place": "", "async": "async: 300\n  poll: 1"} {
		t.Run(route, func(t *testing.T) {
			p := newProject(t, lab.Options{})
			delete(p.env, "VMWARE_PASSWORD")
			p.env["ANSIBLE_LOG_PATH"] = filepath.Join(p.home, "ansible.log")
			p.write("secrets.yml", "right: "+lab.Password+"\nwrong: "+wrong)
			p.tasks(`
- include_vars: secrets.yml
  no_log: true` + cloneWeb + `
    password: "{{ right }}"
  ` + keywords + `
- plumb.vmware.esxi_guest: {name: web, annotation: new}
  environment: {VMWARE_PASSWORD: "{{ right }}"}
  ` + keywords + `
- plumb.vmware.esxi_guest: {name: web, pasword: "{{ right }}"}
  ignore_errors: true
  ` + keywords + `
- plumb.vmware.esxi_guest: {name: web, password: "{{ wrong }}"}
  ` + keywords)
			output := p.fail("-vvvv", "--diff")
			assert.Regexp(t, `failed=1 .* ignored=1`, output)
			p.assertWebIsCloned()
			assert.Equal(t, "new", p.vm("web").Config.Annotation)
			p.assertNowhere(output, lab.Password, wrong)
		})
	}
}
