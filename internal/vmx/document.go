// Package vmx is a lossless .vmx document. What is not edited comes back byte for byte: order,
// comments, unknown keys, escapes, the case of keys and line ends.
package vmx

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// MaxSize is the largest document, in bytes.
const MaxSize = 4 << 20

// ErrTooLarge is the error for a document past MaxSize.
var ErrTooLarge = fmt.Errorf("a .vmx file may have at most %d MiB", MaxSize>>20)

const byteOrderMark = "\xef\xbb\xbf"

// Document is a .vmx file. Its keys ignore case. The zero value is an empty file.
type Document struct {
	mark  string
	lines []line
}

// Parse reads a document. A line that is no entry is kept as it is, so only the size can be wrong.
func Parse(data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	d := &Document{}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	if marked {
		d.mark = byteOrderMark
	}
	for raw := range strings.Lines(text) {
		d.lines = append(d.lines, parseLine(raw))
	}
	return d, nil
}

// Bytes returns the file.
func (d *Document) Bytes() []byte {
	data := []byte(d.mark)
	for _, l := range d.lines {
		data = append(data, l.head+l.value+l.tail...)
	}
	return data
}

// Keys lists the keys as they are spelled, in their order.
func (d *Document) Keys() []string {
	var keys []string
	for _, l := range d.lines {
		if l.key != "" {
			keys = append(keys, l.key)
		}
	}
	return keys
}

// Lookup returns a key's value. Of a key that is there twice, the last counts.
func (d *Document) Lookup(key string) (value string, found bool) {
	for _, l := range slices.Backward(d.lines) {
		if l.has(key) {
			return decode(l.value), true
		}
	}
	return "", false
}

// Get returns a key's value, or "".
func (d *Document) Get(key string) string {
	value, _ := d.Lookup(key)
	return value
}

// True reports whether a key is switched on.
func (d *Document) True(key string) bool {
	return slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(d.Get(key)))
}

// Set gives a key a value, in its place or else at the end, and leaves it there only once.
func (d *Document) Set(key, value string) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	if err := d.makeRoomFor(value); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	found := false
	for i := len(d.lines) - 1; i >= 0; i-- {
		switch l := &d.lines[i]; {
		case !l.has(key):
		case found:
			d.lines = slices.Delete(d.lines, i, i+1)
		default:
			found = true
			if decode(l.value) != value {
				l.value = encode(value)
			}
		}
	}
	if !found {
		d.add(key, value)
	}
	return nil
}

func (d *Document) add(key, value string) {
	end := "\n"
	if len(d.lines) > 0 {
		if strings.HasSuffix(d.lines[0].tail, "\r\n") {
			end = "\r\n"
		}
		if last := &d.lines[len(d.lines)-1]; !strings.HasSuffix(last.tail, "\n") {
			last.tail += end
		}
	}
	d.lines = append(d.lines, line{key: key, head: key + " = ", value: encode(value), tail: end})
}

// makeRoomFor turns a file in a code page into UTF-8 if a value needs that, and no other text is harmed.
func (d *Document) makeRoomFor(value string) error {
	if isASCII(value) {
		return nil
	}
	encoding := d.Get(".encoding")
	if encoding == "" || strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "UTF8") {
		return nil
	}
	if slices.ContainsFunc(d.lines, func(l line) bool { return !isASCII(decode(l.value)) }) {
		return fmt.Errorf("the value is not ASCII, and the .vmx is in %s: convert the file to UTF-8", encoding)
	}
	return d.Set(".encoding", "UTF-8")
}

// Delete removes a key.
func (d *Document) Delete(key string) {
	d.lines = slices.DeleteFunc(d.lines, func(l line) bool { return l.has(key) })
}

// DeleteFunc removes the keys that match accepts. It is given them in lower case.
func (d *Document) DeleteFunc(match func(key string) bool) {
	d.lines = slices.DeleteFunc(d.lines, func(l line) bool { return l.key != "" && match(strings.ToLower(l.key)) })
}

// CheckKey refuses a key that a line cannot hold. Keys have no escapes.
func CheckKey(key string) error {
	forbidden := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`=#"`, r) }
	if key == "" || strings.ContainsFunc(key, forbidden) {
		return fmt.Errorf(`%q cannot be a key of a .vmx file: use ASCII with no blank, =, # or "`, key)
	}
	return nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
