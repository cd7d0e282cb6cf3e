package lab_test

import (
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/crypto/ssh"

	"plumb.vmware/internal/lab"
)

const goldenVMX = "[datastore1] golden/golden.vmx"

// console is an administrator logged in to a free host, in the directory of datastore1.
type console struct {
	*site
	client *ssh.Client
	golden string // its id, which commands know as $G
}

func newConsole(t *testing.T) *console {
	c := &console{site: newSite(t, lab.Free)}
	c.golden = c.find("VirtualMachine", "golden").Value
	var err error
	c.client, err = c.dial(lab.Password)
	require.NoError(t, err)
	return c
}

func (c *console) dial(password string) (*ssh.Client, error) {
	env := c.Env()
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(env["VMWARE_SSH_HOST_KEY"]))
	require.NoError(c.t, err)
	typed := ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return slices.Repeat([]string{password}, len(questions)), nil
	})
	return ssh.Dial("tcp", net.JoinHostPort(env["VMWARE_HOST"], env["VMWARE_SSH_PORT"]), &ssh.ClientConfig{
		User: env["VMWARE_USER"], Auth: []ssh.AuthMethod{typed}, HostKeyCallback: ssh.FixedHostKey(key),
	})
}

// send returns status -1 if none came.
func (c *console) send(command string, stdin io.Reader) (output string, status int) {
	session, err := c.client.NewSession()
	if err != nil {
		return err.Error(), -1
	}
	session.Stdin = stdin
	out, err := session.CombinedOutput("exec 2>&1; G=" + c.golden + "; cd /vmfs/volumes/datastore1; " + command)
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return string(out), exit.ExitStatus()
	} else if err != nil {
		return err.Error(), -1
	}
	return string(out), 0
}

func (c *console) ok(command string) string {
	c.t.Helper()
	out, status := c.send("set -e; "+command, nil)
	require.Zero(c.t, status, "%s\n%s", command, out)
	return out
}

func (c *console) fails(command string, wantStatus int, complaint string) {
	c.t.Helper()
	out, status := c.send(command, nil)
	assert.Equal(c.t, wantStatus, status, command)
	assert.Contains(c.t, out, complaint, command)
}

func (c *console) machine(id string) mo.VirtualMachine {
	c.t.Helper()
	return held[mo.VirtualMachine](c.site, types.ManagedObjectReference{
		Type: "VirtualMachine", Value: strings.TrimSpace(id),
	})
}

func (c *console) text(datastorePath string) string {
	c.t.Helper()
	text, err := os.ReadFile(c.File(datastorePath))
	require.NoError(c.t, err)
	return string(text)
}

func TestCommandsAreRecorded(t *testing.T) {
	c := newConsole(t)
	c.Shell("mkdir /tmp/unrecorded")
	c.ok("vim-cmd vmsvc/getallvms")
	c.ok("mkdir a")
	c.fails("vim-cmd vmsvc/power.off $G", 1, "Power off failed")
	c.ok("vim-cmd vmsvc/power.on $G")
	var writes []bool
	for _, req := range c.Requests() {
		assert.Equal(t, lab.SSHMethod, req.Method)
		writes = append(writes, req.Write)
	}
	assert.Equal(t, []bool{false, true, false, true}, writes)
	assert.Contains(t, c.Requests()[1].Body, "mkdir a")

	require.NoError(t, c.client.Close())
	require.Eventually(t, func() bool { return c.SSH().Stats().Open == 0 }, 10*time.Second, time.Millisecond)
	assert.Equal(t, 1, c.SSH().Stats().Connections)
}

func TestFaultsApplyToCommands(t *testing.T) {
	c := newConsole(t)
	c.Inject(lab.Fault{Method: lab.SSHMethod, Nth: 1, Fail: &types.SystemError{}})
	c.Inject(lab.Fault{Method: lab.SSHMethod, Nth: 2, Drop: true})
	c.fails("mkdir failed", 1, "Input/output error")
	c.fails("mkdir dropped", -1, "")
	var err error
	c.client, err = c.dial(lab.Password)
	require.NoError(t, err)
	c.Inject(lab.Fault{Nth: 1, Hang: true, Before: func() { _ = c.client.Close() }})
	c.fails("mkdir hung", -1, "")
	out, _ := c.Shell("ls /vmfs/volumes/datastore1/")
	assert.Equal(t, "dropped\ngolden\n", out)
}

func TestQuirksOfTheTools(t *testing.T) {
	c := newConsole(t)
	for i, habit := range []lab.Habit{
		lab.DoesNothing, lab.FailsSilently, lab.ObjectGone, lab.HostdDown, lab.FailsFalsely,
	} {
		c.InjectQuirk(lab.Quirk{Command: "vmsvc/power.on", Nth: i + 1, Habit: habit})
	}
	for _, want := range []struct {
		status    int
		complaint string
	}{{0, ""}, {1, "failed"}, {1, "already been deleted"}, {1, "Failed to login"}, {1, "failed"}} {
		assert.Equal(t, "Retrieved runtime info\nPowered off\n", c.ok("vim-cmd vmsvc/power.getstate $G"))
		c.fails("vim-cmd vmsvc/power.on $G", want.status, want.complaint)
	}
	assert.Contains(t, c.ok("vim-cmd vmsvc/power.getstate $G"), "Powered on")
}

func TestLockoutCoversSSHAndTheAPI(t *testing.T) {
	c := newConsole(t)
	login := func(password string) error {
		u := *c.Admin().URL()
		u.User = url.UserPassword("root", password)
		_, err := govmomi.NewClient(c.ctx, &u, true)
		return err
	}
	for range 4 {
		_, err := c.dial("wrong")
		require.Error(t, err)
	}
	require.Error(t, login("wrong"))
	assert.True(t, c.SSH().LockedOut())
	assert.Error(t, login(lab.Password))
}
