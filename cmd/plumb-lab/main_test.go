package main

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommandSeesOnlyTheLabsVariablesAndGivesItsStatus(t *testing.T) {
	t.Setenv("VMWARE_PROXY_HOST", "127.0.0.1")
	signals := make(chan os.Signal)
	defer close(signals)
	statusOf := func(args ...string) int { return runCommand(args, map[string]string{"VMWARE_PORT": "7"}, signals) }
	assert.Equal(t, 7, statusOf("sh", "-c", `test -z "$VMWARE_PROXY_HOST" && exit "$VMWARE_PORT"`))
	assert.Equal(t, signalOffset+int(syscall.SIGTERM), statusOf("sh", "-c", "kill $$"))
	assert.Equal(t, cannotRun, statusOf(t.TempDir()+"/missing"))
}
