package lab

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"plumb.vmware/internal/lab/shell"
)

// SSHMethod is the Method of a Request that is a shell command. Its Body is the command's text, and
// Write is true once it has changed anything.
const SSHMethod = "ssh"

type sshService struct{ server *shell.Server }

// programs holds the host's own tools. It is filled by init functions and only read afterwards.
var programs = map[string]func(*Lab, *shell.Process) int{}

func init() { fixture(5, startSSH, ESXi, Free) }

func startSSH(l *Lab) error {
	config := shell.Config{
		User: "root", Password: Password, Root: filepath.Join(l.dir, "host"),
		Volumes: l.volumes, Intercept: l.interceptSSH, Programs: map[string]shell.Program{},
		Locked: l.isLockedLocally, Generated: map[string]func() string{"/etc/vmware/hostd/pools.xml": l.poolsXML},
	}
	for name, run := range programs {
		config.Programs[name] = func(p *shell.Process) int { return run(l, p) }
	}
	server, err := shell.Start(config)
	if err != nil {
		return err
	}
	state[sshService](l).server = server
	l.cleanups = append(l.cleanups, server.Close)
	l.env["VMWARE_SSH_PORT"] = strconv.Itoa(server.Port())
	l.env["VMWARE_SSH_HOST_KEY"] = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(server.HostKeys()[0])))
	return nil
}

// SSH returns a lone host's SSH service, to authorize keys, turn it off or count its connections.
// It is nil on vCenter.
func (l *Lab) SSH() *shell.Server {
	l.mu.Lock()
	defer l.mu.Unlock()
	return state[sshService](l).server
}

// Shell runs a command on a lone host for a test's own set-up and assertions, and returns both of
// its output streams. Like Admin, it is not recorded, counted, delayed or faulted.
func (l *Lab) Shell(command string) (output string, status int) {
	var out shell.Transcript
	status, _ = l.SSH().Run(command, strings.NewReader(""), &out, &out)
	return out.String(), status
}

func (l *Lab) volumes() []shell.Volume {
	l.mu.Lock()
	defer l.mu.Unlock()
	var volumes []shell.Volume
	for _, ds := range state[datastoreList](l).all {
		volumes = append(volumes, shell.Volume{Name: ds.Name, UUID: ds.uuid, Dir: ds.dir, Free: func() int64 {
			l.mu.Lock()
			defer l.mu.Unlock()
			return ds.Summary.FreeSpace
		}})
	}
	return volumes
}

func (l *Lab) interceptSSH(client context.Context, command string, run func() (changed bool)) shell.Verdict {
	verdict := shell.Reply
	req := Request{Method: SSHMethod, Body: command, Raw: []byte(command)}
	answered := l.intercept(client, req, func(injected Fault) {
		if injected.Fail != nil {
			verdict = shell.Fail
		} else if run() {
			l.markWrite(req)
		}
	})
	if !answered {
		return shell.Drop
	}
	return verdict
}

// markWrite amends the record of a command, since only running it shows whether it writes.
func (l *Lab) markWrite(req Request) {
	l.log.Lock()
	defer l.log.Unlock()
	for i, recorded := range slices.Backward(l.log.requests) {
		if len(recorded.Raw) > 0 && &recorded.Raw[0] == &req.Raw[0] {
			l.log.requests[i].Write = true
			return
		}
	}
}

// isLockedLocally is isLockedOnHost for a path on this machine.
func (l *Lab) isLockedLocally(real string, writing bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	f, bad := l.resolve(strings.TrimPrefix(real, l.dir))
	return bad == nil && l.isLockedOnHost(f, writing)
}

// isLockedOnHost reports whether a running VM keeps a program from a file. Only data is locked:
// nothing stops an edit of the VM's .vmx or of a disk's descriptor.
func (l *Lab) isLockedOnHost(f file, writing bool) bool {
	for _, extent := range []string{"-flat.vmdk", "-sesparse.vmdk"} {
		if stem, ok := strings.CutSuffix(f.path, extent); ok && !writing {
			return l.checkReadable(file{f.ds, stem + ".vmdk"}) != nil
		} else if ok {
			return l.checkUnlocked(f, nil) != nil
		}
	}
	return writing && strings.EqualFold(filepath.Ext(f.path), ".iso") && l.checkUnlocked(f, nil) != nil
}
