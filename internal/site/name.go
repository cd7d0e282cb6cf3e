package site

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	escaper   = strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c")
	unescaper = strings.NewReplacer("%25", "%", "%2f", "/", "%2F", "/", "%5c", `\`, "%5C", `\`)
)

// Escape turns a name into the form that the inventory stores.
func Escape(name string) string { return escaper.Replace(name) }

// Unescape turns a name from the inventory back into text.
func Unescape(name string) string { return unescaper.Replace(name) }

// CheckName refuses a name that the inventory would not take.
func CheckName(name string) error {
	switch length := utf8.RuneCountInString(Escape(name)); {
	case strings.TrimSpace(name) == "":
		return errors.New("is empty: give a name")
	case length >= 80:
		return fmt.Errorf(`has %d characters, counting three for each %%, / and \, and the limit is 79: shorten it`,
			length)
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return errors.New("holds a control character: take it out")
	}
	return nil
}

// SplitPrincipal takes DOMAIN\login and login@domain apart. A local account has no domain.
func SplitPrincipal(text string) (domain, login string) {
	if domain, login, ok := strings.Cut(text, `\`); ok {
		return domain, login
	}
	if at := strings.LastIndex(text, "@"); at >= 0 {
		return text[at+1:], text[:at]
	}
	return "", text
}
