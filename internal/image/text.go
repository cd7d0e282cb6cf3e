package image

import (
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const textLimit = 16 << 20

func readSmall(content io.Reader, what string) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(content, textLimit+1))
	if len(raw) > textLimit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", what, textLimit>>20)
	}
	return raw, err
}

var declaredEncoding = regexp.MustCompile(`^\s*(<\?xml[^>]*encoding\s*=\s*["'])[^"']*`)

// asUTF8 reads UTF-16 by its byte order mark, and what is no UTF-8 as Latin-1.
func asUTF8(raw []byte) string {
	unmarked := unicode.UTF8
	if !utf8.Valid(raw) {
		unmarked = charmap.ISO8859_1
	}
	// These decoders replace what they cannot read, and never fail.
	text, _, _ := transform.Bytes(transform.Chain(unicode.BOMOverride(unmarked.NewDecoder()), unicode.UTF8.NewDecoder()), raw)
	return declaredEncoding.ReplaceAllString(string(text), "${1}UTF-8")
}
