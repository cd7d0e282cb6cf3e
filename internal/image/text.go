package image

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"unicode/utf16"
	"unicode/utf8"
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
	var units []uint16
	switch {
	case bytes.HasPrefix(raw, []byte("\xff\xfe")), bytes.HasPrefix(raw, []byte("\xfe\xff")):
		var order binary.ByteOrder = binary.LittleEndian
		if raw[0] == 0xfe {
			order = binary.BigEndian
		}
		for i := 2; i+1 < len(raw); i += 2 {
			units = append(units, order.Uint16(raw[i:]))
		}
		raw = []byte(string(utf16.Decode(units)))
	case !utf8.Valid(raw):
		for _, b := range raw {
			units = append(units, uint16(b))
		}
		raw = []byte(string(utf16.Decode(units)))
	}
	return declaredEncoding.ReplaceAllString(string(bytes.TrimPrefix(raw, []byte("\ufeff"))), "${1}UTF-8")
}
