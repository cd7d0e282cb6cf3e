//go:build playbooks

package playbooks

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// startJumpHost serves OpenSSH on loopback, and makes it the inventory's host "jump".
func startJumpHost(p *project) (cache string) {
	sshd := need(p.t, "sshd")
	for _, key := range []string{"host_key", "user_key"} {
		p.run(need(p.t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
	}
	if os.Getuid() == 0 {
		require.NoError(p.t, os.MkdirAll("/run/sshd", 0o755)) // sshd needs it, and only its service makes it
	}
	cache = filepath.Join(p.home, "jump-cache")
	config := p.write("sshd_config", fmt.Sprintf(`HostKey %[1]s/host_key
AuthorizedKeysFile %[1]s/user_key.pub
PasswordAuthentication no
StrictModes no
Subsystem sftp internal-sftp
SetEnv XDG_CACHE_HOME=%[2]s HOME=%[3]s TMPDIR=%[3]s
`, p.dir, cache, p.home))

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(p.t, err)
	p.t.Cleanup(func() { listener.Close() })
	go serveLikeInetd(listener, sshd, "-i", "-f", config)

	port := listener.Addr().(*net.TCPAddr).Port
	hostKey, err := os.ReadFile(filepath.Join(p.dir, "host_key.pub"))
	require.NoError(p.t, err)
	knownHosts := p.write("known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", port, hostKey))
	p.env["ANSIBLE_SSH_ARGS"] = "-F /dev/null -i user_key -o UserKnownHostsFile=" + knownHosts
	p.env["ANSIBLE_TIMEOUT"] = "120"
	p.env["ANSIBLE_INVENTORY"] = p.write("hosts", fmt.Sprintf(
		"jump ansible_host=127.0.0.1 ansible_port=%d ansible_python_interpreter=%s", port, need(p.t, "python3")))
	return cache
}

func serveLikeInetd(listener *net.TCPListener, program string, args ...string) {
	for {
		connection, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		go func() {
			defer connection.Close()
			if socket, err := connection.File(); err == nil {
				defer socket.Close()
				cmd := exec.Command(program, args...)
				cmd.Stdin, cmd.Stdout = socket, socket
				_ = cmd.Run() // the client reports a failure
			}
		}()
	}
}

func TestDelegationToAnotherMachine(t *testing.T) {
	rig.Slow(t)
	p := newProject(t, lab.Options{})
	cache := startJumpHost(p)
	p.tasks(cloneWeb + `
  delegate_to: jump
  environment:
    VMWARE_HOST: "{{ lookup('env', 'VMWARE_HOST') }}"
    VMWARE_PORT: "{{ lookup('env', 'VMWARE_PORT') }}"
    VMWARE_USER: "{{ lookup('env', 'VMWARE_USER') }}"
    VMWARE_PASSWORD: "{{ lookup('env', 'VMWARE_PASSWORD') }}"
    VMWARE_VALIDATE_CERTS: false`)

	dry := p.play("-vvvv", "--check", "--diff")
	assert.Empty(t, p.writes())
	assert.Contains(t, dry, "> PUT ")
	copies, err := filepath.Glob(filepath.Join(cache, "plumb.vmware", "*"))
	require.NoError(t, err)
	assert.Len(t, copies, 1)

	output := p.play("-vvvv", "--diff")
	assert.NotContains(t, output, "> PUT ", "the binary is found by its hash, and the arguments stay off the disk")
	p.assertWebIsCloned()
	p.assertNowhere(dry+output, lab.Password)
}
