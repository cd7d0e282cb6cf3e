//go:build playbooks

package playbooks

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// Patience for what takes a second on an idle machine.
const patience, tick = 90 * time.Second, 20 * time.Millisecond

// startEndlessClone returns once the playbook shows progress on a clone that will not finish.
// The playbook leads a process group, as it does under a shell or ansible-runner.
func startEndlessClone(p *project) (pid int) {
	p.lab.Inject(lab.Fault{Method: "CloneVM_Task", TaskTime: time.Hour})
	p.tasks(cloneWeb)
	log, err := os.Create(p.write("stderr", ""))
	require.NoError(p.t, err)
	defer log.Close()
	cmd := p.command("ansible-playbook", playbook)
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	require.NoError(p.t, cmd.Start())
	p.t.Cleanup(func() { _ = cmd.Wait() })

	require.Eventually(p.t, func() bool {
		shown, _ := os.ReadFile(log.Name())
		return strings.Contains(string(shown), "plumb.vmware.esxi_guest: ") &&
			slices.Contains(p.writes(), "CloneVM_Task")
	}, patience, tick, "no progress while the clone runs")
	require.Equal(p.t, 1, p.lab.Sessions())
	return cmd.Process.Pid
}

func TestProgressShowsAndAnInterruptedPlaybookLogsOut(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for name, interrupt := range map[string]func(pid int) error{
		"SIGTERM":              func(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) },
		"SIGTERM to the group": func(pid int) error { return syscall.Kill(-pid, syscall.SIGTERM) },
		"Ctrl-C":               func(pid int) error { return syscall.Kill(-pid, syscall.SIGINT) },
		"cancelled in AWX":     func(pid int) error { return syscall.Kill(-pid, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, lab.Options{})
			require.NoError(t, interrupt(startEndlessClone(p)))
			require.Eventually(t, func() bool { return p.lab.Sessions() == 0 }, patience, tick)
		})
	}
}

func TestATaskThatRunsOutOfTimeLogsOut(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for name, keywords := range map[string]string{"timeout": "timeout: 10", "async": "async: 10\n  poll: 1"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, lab.Options{})
			p.lab.Inject(lab.Fault{Method: "CloneVM_Task", TaskTime: time.Hour})
			p.tasks(cloneWeb + "\n  " + keywords)
			p.fail()
			assert.Contains(t, p.writes(), "CloneVM_Task")
			require.Eventually(t, func() bool { return p.lab.Sessions() == 0 }, patience, tick)
			p.assertNowhere("", lab.Password)
		})
	}
}
