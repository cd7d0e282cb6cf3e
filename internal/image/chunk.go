package image

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"plumb.vmware/internal/step"
)

// chunkName follows the OVF specification, which numbers a file's chunks with nine digits.
func chunkName(name string, number int) string { return fmt.Sprintf("%s.%09d", name, number) }

var chunkNumber = regexp.MustCompile(`\.\d{9}$`)

// isLaterChunk reports whether a name is that of a chunk of a file that the import needs.
func (d *delivery) isLaterChunk(name string) bool {
	file, needed := d.fileNamed(chunkNumber.ReplaceAllString(name, ""))
	return needed && file.Chunked
}

// joined reads a file from its chunks, or from its one part, and fails at the end unless it had the size that
// the descriptor says. A manifest has a checksum for each chunk.
type joined struct {
	file   step.PackedFile
	follow func(name string) (*part, error)
	hash   func(*part) (io.Reader, hashes)
	seen   map[string]digests

	stem    string // of the chunks' names, or empty for a file that is stored whole
	name    string
	content io.Reader // nil at the end
	sums    hashes
	count   int64
}

// start returns the size of the whole, or -1.
func (j *joined) start(first *part) (size int64, err error) {
	size = first.size
	if stem, split := strings.CutSuffix(first.name, chunkName("", 0)); split && j.file.Chunked {
		j.stem, size = stem, cmp.Or(j.file.Size, -1)
	}
	if size >= 0 {
		if err := j.file.CheckSize(size); err != nil {
			return 0, err
		}
	}
	j.open(first)
	return size, nil
}

func (j *joined) open(next *part) {
	j.name = next.name
	j.content, j.sums = j.hash(next)
}

func (j *joined) Read(buffer []byte) (n int, err error) {
	for n == 0 && err == nil && len(buffer) > 0 {
		if j.content == nil {
			return 0, cmp.Or(j.file.CheckSize(j.count), io.EOF)
		}
		n, err = j.content.Read(buffer)
		j.count += int64(n)
		if errors.Is(err, io.EOF) {
			err = j.advance()
		}
	}
	if j.file.Size > 0 && j.count > j.file.Size {
		return 0, j.file.CheckSize(j.count)
	}
	return n, err
}

func (j *joined) advance() error {
	j.seen[j.name], j.content = j.sums.digests(), nil
	if j.stem == "" || j.count == j.file.Size {
		return nil
	}
	next, err := j.follow(chunkName(j.stem, len(j.seen)))
	if next != nil {
		j.open(next)
	}
	return err
}

func outOfOrder(chunk string) error {
	return fmt.Errorf("the chunk %q is out of order in the archive. Unpack that, and give the .ovf file in it", chunk)
}
