package secret

import (
	"regexp"
	"strings"
)

// These do without net/url: a password with a blank, a slash or a # in it is just what keeps a URL from parsing.
var (
	// A host and port is no account. One of 16 characters with no password is a token.
	urlAccount = regexp.MustCompile(`://(?:[^\s/:@]*:\d+(?:[/?#\s,;)"']|$)|([^\s/:\[]*:.*|[^\s/:]{16,})@)`)
	anyAccount = regexp.MustCompile(`://([^\s"]+)@|\w:((?:/?[^\s"@/])[^\s"@]*)@[\w\[]`)
	anyQuery   = regexp.MustCompile(`://[^\s"?]*\?([^\s"]*[^\s":,;.)])`)
)

func urlPasswords(text string) []span {
	if !strings.Contains(text, "://") {
		return nil
	}
	return groups(urlAccount, text)
}

// urlPartsInMessage also takes user:password@host with no scheme.
func urlPartsInMessage(text string) []span {
	return append(groups(anyAccount, text), groups(anyQuery, text)...)
}

// groups returns what the pattern's groups match, unless that is hidden already.
func groups(pattern *regexp.Regexp, text string) (found []span) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for i := 2; i < len(match); i += 2 {
			if match[i] >= 0 && !isHidden(text[match[i]:]) {
				found = append(found, span{match[i], match[i+1]})
			}
		}
	}
	return found
}
