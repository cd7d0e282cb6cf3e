package esxishell

import (
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/secret"
)

// errOtherKey marks a host key that is not the known one. The host has one of each type, so another may be.
var errOtherKey = errors.New("another host key is known")

var fingerprintPattern = regexp.MustCompile(`(?i:SHA256):([A-Za-z0-9+/]{43})(?:=|\s|$)`)

// trust decides whether a host key is the host's.
type trust struct {
	fingerprint, keyType string
	known                ssh.HostKeyCallback
	acceptUnknown        bool
}

// parseHostKey takes a public key, or what ssh-keyscan or ssh-keygen -l prints for one.
func parseHostKey(text string) (fingerprint, keyType string, err error) {
	if secret.HasKey(text) {
		return "", "", errors.New("is a private key, and must be the host's public one: " +
			"give a line that ssh-keyscan prints for the host. Your own key's path belongs in ssh_private_key_file")
	}
	if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text)); err == nil {
		return ssh.FingerprintSHA256(key), key.Type(), nil
	}
	if match := fingerprintPattern.FindStringSubmatch(text); match != nil {
		return "SHA256:" + match[1], "", nil
	}
	return "", "", errors.New("is neither a public key nor a SHA256: fingerprint: " +
		"give a line that ssh-keyscan prints for the host")
}

func newTrust(config Config) (t *trust, err error) {
	t = &trust{acceptUnknown: config.AcceptUnknown}
	if config.HostKey != "" {
		t.fingerprint, t.keyType, err = parseHostKey(config.HostKey)
		if err != nil {
			return nil, fmt.Errorf("ssh_host_key %w", err)
		}
		return t, nil
	}
	files := slices.DeleteFunc(slices.Clone(config.KnownHosts), func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
	t.known, err = knownhosts.New(files...)
	if err != nil {
		return nil, fmt.Errorf("%w: mend that line, or set ssh_host_key", err)
	}
	return t, nil
}

func (t *trust) check(host string, remote net.Addr, key ssh.PublicKey) error {
	offered := key.Type() + " " + ssh.FingerprintSHA256(key)
	if t.fingerprint != "" {
		if ssh.FingerprintSHA256(key) == t.fingerprint {
			return nil
		}
		return core.Mark(fmt.Errorf("the host key is %s, and ssh_host_key is %s. If the host was installed anew, "+
			"correct ssh_host_key", offered, t.fingerprint), errOtherKey)
	}
	err := t.known(host, remote, key)
	mismatch, ok := errors.AsType[*knownhosts.KeyError](err)
	switch {
	case !ok:
		return err
	case len(mismatch.Want) > 0:
		want := mismatch.Want[0]
		return core.Mark(fmt.Errorf("the host key has changed: it is %s, not that in line %d of %s. "+
			"If the host was installed anew, correct that line",
			offered, want.Line, want.Filename), errOtherKey)
	case t.acceptUnknown:
		return nil
	}
	return fmt.Errorf("the host key %s is unknown. Compare it with the one on the host's console, "+
		"then set ssh_host_key to it or add the host to known_hosts", offered)
}

// algorithms lists the host key algorithms, those of the pinned key first.
func (t *trust) algorithms() []string {
	var first, rest []string
	for _, algorithm := range []string{
		ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoED25519,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	} {
		if keyTypeOf(algorithm) == t.keyType {
			first = append(first, algorithm)
		} else {
			rest = append(rest, algorithm)
		}
	}
	return append(first, rest...)
}

func without(algorithms []string, key ssh.PublicKey) []string {
	return slices.DeleteFunc(slices.Clone(algorithms), func(algorithm string) bool {
		return keyTypeOf(algorithm) == key.Type()
	})
}

func keyTypeOf(algorithm string) string {
	if strings.HasPrefix(algorithm, "rsa-") {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}
