//go:build playbooks

package playbooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// Every other test runs the collection as installed from the tarball.

// lendGo lets the project build with this machine's caches, and so without the network.
func lendGo(p *project) {
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		value, err := exec.Command("go", "env", name).Output()
		require.NoError(p.t, err)
		p.env[name] = strings.TrimSpace(string(value))
	}
	p.env["GOPROXY"] = "off"
	// Go's telemetry would write to the home after the test has removed it.
	p.run("go", "telemetry", "off")
}

func TestInstallFromGit(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	git, repository := need(t, "git"), filepath.Join(p.dir, "source.git")
	p.run(git, "init", "--quiet", "--bare", repository)
	for _, step := range [][]string{{"add", "--all"},
		{"-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All"}} {
		p.run(git, append([]string{"-C", checkout, "--git-dir", repository, "--work-tree", "."}, step...)...)
	}
	delete(p.env, "ANSIBLE_COLLECTIONS_PATH")
	p.run("ansible-galaxy", "collection", "install", "git+file://"+repository)
	p.tasks(cloneWeb)

	p.env["PATH"] = t.TempDir()
	assert.Contains(t, p.fail(), "Install Go 1.26 or later")

	p.env["PATH"] = os.Getenv("PATH")
	lendGo(p)
	assert.Contains(t, p.play(), "building the binary")
	p.assertWebIsCloned()
	again := p.play()
	assert.Zero(t, changed(again))
	assert.NotContains(t, again, "building the binary")
}

func TestStandAloneModuleInLibrary(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	lendGo(p)
	p.run("go", "build", "-C", checkout, "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(p.dir, "library")+"/",
		"./cmd/esxi_guest")
	delete(p.env, "ANSIBLE_COLLECTIONS_PATH")
	p.tasks(strings.Replace(cloneWeb, "plumb.vmware.", "", 1) + `
  register: web
- assert: {that: web._plumb_planned is undefined}`)
	p.converge()
	p.assertWebIsCloned()
}
