package esxishell

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"plumb.vmware/internal/core"
)

var (
	// errRefused marks a login that must not be tried again.
	errRefused      = errors.New("the login was refused")
	errPasswordSent = errors.New("the password has been tried")
)

// attempt is one handshake, and records how far it came.
type attempt struct {
	Config
	trust      *trust
	keys       []ssh.Signer
	algorithms []string

	offered      ssh.PublicKey // by the host
	distrust     error
	passwordSent bool
}

// login shakes hands again only while no password has been sent: to see another of the host's keys,
// or after the agent's many keys have used up the tries that the host allows.
func login(ctx context.Context, config Config) (*ssh.Client, error) {
	trust, err := newTrust(config)
	if err != nil {
		return nil, core.Mark(err, errRefused)
	}
	keys, closeAgent, err := userKeys(config)
	if err != nil {
		return nil, core.Mark(err, errRefused)
	}
	defer closeAgent()
	algorithms := trust.algorithms()
	var distrust error
	for {
		a := &attempt{Config: config, trust: trust, keys: keys, algorithms: algorithms}
		client, err := a.dial(ctx)
		switch {
		case err == nil:
			return client, nil
		case errors.Is(a.distrust, errOtherKey) && len(without(algorithms, a.offered)) > 0:
			algorithms = without(algorithms, a.offered)
			if distrust == nil {
				distrust = a.distrust
			}
		case a.distrust != nil:
			return nil, core.Mark(a.distrust, errRefused)
		case a.offered == nil && distrust != nil:
			return nil, core.Mark(distrust, errRefused)
		case a.offered == nil || ctx.Err() != nil:
			return nil, err
		case config.KeyFile == "" && len(keys) > 0 && !a.passwordSent:
			keys = nil
		default:
			return nil, core.Mark(a.rejection(err), errRefused)
		}
	}
}

func (a *attempt) dial(ctx context.Context) (*ssh.Client, error) {
	limited, cancel := context.WithTimeout(ctx, min(a.Timeout, loginTimeout))
	defer cancel()
	conn, err := (&net.Dialer{KeepAlive: 30 * time.Second}).DialContext(limited, "tcp", a.address())
	if err != nil {
		return nil, fmt.Errorf("%w. If SSH is off, turn it on in the Host Client, "+
			"under Host > Actions > Services > Enable Secure Shell (the service TSM-SSH); "+
			"else check ssh_port and the firewall", err)
	}
	stop := context.AfterFunc(limited, func() { _ = conn.Close() })
	defer stop()
	secured, channels, requests, err := ssh.NewClientConn(conn, a.address(), &ssh.ClientConfig{
		User: a.Username, Auth: a.methods(), HostKeyAlgorithms: a.algorithms,
		HostKeyCallback: func(host string, remote net.Addr, key ssh.PublicKey) error {
			a.offered, a.distrust = key, a.trust.check(host, remote, key)
			return a.distrust
		},
	})
	switch {
	case err == nil:
		return ssh.NewClient(secured, channels, requests), nil
	case limited.Err() != nil:
		return nil, fmt.Errorf("no answer: %w. Check ssh_port, and that the service TSM-SSH is well",
			context.Cause(limited))
	}
	return nil, err
}

// methods offers the password in both ways, as ESXi has plain password off, and sends it only once.
func (a *attempt) methods() []ssh.AuthMethod {
	var methods []ssh.AuthMethod
	if len(a.keys) > 0 {
		methods = append(methods, ssh.PublicKeys(a.keys...))
	}
	if a.KeyFile != "" {
		return methods
	}
	password := func() (string, error) {
		if a.passwordSent {
			return "", errPasswordSent
		}
		a.passwordSent = true
		return a.Password, nil
	}
	answer := func(_, _ string, prompts []string, _ []bool) ([]string, error) {
		if len(prompts) == 0 {
			return nil, nil
		}
		text, err := password()
		return slices.Repeat([]string{text}, len(prompts)), err
	}
	return append(methods, ssh.KeyboardInteractive(answer), ssh.PasswordCallback(password))
}

func (a *attempt) rejection(err error) error {
	authorized := "/etc/ssh/keys-" + a.Username + "/authorized_keys"
	switch {
	case a.KeyFile != "":
		return fmt.Errorf("the host did not accept the %s key in ssh_private_key_file for %q (%w). "+
			"Add its public key to %s; ESXi takes RSA and ECDSA keys, but not Ed25519",
			a.keys[0].PublicKey().Type(), a.Username, err, authorized)
	case a.passwordSent:
		return fmt.Errorf("the host did not accept the password of %q, "+
			"which was tried once since five failures lock an ESXi account. "+
			"SSH needs an account with the Administrator role and shell access, and lockdown mode off", a.Username)
	}
	return fmt.Errorf("the host did not ask %q for a password (%w). Set ssh_private_key_file, "+
		"and add its public key to %s", a.Username, err, authorized)
}

// userKeys returns the key in the file, or else the agent's keys. An agent that is gone has none.
func userKeys(config Config) (keys []ssh.Signer, done func(), err error) {
	if config.KeyFile != "" {
		key, err := readKey(config.KeyFile)
		return []ssh.Signer{key}, func() {}, err
	}
	conn, err := net.Dial("unix", config.AgentSocket)
	if err != nil {
		return nil, func() {}, nil
	}
	keys, _ = agent.NewClient(conn).Signers()
	return keys, func() { _ = conn.Close() }, nil
}

func readKey(file string) (ssh.Signer, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("ssh_private_key_file: %w", err)
	}
	key, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, fmt.Errorf("ssh_private_key_file: %s has a passphrase: add the key to ssh-agent, "+
			"and leave the option out", file)
	}
	if err != nil {
		return nil, fmt.Errorf("ssh_private_key_file: %s is no private key (%w): name the file without .pub", file, err)
	}
	return key, nil
}
