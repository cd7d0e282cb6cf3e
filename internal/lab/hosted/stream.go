// Package hosted reads the streamOptimized and monolithicSparse disks of OVF packages.
package hosted

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

const (
	sector            = 512
	packedWithMarkers = 3 << 16
	tablesInFooter    = math.MaxUint64
	maxGrain          = 1 << 11 // sectors
	maxCapacity       = 62 << 31
)

// ErrNotADisk says that a file is no stream-optimized VMDK at all.
var ErrNotADisk = errors.New("the file specified is not a virtual disk")

var (
	errCutOff  = errors.New("the disk is cut off")
	errCorrupt = errors.New("the disk is corrupt")
)

// header is the first sector. Sizes and offsets are in sectors.
type header struct {
	Magic                      [4]byte
	Version, Flags             uint32
	Capacity, Grain            uint64
	_                          [16]byte
	TableSize                  uint32
	_                          [8]byte
	DirectoryOffset, DataStart uint64
	_                          [440]byte
}

// Disk is a stream whose header has been read.
type Disk struct {
	header header
	rest   *bufio.Reader
}

// Open reads a disk's header.
func Open(r io.Reader) (*Disk, error) {
	d := &Disk{rest: bufio.NewReaderSize(r, 256<<10)}
	h := &d.header
	if err := binary.Read(d.rest, binary.LittleEndian, h); err != nil {
		return nil, because(ErrNotADisk, err)
	}
	if string(h.Magic[:]) != "KDMV" || h.Flags&packedWithMarkers != packedWithMarkers {
		return nil, ErrNotADisk
	}
	if h.Capacity == 0 || h.Capacity > maxCapacity || h.DataStart > math.MaxInt32 {
		return nil, errCorrupt
	}
	return d, nil
}

// because blames the disk for an early end, and passes on any other error of the reader.
func because(earlyEnd, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return earlyEnd
	}
	return err
}

// Size is the disk's capacity in bytes.
func (d *Disk) Size() int64 { return int64(d.header.Capacity) * sector }

// Check reads to the disk's end without unpacking it.
func (d *Disk) Check() error { return d.walk(func(int64, io.Reader) error { return nil }) }

// Expand writes each grain where it belongs.
func (d *Disk) Expand(flat io.WriterAt) error {
	return d.walk(func(offset int64, packed io.Reader) error {
		inflater, err := zlib.NewReader(packed)
		if err != nil || d.header.Grain == 0 || d.header.Grain > maxGrain {
			return errCorrupt
		}
		grain, err := io.ReadAll(io.LimitReader(inflater, int64(d.header.Grain)*sector+1))
		if err != nil {
			return errCorrupt
		}
		_, err = flat.WriteAt(grain[:min(int64(len(grain)), d.Size()-offset)], offset)
		return err
	})
}

func (d *Disk) walk(visit func(offset int64, packed io.Reader) error) error {
	const markerSize, endOfStream, lastKind = 12, 0, 4
	le := binary.LittleEndian
	for skip := (max(int64(d.header.DataStart), 1) - 1) * sector; ; {
		if _, err := d.rest.Discard(int(skip)); err != nil {
			return because(errCutOff, err)
		}
		marker, err := d.rest.Peek(markerSize + 4)
		if len(marker) == 0 && errors.Is(err, io.EOF) && d.header.DirectoryOffset != tablesInFooter {
			return nil // qemu-img puts its tables first, and just stops
		} else if err != nil {
			return because(errCutOff, err)
		}
		// The first field is a grain's place, or the length of a table.
		sectors, size, kind := le.Uint64(marker), int64(le.Uint32(marker[8:])), le.Uint32(marker[markerSize:])
		switch {
		case size > 0 && sectors < d.header.Capacity:
			_, _ = d.rest.Discard(markerSize) // it was peeked
			packed := &io.LimitedReader{R: d.rest, N: size}
			if err := visit(int64(sectors)*sector, packed); err != nil {
				return err
			}
			skip = packed.N + (sector-(size+markerSize)%sector)%sector
		case size > 0 || kind > lastKind || sectors > maxCapacity:
			return errCorrupt
		case kind == endOfStream:
			return nil
		default:
			skip = int64(sectors+1) * sector
		}
	}
}
