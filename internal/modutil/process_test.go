package modutil_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/modutil"
)

const asBinary = "MODUTIL_TEST_AS_BINARY"

// TestMain lets the test binary stand in for a binary with three modules.
func TestMain(m *testing.M) {
	if os.Getenv(asBinary) == "" {
		os.Exit(m.Run())
	}
	modutil.Main(
		modutil.Define(modutil.Doc{Name: "echo"},
			func(_ context.Context, _ *modutil.Task, args *machine) (object, error) {
				return object{"name": args.Name}, nil
			}),
		modutil.Define(modutil.Doc{Name: "crash"},
			func(_ context.Context, _ *modutil.Task, args *account) (object, error) {
				panic("lost " + args.Password)
			}),
		modutil.Define(modutil.Doc{Name: "wait"},
			func(ctx context.Context, task *modutil.Task, _ *machine) (object, error) {
				task.Progress("waiting")
				<-ctx.Done()
				task.Progress("cleaning up")
				return object{"changed": true}, ctx.Err()
			}),
	)
}

func binary(t *testing.T, stdin string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asBinary+"=1")
	cmd.Stdin, cmd.Stdout = strings.NewReader(stdin), new(bytes.Buffer)
	return cmd
}

// outcome demands that the output is one JSON object, and that the exit status agrees with it.
func outcome(t *testing.T, cmd *exec.Cmd, exit error) (result object) {
	t.Helper()
	require.NoError(t, json.Unmarshal(cmd.Stdout.(*bytes.Buffer).Bytes(), &result), "exit: %v", exit)
	assert.Equal(t, map[bool]int{false: 0, true: 1}[result["failed"] == true], cmd.ProcessState.ExitCode())
	return result
}

func TestArgumentsComeFromAFileOrStandardInput(t *testing.T) {
	const args = `{"_ansible_module_name": "plumb.vmware.echo", "name": "<web>"}`
	file := filepath.Join(t.TempDir(), "args")
	require.NoError(t, os.WriteFile(file, []byte(args), 0o600))
	for _, cmd := range []*exec.Cmd{binary(t, args), binary(t, "", file)} {
		assert.Equal(t, object{"changed": false, "name": "<web>"}, outcome(t, cmd, cmd.Run()))
	}
}

func TestEveryFailureEndsInOneResult(t *testing.T) {
	for want, cmd := range map[string]*exec.Cmd{
		"must be one of echo, crash, wait": binary(t, `{"_ansible_module_name": "other"}`),
		"read the arguments file":          binary(t, "", `{"password": "MARKER"}`),
		"limit of 32 MiB":                  binary(t, strings.Repeat(" ", 33<<20)),
		"internal error: lost ********": binary(t,
			`{"_ansible_module_name": "crash", "host": "h", "password": "MARKER"}`),
	} {
		assert.Contains(t, outcome(t, cmd, cmd.Run())["msg"], want)
		assert.NotContains(t, cmd.Stdout.(*bytes.Buffer).String(), "MARKER")
	}
}

func TestASignalEndsInOneResultEvenWithNobodyReadingProgress(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{
		"SIGTERM": syscall.SIGTERM, "SIGINT": syscall.SIGINT, "SIGHUP": syscall.SIGHUP,
	} {
		cmd := binary(t, `{"_ansible_module_name": "wait", "_plumb_progress": true}`)
		stderr, err := cmd.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		line, err := bufio.NewReader(stderr).ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, "plumb-progress: waiting\n", line)
		require.NoError(t, stderr.Close())
		require.NoError(t, cmd.Process.Signal(signal))

		result := outcome(t, cmd, cmd.Wait())
		assert.Contains(t, result["msg"], "interrupted by "+name)
		assert.Equal(t, true, result["changed"])
	}
}
