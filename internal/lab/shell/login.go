package shell

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/crypto/ssh"
)

// lockAfter is the host's Security.AccountLockFailures.
const lockAfter = 5

var errDenied = errors.New("permission denied")

type account struct {
	keys     []ssh.PublicKey
	keysOnly bool
	failures int // in a row
}

// Authorize installs a user key. An ed25519 key is installed and still refused, as in FIPS mode.
func (s *Server) Authorize(key ssh.PublicKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.account.keys = append(s.account.keys, key)
}

// SetKeysOnly stops offering keyboard-interactive login, as on a hardened host.
func (s *Server) SetKeysOnly(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.account.keysOnly = on
}

// LockedOut reports whether wrong passwords have locked the account.
func (s *Server) LockedOut() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.account.failures >= lockAfter
}

func (s *Server) sshConfig() *ssh.ServerConfig {
	config := &ssh.ServerConfig{
		Config: ssh.Config{
			KeyExchanges: []string{
				ssh.KeyExchangeECDHP256, ssh.KeyExchangeECDHP384, ssh.KeyExchangeECDHP521,
				ssh.KeyExchangeDHGEXSHA256, ssh.KeyExchangeDH14SHA256, ssh.KeyExchangeDH16SHA512,
			},
			Ciphers: []string{
				ssh.CipherAES256GCM, ssh.CipherAES128GCM, ssh.CipherAES256CTR, ssh.CipherAES192CTR, ssh.CipherAES128CTR,
			},
			MACs: []string{ssh.HMACSHA256, ssh.HMACSHA512},
		},
		PublicKeyAuthAlgorithms: []string{
			ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512,
		},
		PublicKeyCallback: s.checkKey,
		ServerVersion:     "SSH-2.0-OpenSSH_9.8",
	}
	for _, key := range s.hostKeys {
		config.AddHostKey(key)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.account.keysOnly {
		config.KeyboardInteractiveCallback = s.askPassword
	}
	return config
}

func (s *Server) checkKey(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	installed := slices.ContainsFunc(s.account.keys, func(k ssh.PublicKey) bool {
		return bytes.Equal(k.Marshal(), key.Marshal())
	})
	if conn.User() != s.config.User || !installed {
		return nil, errDenied
	}
	return &ssh.Permissions{}, nil
}

func (s *Server) askPassword(conn ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
	answers, err := ask("", "", []string{"Password: "}, []bool{false})
	if err != nil {
		return nil, err
	}
	if !s.CheckPassword(conn.User(), answers[0]) {
		return nil, errDenied
	}
	// PAM ends with a round that asks nothing.
	if _, err := ask("", "", nil, nil); err != nil {
		return nil, err
	}
	return &ssh.Permissions{}, nil
}

// CheckPassword counts a wrong password towards the lockout, which the API shares.
func (s *Server) CheckPassword(user, password string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if user == s.config.User && password == s.config.Password && s.account.failures < lockAfter {
		s.account.failures = 0
		return true
	}
	s.stats.FailedLogins++
	if user == s.config.User {
		s.account.failures++
	}
	return false
}
