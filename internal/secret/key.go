package secret

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// A shorter run of base64 is no line of a key.
const minLine = 40

var (
	// The dots take line ends and blanks however they are folded or escaped. A key that is cut off ends with the text.
	armouredKey = regexp.MustCompile(`(?s)--+ ?BEGIN.{0,24}?PRIVATE.{1,3}KEY` +
		`.*?(?:--+ ?END.{0,24}?PRIVATE.{1,3}KEY(?: BLOCK)? ?-*|$)` +
		`|PuTTY-User-Key-File-.*?(?:Private-MAC: *[0-9a-f]+|$)`)
	base64Line = regexp.MustCompile(`(?:\\[nr])?([A-Za-z0-9+/%]{40,}=*)`)
	laterLines = regexp.MustCompile(`^(?:(?:\s|\\+[nr])+[A-Za-z0-9+/]{40,}=*)*(?:(?:\s|\\+[nr])+[A-Za-z0-9+/]+=*)?`)
)

// HasKey reports whether text holds a private key: PEM, OpenSSH or PuTTY, or the bare base64 of one.
func HasKey(text string) bool { return len(keys(text)) > 0 }

func keys(text string) []span {
	return append(armouredKeys(text), inBase64(text, isKey)...)
}

func armouredKeys(text string) (found []span) {
	if !strings.Contains(text, "PRIVATE") && !strings.Contains(text, "PuTTY-") {
		return nil
	}
	for _, match := range armouredKey.FindAllStringIndex(text, -1) {
		found = append(found, span{match[0], match[1]})
	}
	return found
}

// encodedSecrets finds base64 of a text that holds a credential, such as a script for the guest.
func encodedSecrets(text string) []span {
	return inBase64(text, func(content string) bool {
		return len(credentials(content)) > 0 || len(urlPasswords(content)) > 0
	})
}

// inBase64 returns each line of base64 whose content is secret, together with the lines that continue it.
func inBase64(text string, isSecret func(content string) bool) (found []span) {
	if !hasLongWord(text) {
		return nil
	}
	for at := 0; ; {
		match := base64Line.FindStringSubmatchIndex(text[at:])
		if match == nil {
			return found
		}
		line := span{at + match[2], at + match[3]}
		// What was decoded up to an error is enough to go by.
		content, _ := base64.StdEncoding.DecodeString(text[line.start:line.end])
		if isSecret(string(content)) {
			if line.end-line.start <= 76 && text[line.end-1] != '=' { // the widest that is ever wrapped
				line.end += len(laterLines.FindString(text[line.end:]))
			}
			found = append(found, line)
		}
		at = line.end
	}
}

// hasLongWord spares the many ids and paths of a large result a slow search.
func hasLongWord(text string) bool {
	for len(text) >= minLine {
		end := strings.LastIndexAny(text[:minLine], " -._:")
		if end < 0 {
			return true
		}
		text = text[end+1:]
	}
	return false
}

func isKey(content string) bool {
	return strings.HasPrefix(content, "openssh-key-v1\x00") || isDERKey(content) || len(armouredKeys(content)) > 0
}

// isDERKey goes by what a key's SEQUENCE starts with: a version (PKCS #1, #8 and #12, SEC 1), or else an
// encryption scheme of PKCS #5. Certificates and public keys start otherwise.
func isDERKey(content string) bool {
	body := insideSequence(content)
	const version, pkcs5 = "\x02\x01", "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x05"
	return len(body) > 2 && strings.HasPrefix(body, version) && body[2] <= 3 ||
		strings.HasPrefix(insideSequence(body), pkcs5)
}

func insideSequence(der string) string {
	if len(der) < 4 || der[0] != 0x30 || der[1] > 0x82 {
		return ""
	}
	lengthBytes := max(int(der[1])-0x80, 0)
	return der[2+lengthBytes:]
}
