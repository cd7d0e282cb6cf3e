package site

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParsePath(t *testing.T) {
	for text, want := range map[string]Path{
		"[Fast SSD 1] a b/c.vmdk":           {"Fast SSD 1", "a b/c.vmdk"},
		" [ds]a//b/ ":                       {"ds", "a/b"},
		"[ds]":                              {"ds", ""},
		"[ds] web[1]/x":                     {"ds", "web[1]/x"},
		"/vmfs/volumes/Fast SSD 1/a/./b":    {"Fast SSD 1", "a/b"},
		"[] /vmfs/volumes/5f00-22bb/a.vmdk": {"5f00-22bb", "a.vmdk"},
	} {
		got, err := ParsePath(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"", "a.vmdk", "[] a", "[ds", "[ds] ../a", "/vmfs/volumes/../etc",
		"/vmfs/volumes/ds/a/../../b", "/etc/passwd", "[ds]/ a", "[ds] a /"} {
		_, err := ParsePath(text)
		require.Error(t, err, text)
	}
}

func FuzzParsePath(f *testing.F) {
	f.Add("[ds] a/b.vmdk")
	f.Add("/vmfs/volumes/ds/a")
	f.Add("[ds]/ a")
	f.Add("[ds] a /")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePath(text)
		if err != nil {
			return
		}
		require.NotContains(t, strings.Split(p.Datastore+"/"+p.File, "/"), "..")
		again, err := ParsePath(p.String())
		require.NoError(t, err)
		require.Equal(t, p, again)
	})
}

func FuzzEscape(f *testing.F) {
	f.Add(`50% a%2fb/c\d`)
	f.Fuzz(func(t *testing.T, name string) {
		require.NotContains(t, Escape(name), "/")
		require.Equal(t, name, Unescape(Escape(name)))
	})
}
