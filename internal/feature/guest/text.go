package guest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// encodedOptions never reach the server as text: they are sent in base64, or name a local file.
var encodedOptions = []string{"cloud_init", "ignition", "ovf"}

// outsideXML is true for the characters that XML 1.0 does not have. A request would carry U+FFFD in their
// place, and a host could not report one that was written to a .vmx.
func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
}

// checkText refuses such a character in any text at or below an option. It never shows the text, which may be secret.
func checkText(option string, value reflect.Value, bad func(option, problem string)) {
	switch value.Kind() {
	case reflect.String:
		text := []rune(value.String())
		if i := slices.IndexFunc(text, outsideXML); i >= 0 {
			bad(option, fmt.Sprintf("holds a control character (%U, character %d), which the server cannot keep: "+
				"take it out", text[i], i+1))
		}
	case reflect.Pointer:
		checkText(option, value.Elem(), bad)
	case reflect.Slice:
		for i := range value.Len() {
			checkText(fmt.Sprintf("%s[%d]", option, i), value.Index(i), bad)
		}
	case reflect.Map:
		for key, entry := range value.Seq2() {
			checkText(option, key, bad)
			checkText(option, entry, bad)
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			path := strings.Trim(option+"."+field.Tag.Get("arg"), ".")
			if !slices.Contains(encodedOptions, path) {
				checkText(path, member, bad)
			}
		}
	default:
	}
}
