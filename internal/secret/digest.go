package secret

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"
)

// digestMark cannot be in a value from a server, since XML has no NUL.
const digestMark = "\x00digest:"

var (
	processSalt = sync.OnceValue(rand.Text)
	digests     sync.Map // by salt and value: a planner runs many times, and a fleet shares values
)

// StandIn returns what a dry run may store for a secret value: the text that results show for it, and a
// salted, slow digest by which Same knows the value again. Hide takes the digest off.
func StandIn(shown, value string) string {
	if _, salted := cutDigest(value); salted != "" {
		return value
	}
	return shown + digestMark + processSalt() + ":" + digest(processSalt(), value)
}

// Stored returns free text as a dry run may store it: as it is, or as a StandIn if it holds a secret.
func Stored(text string) string {
	if shown := Hide(text); shown != text {
		return StandIn(shown, text)
	}
	return text
}

// Same reports whether have is want, or is a StandIn for it.
func Same(have, want string) bool {
	_, salted := cutDigest(have)
	salt, sum, isStandIn := strings.Cut(salted, ":")
	return have == want || isStandIn && sum == digest(salt, want)
}

func cutDigest(text string) (shown, salted string) {
	shown, salted, _ = strings.Cut(text, digestMark)
	return shown, salted
}

// digest has few rounds for a password hash, as it lies in a private folder and only while the run lasts.
func digest(salt, value string) string {
	compute, _ := digests.LoadOrStore([2]string{salt, value}, sync.OnceValue(func() string {
		key, _ := pbkdf2.Key(sha256.New, value, []byte(salt), 10_000, 16) // fails only for a bad length
		return hex.EncodeToString(key)
	}))
	return compute.(func() string)()
}
