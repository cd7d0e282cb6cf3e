//go:build playbooks

// Package playbooks runs the installed collection through a real ansible-playbook, against the lab.
//
//	p := newProject(t, lab.Options{Mode: lab.ESXi})
//	p.tasks(`
//	- plumb.vmware.esxi_guest: {name: web, template: golden}`)
//	p.converge()  // or p.play("--check"), p.fail("-vvvv")
//	assert.EqualValues(t, 1, p.vm("web").Config.Hardware.NumCPU)
//
// Run them with -count=1: the test cache does not see a change to the collection.
// PLUMB_ANSIBLE_BIN names the folder of the Ansible to use; the default is the one on PATH.
// A test skips if a program that it needs is missing, unless PLUMB_REQUIRE_TOOLS is set.
package playbooks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	checkout    string // the root of the source
	collections string // holds the tarball, and the collection as installed from it
)

func TestMain(m *testing.M) {
	err := install()
	if err == nil {
		m.Run()
	}
	_ = os.RemoveAll(collections)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func install() (err error) {
	if folder := os.Getenv("PLUMB_ANSIBLE_BIN"); folder != "" {
		if err := useAnsible(folder); err != nil {
			return err
		}
	}
	checkout, err = filepath.Abs("../..")
	if err != nil {
		return err
	}
	collections, err = os.MkdirTemp("", "plumb-collections-")
	if err != nil {
		return err
	}
	if output, err := exec.Command(filepath.Join(checkout, "scripts/install.sh"),
		collections).CombinedOutput(); err != nil {
		return fmt.Errorf("install the collection: %w\n%s", err, output)
	}
	return nil
}

// useAnsible refuses a folder without Ansible, where the tests would quietly run another version.
func useAnsible(folder string) error {
	if _, err := os.Stat(filepath.Join(folder, "ansible-playbook")); err != nil {
		return fmt.Errorf("PLUMB_ANSIBLE_BIN: %w", err)
	}
	return os.Setenv("PATH", folder+":"+os.Getenv("PATH"))
}

// need returns the path of a program that only some tests use.
func need(t *testing.T, program string) string {
	t.Helper()
	for _, candidate := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("PLUMB_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is not installed", program)
	}
	t.Skipf("%s is not installed", program)
	return ""
}
