package vmx

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// line is head, value and tail, as they stand in the file. One that is no entry has only a tail.
type line struct{ key, head, value, tail string }

func (l line) has(key string) bool { return l.key != "" && strings.EqualFold(l.key, key) }

func parseLine(raw string) line {
	const blanks = " \t"
	left, right, found := strings.Cut(raw, "=")
	key := strings.Trim(left, blanks)
	if !found || key == "" || strings.ContainsAny(key, blanks+"#") {
		return line{tail: raw}
	}
	rest := strings.TrimLeft(right, blanks)
	length := strings.IndexAny(rest+"\n", blanks+"#\r\n")
	if strings.HasPrefix(rest, `"`) {
		length = strings.Index(rest[1:], `"`) + 2
		if length < 2 {
			// The quote is never closed. Setting the key must still replace the line.
			length = len(strings.TrimRight(rest, "\r\n"))
		}
	}
	return line{key: key, head: raw[:len(raw)-len(rest)], value: rest[:length], tail: rest[length:]}
}

// LineSize is the bytes that a key with a value takes in a file. An empty value has no line.
func LineSize(key, value string) int {
	if value == "" {
		return 0
	}
	return len(key) + len(" = \n") + len(encode(value))
}

// encode quotes a value as the host does: "|" and two hex digits stand for a byte.
func encode(value string) string {
	text := []byte{'"'}
	for _, b := range []byte(value) {
		if b == '"' || b == '|' || b == 0x7f || b < ' ' && b != '\t' {
			text = fmt.Appendf(text, "|%02X", b)
		} else {
			text = append(text, b)
		}
	}
	return string(text) + `"`
}

func decode(text string) string {
	if inner, quoted := strings.CutPrefix(text, `"`); quoted {
		text = strings.TrimSuffix(inner, `"`)
	}
	value := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '|' && i+2 < len(text) {
			if b, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				value, i = append(value, b...), i+2
				continue
			}
		}
		value = append(value, text[i])
	}
	return string(value)
}
