//go:build playbooks

package playbooks

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const ownBinary = "plumb-" + runtime.GOOS + "-" + runtime.GOARCH

// racingForks has four forks want the binary at once.
func racingForks(p *project) (flags []string) {
	p.write(playbook, `
- hosts: all
  gather_facts: false
  tasks:
    - plumb.vmware.esxi_guest: {name: golden}
`)
	return []string{"-i", "a,b,c,d", "--connection", "local"}
}

func TestTheBinaryIsUnpackedOnceAndNeverStale(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	cache := filepath.Join(p.home, ".cache", "plumb.vmware")
	older := filepath.Join(cache, ownBinary+"-0000000000000000")
	require.NoError(t, os.MkdirAll(cache, 0o700))
	require.NoError(t, os.WriteFile(older, []byte("#!/bin/sh\nexit 1\n"), 0o700))

	p.play(racingForks(p)...)
	binaries, err := filepath.Glob(filepath.Join(cache, "plumb-*"))
	require.NoError(t, err)
	require.Len(t, binaries, 2)
	content, err := os.ReadFile(binaries[1])
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("%s-%.8x", ownBinary, sha256.Sum256(content)), filepath.Base(binaries[1]))

	first, err := os.Stat(binaries[1])
	require.NoError(t, err)
	p.play(append(racingForks(p), "--limit", "a")...)
	second, err := os.Stat(binaries[1])
	require.NoError(t, err)
	assert.Equal(t, first.ModTime(), second.ModTime())
}

func TestAHomeThatCannotBeWritten(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	// Permissions do not stop root, but nobody can make a folder below a file.
	p.env["HOME"] = filepath.Join(p.write("file", ""), "home")
	p.env["ANSIBLE_HOME"] = filepath.Join(p.home, "ansible")
	p.env["ANSIBLE_LOCAL_TEMP"] = filepath.Join(p.home, "tmp")
	p.write("lab.plumb.yml", "plugin: plumb.vmware.guests")
	p.tasks(cloneWeb)

	p.env["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = "true"
	p.play("-i", "lab.plumb.yml")
	p.assertWebIsCloned()
	p.play(racingForks(p)...)
	left, err := os.ReadDir(p.env["ANSIBLE_LOCAL_TEMP"])
	require.NoError(t, err)
	assert.Empty(t, left)
}
