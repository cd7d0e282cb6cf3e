package image

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"

	"plumb.vmware/internal/step"
)

// digests holds a file's checksums by their length.
type digests map[int]step.Checksum

type hashes []hash.Hash

func everyHash() hashes { return hashes{sha1.New(), sha256.New(), sha512.New()} }

// hashesFor is empty for an empty checksum.
func hashesFor(sum step.Checksum) hashes {
	return slices.DeleteFunc(everyHash(), func(h hash.Hash) bool { return hex.EncodedLen(h.Size()) != len(sum) })
}

// over hashes what is read, each algorithm in a goroutine of its own, so that none holds the upload up.
func (list hashes) over(ctx context.Context, source io.Reader) io.Reader {
	for _, h := range list {
		source = readAhead(ctx, io.TeeReader(source, h))
	}
	return source
}

func (list hashes) digests() digests {
	all := digests{}
	for _, h := range list {
		sum := hex.EncodeToString(h.Sum(nil))
		all[len(sum)] = step.Checksum(sum)
	}
	return all
}

func digestsOf(content []byte) digests {
	list := everyHash()
	for _, h := range list {
		h.Write(content)
	}
	return list.digests()
}

func checkWhole(want step.Checksum, have digests) error {
	if have[len(want)] == want {
		return nil
	}
	return fmt.Errorf("its checksum is %s, and ovf_checksum says %s. Download it again, or correct ovf_checksum",
		have[len(want)], want)
}

const (
	bufferSize   = 1 << 20
	buffersAhead = 4
)

type filled struct {
	data []byte
	err  error
}

// ahead is a reader whose source is read by a goroutine, until that meets an error or its context ends.
type ahead struct {
	ctx     context.Context
	full    chan filled
	free    chan []byte
	current filled
	offset  int
}

func readAhead(ctx context.Context, source io.Reader) io.Reader {
	a := &ahead{ctx: ctx, full: make(chan filled, buffersAhead), free: make(chan []byte, buffersAhead)}
	for range buffersAhead {
		a.free <- make([]byte, bufferSize)
	}
	go func() {
		for err := error(nil); err == nil; {
			select {
			case <-ctx.Done():
				return
			case buffer := <-a.free:
				var n int
				n, err = source.Read(buffer[:bufferSize])
				a.full <- filled{buffer[:n], err}
			}
		}
	}()
	return a
}

func (a *ahead) Read(buffer []byte) (int, error) {
	for a.offset == len(a.current.data) {
		if a.current.err != nil {
			return 0, a.current.err
		}
		if a.current.data != nil {
			a.free <- a.current.data
		}
		a.offset = 0
		select {
		case a.current = <-a.full:
		case <-a.ctx.Done():
			a.current = filled{err: context.Cause(a.ctx)}
		}
	}
	n := copy(buffer, a.current.data[a.offset:])
	a.offset += n
	return n, nil
}
