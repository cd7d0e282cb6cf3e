package vim

import (
	"crypto/rand"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

var needsEscape = regexp.MustCompile(`(?i)%25|%2f|%5c|[%/\\]`)

// EscapeName gives a name as the inventory stores it. A % that starts an escape is taken as one.
func EscapeName(name string) string {
	return needsEscape.ReplaceAllStringFunc(name, func(s string) string {
		if len(s) > 1 {
			return strings.ToLower(s)
		}
		return fmt.Sprintf("%%%02x", s[0])
	})
}

var (
	unescaper = strings.NewReplacer("%25", "%", "%2f", "/", "%5c", `\`)
	escaper   = strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c")
)

// UnescapeName gives a stored name as the user wrote it.
func UnescapeName(name string) string { return unescaper.Replace(name) }

// NewUUID returns a random UUID.
func NewUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// EscapeLiteral escapes text in which a % is only ever a percent sign.
func EscapeLiteral(text string) string { return escaper.Replace(text) }

// TypeName is the name of v's type on the wire.
func TypeName(v any) string { return reflect.Indirect(reflect.ValueOf(v)).Type().Name() }

// UpperFirst puts the first letter in upper case.
func UpperFirst(s string) string {
	if s == "" {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// IsSlash splits an inventory path, with strings.FieldsFunc.
func IsSlash(r rune) bool { return r == '/' }

// LowerFirst puts the first letter in lower case.
func LowerFirst(s string) string { return strings.ToLower(s[:1]) + s[1:] }
