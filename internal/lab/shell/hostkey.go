package shell

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"io"
	"sync"

	"golang.org/x/crypto/ssh"
)

// An RSA key is slow to make, so the servers of one process share theirs, and it is made on first use.
var sharedRSA = sync.OnceValue(func() ssh.AlgorithmSigner {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // the system's random source does not fail
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		panic(err) // RSA is a supported kind of key
	}
	return signer.(ssh.AlgorithmSigner)
})

// rsaSigner and rsaPublicKey stand for sharedRSA. Offering the key asks only for its type.
type (
	rsaSigner    struct{}
	rsaPublicKey struct{}
)

func (rsaSigner) PublicKey() ssh.PublicKey { return rsaPublicKey{} }

func (rsaSigner) Algorithms() []string { return []string{ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512} }

func (s rsaSigner) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(random, data, ssh.KeyAlgoRSASHA256)
}

func (rsaSigner) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	return sharedRSA().SignWithAlgorithm(random, data, algorithm)
}

func (rsaPublicKey) Type() string { return ssh.KeyAlgoRSA }

func (rsaPublicKey) Marshal() []byte { return sharedRSA().PublicKey().Marshal() }

func (rsaPublicKey) Verify(data []byte, signature *ssh.Signature) error {
	return sharedRSA().PublicKey().Verify(data, signature)
}

func hostKeys() ([]ssh.Signer, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	curve, err := ssh.NewSignerFromKey(key)
	return []ssh.Signer{curve, rsaSigner{}}, err
}

// HostKeys returns the ECDSA key, then the RSA key.
func (s *Server) HostKeys() []ssh.PublicKey {
	return []ssh.PublicKey{s.hostKeys[0].PublicKey(), s.hostKeys[1].PublicKey()}
}
