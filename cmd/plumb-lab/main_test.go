package main

import (
	"flag"
	"os"
	"strings"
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

func TestFlagsThatWouldMisleadAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"-load site -mode free -- true": "",
		"-capture site":                 "",
		"-load=":                        "-load needs a folder",
		"-capture=":                     "-capture needs a folder",
		"-capture site -load site":      "-capture takes no other option",
		"-capture site -- true":         "-capture takes no other option",
	} {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		for _, name := range []string{"load", "capture", "mode"} {
			flags.String(name, "", "")
		}
		assert.NoError(t, flags.Parse(strings.Fields(line)))
		if err := checkFlags(flags); want == "" {
			assert.NoError(t, err, line)
		} else {
			assert.ErrorContains(t, err, want, line)
		}
	}
}
