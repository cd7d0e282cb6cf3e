package site

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
)

// Thumbprint is the SHA-256 or SHA-1 digest of a certificate.
type Thumbprint []byte

// UnmarshalText takes any letter case, with or without colons.
func (t *Thumbprint) UnmarshalText(text []byte) error {
	digest, err := hex.DecodeString(strings.ReplaceAll(strings.Join(strings.Fields(string(text)), ""), ":", ""))
	if err != nil || len(digest) != 0 && len(digest) != sha256.Size && len(digest) != sha1.Size {
		return errors.New("must be the certificate's SHA-256 or SHA-1 digest: 64 or 40 hexadecimal digits, " +
			"with or without colons")
	}
	*t = digest
	return nil
}

// Matches reports whether it is the digest of a certificate, given as DER.
func (t Thumbprint) Matches(der []byte) bool {
	long, short := sha256.Sum256(der), sha1.Sum(der)
	return bytes.Equal(t, long[:]) || bytes.Equal(t, short[:])
}
