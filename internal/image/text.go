package image

import (
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding"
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

// asUTF8 reads UTF-8, or UTF-16 by its byte order mark, and makes an XML declaration say what it now is.
func asUTF8(raw []byte, what string) (string, error) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), raw)
	if err != nil {
		return "", fmt.Errorf("%s is not UTF-8 or UTF-16 text: give an .ova or an .ovf whose text is saved as UTF-8",
			what)
	}
	return declaredEncoding.ReplaceAllString(string(text), "${1}UTF-8"), nil
}
