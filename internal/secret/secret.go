// Package secret finds secrets by their look, in text that no option declares secret: private keys, the account
// or token in a URL, and credentials written as name=value. It imports nothing of the project, so all may use it.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// Whole stands for a value that is hidden altogether.
	Whole = "(hidden)"
	// Part stands for a secret inside a text. It is odd enough to be refused in an argument.
	Part = "(hidden secret)"
)

// span is where a secret stands in a text.
type span struct{ start, end int }

// Hide returns free text, such as a VM's notes, with Part in place of each secret.
func Hide(text string) string {
	text, _ = cutDigest(text)
	return replace(text, inFreeText(text))
}

// In reports whether free text holds a secret, or stands for one that does.
func In(text string) bool { return Hide(text) != text }

// Find returns the secrets in free text.
func Find(text string) []string {
	var found []string
	for _, s := range inFreeText(text) {
		found = append(found, text[s.start:s.end])
	}
	return found
}

// HideInMessage is Hide for an error. It spares "password: is required" and the words after a credential,
// and takes every account and query out of a URL.
func HideInMessage(text string) string {
	return replace(text, slices.Concat(keys(text), urlPartsInMessage(text), credentialsInMessage(text)))
}

// HideInName hides only what no name or path ever holds: a private key, or the password of a URL.
func HideInName(text string) string {
	return replace(text, slices.Concat(keys(text), urlPasswords(text)))
}

func inFreeText(text string) []span {
	return slices.Concat(keys(text), urlPasswords(text), credentials(text), encodedSecrets(text))
}

// replace takes spans that overlap as one.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			out.WriteString(text[done:s.start] + Part)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}
