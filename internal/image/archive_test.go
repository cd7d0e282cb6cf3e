package image

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/step"
	"plumb.vmware/tests/pack"
)

func FuzzManifest(f *testing.F) {
	f.Add(pack.Manifest(pack.File{Name: "a (1).ovf"}, pack.File{Name: "b%20c.vmdk"}).Content)
	f.Add("\xff\xfeS\x00H\x00A\x001\x00")
	f.Fuzz(func(t *testing.T, raw string) {
		text, _ := asUTF8([]byte(raw), "the manifest")
		require.True(t, utf8.ValidString(text))
		m, _ := parseManifest(text, "image.ovf")
		for _, sum := range m {
			require.Len(t, hashesFor(sum), 1)
		}
	})
}

// Whatever the archive, a stream that succeeds has sent the file that the descriptor needs, once.
func FuzzStream(f *testing.F) {
	described, medium := pack.File{Name: "a.ovf", Content: "<Envelope/>"}, pack.File{Name: "a.iso", Content: "medium"}
	f.Add(pack.Archive(described, pack.Manifest(described, medium), medium), false)
	f.Add(pack.Archive(medium, described, medium), true)
	f.Fuzz(func(t *testing.T, archive string, gzip bool) {
		file := filepath.Join(t.TempDir(), "image.ova")
		require.NoError(t, os.WriteFile(file, []byte(archive), 0o600))
		descriptor, err := Client{}.Descriptor(t.Context(), step.Location(file), "")
		if err != nil {
			return
		}
		sent := 0
		pkg := step.Package{
			Location: step.Location(file), Descriptor: descriptor,
			Files: []step.PackedFile{{Href: medium.Name, Gzip: gzip}},
		}
		err = Client{}.Stream(t.Context(), pkg, func(content Content) error {
			sent++
			_, err := io.Copy(io.Discard, content)
			return err
		})
		require.True(t, err != nil || sent == 1)
	})
}

func TestDescriptorsInOtherEncodings(t *testing.T) {
	const want = `<?xml version="1.0" encoding="UTF-8"?><a>é</a>`
	wide := "\xff\xfe"
	for _, r := range `<?xml version="1.0" encoding="UTF-16"?><a>é</a>` {
		wide += string([]byte{byte(r), 0})
	}
	for _, raw := range []string{"\ufeff" + want, wide} {
		text, err := asUTF8([]byte(raw), "the descriptor")
		require.NoError(t, err)
		require.Equal(t, want, text)
	}
}

func TestDescriptorInALegacyEncodingIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "old.ovf")
	require.NoError(t, os.WriteFile(file, []byte("<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><a>\xe9</a>"), 0o600))
	_, err := Client{}.Descriptor(t.Context(), step.Location(file), "")
	require.ErrorContains(t, err, "old.ovf: the descriptor is not UTF-8 or UTF-16 text")
}

// Taken for empty, it would be no manifest, and no checksum would be verified.
func TestManifestInALegacyEncodingIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "old.ova")
	described := pack.File{Name: "caf\xe9.ovf", Content: "<Envelope/>"}
	require.NoError(t, os.WriteFile(file, []byte(pack.Archive(described, pack.Manifest(described))), 0o600))
	descriptor, err := Client{}.Descriptor(t.Context(), step.Location(file), "")
	require.NoError(t, err)
	err = Client{}.Stream(t.Context(), step.Package{Location: step.Location(file), Descriptor: descriptor}, nil)
	require.ErrorContains(t, err, "the manifest is not UTF-8 or UTF-16 text")
}
