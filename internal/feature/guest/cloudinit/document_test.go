package cloudinit

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func FuzzMappingKeepsItsText(f *testing.F) {
	for _, text := range []string{"0644", "yes", "1:30", " indented\n\tline\n", "é\u0085", "null", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return // arguments are JSON
		}
		given := map[string]any{"files": []any{map[string]any{"content": text}}}
		var read map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(decode(encode((&Document{mapping: given}).cloudConfig()))), &read))
		require.Equal(t, given, read)
	})
}

func FuzzMetadataTakesAnID(f *testing.F) {
	for _, text := range []string{"", "---", `{"instance-id": "a"}`, "a: &x [1]\nb: *x\n", "a: [b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := parseMapping(text)
		m.set(idKey, "iid-1")
		if again, err := parseMapping(render(m.Node)); err == nil {
			require.NotNil(t, again.get(idKey))
		}
	})
}
