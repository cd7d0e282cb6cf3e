package hostd

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/shell"
	"plumb.vmware/internal/lab/storage"
)

// SSHMethod is the Method of a Request that is a shell command. Its Body is the command's text, and
// Write is true once it has changed anything.
const SSHMethod = "ssh"

type sshService struct {
	server   *shell.Server
	programs map[string]shell.Program
}

// Start serves a lone host's shell, with the tools that have been added. On vCenter it does nothing.
func Start(l *kernel.Lab) error {
	if l.IsVCenter() {
		return nil
	}
	config := shell.Config{
		User: "root", Password: kernel.Password, Root: filepath.Join(l.Dir, "host"),
		Programs:  kernel.State[sshService](l).programs,
		Volumes:   func() []shell.Volume { return volumes(l) },
		Locked:    func(real string, writing bool) bool { return isLockedLocally(l, real, writing) },
		Generated: map[string]func() string{"/etc/vmware/hostd/pools.xml": func() string { return poolsXML(l) }},
		Intercept: func(client context.Context, command string, run func() bool) shell.Verdict {
			return interceptSSH(l, client, command, run)
		},
	}
	server, err := shell.Start(config)
	if err != nil {
		return err
	}
	kernel.State[sshService](l).server = server
	l.RootLogin = func(password string) bool { return server.CheckPassword(config.User, password) }
	l.OnClose(server.Close)
	l.SetEnv("VMWARE_SSH_PORT", strconv.Itoa(server.Port()))
	l.SetEnv("VMWARE_SSH_HOST_KEY", strings.TrimSpace(string(ssh.MarshalAuthorizedKey(server.HostKeys()[0]))))
	return nil
}

// SSH returns a lone host's SSH service, to authorize keys, turn it off or count its connections.
// It is nil on vCenter.
func SSH(l *kernel.Lab) *shell.Server {
	defer l.LockToRead()()
	return kernel.State[sshService](l).server
}

// Shell runs a command on a lone host for a test's own set-up and assertions, and returns both of
// its output streams. Like Admin, it is not recorded, counted, delayed or faulted.
func Shell(l *kernel.Lab, command string) (output string, status int) {
	var out shell.Transcript
	status, _ = SSH(l).Run(command, strings.NewReader(""), &out, &out)
	return out.String(), status
}

func volumes(l *kernel.Lab) []shell.Volume {
	defer l.LockToRead()()
	var volumes []shell.Volume
	for _, ds := range kernel.State[storage.Datastores](l).All {
		volumes = append(volumes, shell.Volume{Name: ds.Name, UUID: ds.UUID, Dir: ds.Dir, Free: func() int64 {
			defer l.LockToRead()()
			return ds.Summary.FreeSpace
		}})
	}
	return volumes
}

func interceptSSH(l *kernel.Lab, client context.Context, command string, run func() (changed bool)) shell.Verdict {
	verdict := shell.Reply
	req := kernel.Request{Method: SSHMethod, Body: command, Raw: []byte(command)}
	answered := l.Intercept(client, req, func(injected kernel.Fault) {
		if injected.Fail != nil {
			verdict = shell.Fail
		} else if run() {
			l.MarkWrite(req)
		}
	})
	if !answered {
		return shell.Drop
	}
	return verdict
}

// isLockedLocally is IsLockedOnHost for a path on this machine.
func isLockedLocally(l *kernel.Lab, real string, writing bool) bool {
	defer l.LockToRead()()
	f, bad := storage.Resolve(l, strings.TrimPrefix(real, l.Dir))
	return bad == nil && machine.IsLockedOnHost(l, f, writing)
}
