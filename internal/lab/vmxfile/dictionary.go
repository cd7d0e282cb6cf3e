// Package vmxfile reads and writes a .vmx file as a host does, and maps its keys to a VM's
// configuration and back. It does no I/O.
package vmxfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type entry struct{ key, value string }

// Dictionary holds a file's keys in order. Keys ignore case. Like a host, it forgets comments.
type Dictionary struct{ entries []entry }

var (
	assignment = regexp.MustCompile(`^([^\s=#"]+)\s*=\s*"([^"]*)"\s*(#.*)?$`)
	escaped    = regexp.MustCompile(`\|[0-9A-Fa-f]{2}`)
	unsafe     = regexp.MustCompile(`["|\x00-\x08\x0a-\x1f\x7f]`)
)

// Parse is as strict as the strictest host: an unquoted value or a repeated key is an error.
func Parse(text string) (*Dictionary, error) {
	d := &Dictionary{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		match := assignment.FindStringSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf("line %d: syntax error", i+1)
		}
		if d.index(match[1]) >= 0 {
			return nil, fmt.Errorf("line %d: variable %q is already defined", i+1, match[1])
		}
		d.entries = append(d.entries, entry{match[1], unescape(match[2])})
	}
	if encoding := strings.ToLower(d.Get(".encoding")); encoding == "windows-1252" || encoding == "iso-8859-1" {
		for i, e := range d.entries {
			d.entries[i].value = fromLatin1(e.value)
		}
		d.Set(".encoding", "UTF-8")
	}
	return d, nil
}

func unescape(value string) string {
	return escaped.ReplaceAllStringFunc(value, func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 16, 8)
		return string([]byte{byte(b)})
	})
}

func fromLatin1(value string) string {
	runes := make([]rune, len(value))
	for i := range len(value) {
		runes[i] = rune(value[i])
	}
	return string(runes)
}

// String gives the file's text.
func (d *Dictionary) String() string {
	var text strings.Builder
	for _, e := range d.entries {
		value := unsafe.ReplaceAllStringFunc(e.value, func(b string) string { return fmt.Sprintf("|%02X", b[0]) })
		text.WriteString(e.key + ` = "` + value + "\"\n")
	}
	return text.String()
}

func (d *Dictionary) index(key string) int {
	return slices.IndexFunc(d.entries, func(e entry) bool {
		return len(e.key) == len(key) && strings.EqualFold(e.key, key)
	})
}

// Lookup returns a key's value, and whether the file has the key.
func (d *Dictionary) Lookup(key string) (string, bool) {
	if i := d.index(key); i >= 0 {
		return d.entries[i].value, true
	}
	return "", false
}

// Get returns a key's value, or "".
func (d *Dictionary) Get(key string) string {
	value, _ := d.Lookup(key)
	return value
}

// Is reports whether a key has this value, in any case.
func (d *Dictionary) Is(key, value string) bool { return strings.EqualFold(d.Get(key), value) }

// Set replaces a key's value where it stands, or adds the key at the end.
func (d *Dictionary) Set(key, value string) {
	if i := d.index(key); i >= 0 {
		d.entries[i].value = value
	} else {
		d.entries = append(d.entries, entry{key, value})
	}
}

// Delete removes a key.
func (d *Dictionary) Delete(key string) {
	if i := d.index(key); i >= 0 {
		d.entries = slices.Delete(d.entries, i, i+1)
	}
}

// patch makes the changes that lead from before to after, and leaves every other key as it is.
func (d *Dictionary) patch(before, after *Dictionary) {
	for _, e := range before.entries {
		if after.index(e.key) < 0 {
			d.Delete(e.key)
		}
	}
	for _, e := range after.entries {
		if old, ok := before.Lookup(e.key); !ok || old != e.value {
			d.Set(e.key, e.value)
		}
	}
}
