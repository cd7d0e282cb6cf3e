package vmx

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line overrules it
	os.Exit(m.Run())
}

func golden(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return data
}

func parse(t require.TestingT, data []byte) *Document {
	doc, err := Parse(data)
	require.NoError(t, err)
	return doc
}

func TestReading(t *testing.T) {
	doc := parse(t, golden(t, "untidy.vmx"))
	require.Equal(t, golden(t, "untidy.vmx"), doc.Bytes())
	for key, want := range map[string]string{
		"memSize": "512", "DISPLAYNAME": `café "one" | 50%25`, "annotation": "a\nb # no comment", "twice": "2",
		"odd": "a|zz|4", "last": "",
	} {
		value, found := doc.Lookup(key)
		require.True(t, found, key)
		require.Equal(t, want, value)
	}
	require.True(t, doc.True("svga.present"))
	require.False(t, doc.True("numvcpus"))
}

func TestEditing(t *testing.T) {
	doc := parse(t, golden(t, "untidy.vmx"))
	for _, pair := range [][2]string{
		{"memSize", "2048"}, {"displayName", `café "one" | 50%25`}, {"svga.present", "FALSE"}, {"twice", "3"},
		{"open", "closed"},
		{"numvcpus", "4"}, {"guestinfo.note", "\"$(x)\" |\t\\ é\r\n\x7f"},
	} {
		require.NoError(t, doc.Set(pair[0], pair[1]))
	}
	doc.Delete("ANNOTATION")
	doc.DeleteFunc(func(key string) bool { return strings.Contains(key, "scsi0:1.") })
	require.Equal(t, string(golden(t, "untidy.edited.vmx")), string(doc.Bytes()))
}

func TestByteOrderMarkHidesNoKey(t *testing.T) {
	doc := parse(t, []byte(byteOrderMark+"a = \"1\"\n"))
	require.NoError(t, doc.Set("a", "2"))
	require.Equal(t, byteOrderMark+"a = \"2\"\n", string(doc.Bytes()))
}

func TestKeysThatWouldBreakALine(t *testing.T) {
	for _, key := range []string{"", "a b", "a=b", "#a", "a\nmemSize", `a"`, "é"} {
		doc := &Document{}
		require.Error(t, doc.Set(key, "x"), key)
		require.Empty(t, doc.Bytes())
	}
}

func TestCodePage(t *testing.T) {
	doc := parse(t, []byte(".encoding = \"windows-1252\"\n"))
	require.NoError(t, doc.Set("a", "é"))
	require.Equal(t, "UTF-8", doc.Get(".encoding"))

	doc = parse(t, []byte(".encoding = \"windows-1252\"\nb = \"\xe9\"\n"))
	require.NoError(t, doc.Set("a", "e"))
	require.ErrorContains(t, doc.Set("a", "é"), "windows-1252")
}

func TestSizeLimit(t *testing.T) {
	data := bytes.Repeat([]byte("#"), MaxSize+1)
	require.Len(t, parse(t, data[:MaxSize]).Bytes(), MaxSize)
	_, err := Parse(data)
	require.ErrorContains(t, err, "4 MiB")
}

// holds checks that a file comes back whole, and that setting one key is read back and changes no other.
func holds(t require.TestingT, data []byte, key, value string) {
	doc := parse(t, data)
	require.Equal(t, string(data), string(doc.Bytes()))
	if doc.Set(key, value) != nil {
		require.Equal(t, string(data), string(doc.Bytes()))
		return
	}
	before, after := parse(t, data), parse(t, doc.Bytes())
	require.Equal(t, value, after.Get(key))
	for _, other := range append(before.Keys(), after.Keys()...) {
		if !strings.EqualFold(other, key) && !strings.EqualFold(other, ".encoding") {
			require.Equal(t, before.Get(other), after.Get(other), other)
		}
	}
}

func TestAnyEditIsLossless(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "A", "b.c", " ", "\t", "=", " = ", `"`, "|", "22", "#", "\n", "\r\n",
		"\r", "é", "\xff", "\x00", "\na = \"x\"\n"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 40), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		holds(t, []byte(text.Draw(t, "file")), rapid.SampledFrom([]string{"a", "B.C", "new"}).Draw(t, "key"),
			text.Draw(t, "value"))
	})
}

func FuzzDocument(f *testing.F) {
	f.Add(golden(f, "untidy.vmx"), "memsize", "\"|\n")
	f.Add([]byte("a=b#c"), "A", "")
	f.Fuzz(func(t *testing.T, data []byte, key, value string) { holds(t, data, key, value) })
}
