package esxishell

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"plumb.vmware/internal/core"
)

func writeKey(t *testing.T, file string) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(t, err)
	public, err := ssh.NewPublicKey(key.Public())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(block), 0o600))
	require.NoError(t, os.WriteFile(file+".pub", ssh.MarshalAuthorizedKey(public), 0o600))
	return ssh.FingerprintSHA256(public)
}

// openSSH serves this machine's sshd and shell on loopback, with ESXi's
// algorithms, and returns a writer and a directory.
func openSSH(t *testing.T, settings ...string) (*Writer, string) {
	const sshd = "/usr/sbin/sshd"
	t.Parallel()
	dir := t.TempDir()
	account, err := user.Current()
	require.NoError(t, err)
	config := Config{
		Host: "127.0.0.1", Username: account.Username, KeyFile: dir + "/user", HostKey: writeKey(t, dir+"/host"),
		Timeout: time.Minute,
	}
	writeKey(t, config.KeyFile)
	settings = append(settings, "HostKey "+dir+"/host", "AuthorizedKeysFile "+dir+"/user.pub", "StrictModes no",
		"UsePAM no", "PermitUserRC no",
		"PasswordAuthentication no", "DisableForwarding yes", "KexAlgorithms ecdh-sha2-nistp256",
		"Ciphers aes256-gcm@openssh.com")
	require.NoError(t, os.WriteFile(dir+"/config", []byte(strings.Join(settings, "\n")+"\n"), 0o600))
	if out, err := exec.Command(sshd, "-t", "-f", dir+"/config").CombinedOutput(); err != nil {
		t.Skipf("%s cannot run here: %v %s", sshd, err, out)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(config.Host)})
	require.NoError(t, err)
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			socket, _ := conn.File()
			server := exec.Command(sshd, "-i", "-e", "-f", dir+"/config")
			server.Stdin, server.Stdout = socket, socket
			go func() { _ = server.Run(); _ = socket.Close(); _ = conn.Close() }()
		}
	}()
	config.Port = listener.Addr().(*net.TCPAddr).Port
	w := New(config, nil)
	t.Cleanup(func() { w.Close(); _ = listener.Close() })
	return w, t.TempDir()
}

func names(t *testing.T, dir string) []string {
	found, err := filepath.Glob(dir + "/*")
	require.NoError(t, err)
	return found
}

func TestOpenSSHTransfersAnyBytesToAnyName(t *testing.T) {
	w, dir := openSSH(t)
	content := make([]byte, 3<<20)
	_, _ = rand.Read(content)
	for _, padding := range []int{0, 400} {
		file := fmt.Sprint(dir, "/-it's \"$(a)\" `b` | \\ é\n%s*", padding)
		tx := &transaction{}
		for range padding {
			tx.run("true %s", "so long\nthat it travels on standard input")
		}
		tx.run("mv %s %s", tx.stage(file, content), file)
		tx.commit()
		require.NoError(t, w.send(t.Context(), tx))
		arrived, err := os.ReadFile(file)
		require.NoError(t, err)
		require.True(t, bytes.Equal(content, arrived))
	}
	require.Len(t, names(t, dir), 2)
}

func TestOpenSSHTakesBackInputThatBrokeOff(t *testing.T) {
	w, dir := openSSH(t)
	tx := &transaction{}
	tx.makeDirectory(dir + "/new's")
	tx.run("mv %s %s", tx.stage(dir+"/new's/a", []byte("whole")), dir+"/a")
	tx.input = []byte("who")
	require.Error(t, w.send(t.Context(), tx))
	require.Empty(t, names(t, dir))
}

func TestOpenSSHFinishesATransactionWhoseTaskIsGone(t *testing.T) {
	w, dir := openSSH(t)
	tx := &transaction{}
	tx.lock(dir)
	tx.run("cd %s && touch begun && until [ -e go ]; do sleep 0.02; done", dir)
	tx.commit()
	tx.run("touch ended")
	done := make(chan error)
	go func() { done <- w.send(context.Background(), tx) }()
	require.Eventually(t, func() bool { return len(names(t, dir)) == 1 }, time.Minute, 10*time.Millisecond)
	w.Close()
	require.ErrorIs(t, <-done, core.ErrUnsure)

	next := &transaction{}
	next.lock(dir)
	require.ErrorIs(t, w.send(t.Context(), next), core.ErrBusy)
	require.NoError(t, os.WriteFile(dir+"/go", nil, 0o600))
	require.Eventually(t, func() bool { return w.send(t.Context(), next) == nil }, time.Minute, 10*time.Millisecond)
	require.FileExists(t, dir+"/ended")
}

func TestOpenSSHWithOneSession(t *testing.T) {
	w, _ := openSSH(t, "MaxSessions 1")
	var group errgroup.Group
	outputs := make([]string, 12)
	for i := range outputs {
		group.Go(func() (err error) {
			outputs[i], err = w.run(t.Context(), fmt.Sprint("sleep 0.02; echo ", i))
			return err
		})
	}
	require.NoError(t, group.Wait())
	for i, out := range outputs {
		require.Equal(t, fmt.Sprintln(i), out)
	}
}
