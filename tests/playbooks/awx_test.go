//go:build playbooks

package playbooks

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
)

// AWX runs jobs with ansible-runner, and its vCenter credential sets four variables.
func TestAJobAsAWXRunsIt(t *testing.T) {
	p := newProject(t, lab.Options{})
	runner := need(t, "ansible-runner")
	credential, err := json.Marshal(map[string]string{
		"VMWARE_HOST":           p.env["VMWARE_HOST"],
		"VMWARE_USER":           p.env["VMWARE_USER"],
		"VMWARE_PASSWORD":       p.env["VMWARE_PASSWORD"],
		"VMWARE_VALIDATE_CERTS": "False",
		"VMWARE_PORT":           p.env["VMWARE_PORT"], // a real server is on 443
	})
	require.NoError(t, err)
	maps.DeleteFunc(p.env, func(name, _ string) bool { return strings.HasPrefix(name, "VMWARE_") })
	p.write("env/envvars", string(credential))
	p.tasks(cloneWeb)
	job := func(name, flags string) string {
		return p.run(runner, "run", ".", "--project-dir", p.dir, "--playbook", playbook, "--ident", name,
			"--cmdline="+flags)
	}

	assert.Contains(t, job("check", "--check --diff"), "changed=1")
	assert.Empty(t, p.writes())
	assert.Contains(t, job("run", "-vvvv"), "changed=1")
	p.assertWebIsCloned()

	// AWX stores the events, and shows them to everyone who can see the job.
	paths, err := filepath.Glob(filepath.Join(p.dir, "artifacts/*/job_events/*.json"))
	require.NoError(t, err)
	var events strings.Builder
	for _, path := range paths {
		event, err := os.ReadFile(path)
		require.NoError(t, err)
		events.Write(event)
	}
	assert.Equal(t, 2, strings.Count(events.String(), `"runner_on_ok"`))
	p.assertNowhere(events.String(), lab.Password)
}
