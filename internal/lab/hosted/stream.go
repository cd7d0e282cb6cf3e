// Package hosted reads the streamOptimized disks of OVF packages.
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
	sector         = 512
	hasMarkers     = 1 << 17
	tablesInFooter = math.MaxUint64
	maxGrain       = 1 << 11 // sectors
	maxCapacity    = 62 << 31
)

// The ways in which a file can fail to be a disk.
var (
	ErrNotADisk = errors.New("the file specified is not a virtual disk")
	ErrDamaged  = errors.New("the specified virtual disk needs repair")
)

// header is the first sector. Sizes and offsets are in sectors.
type header struct {
	Magic                      [4]byte
	Version, Flags             uint32
	Capacity, Grain            uint64
	_                          [28]byte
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
	d := &Disk{rest: bufio.NewReaderSize(r, 1<<20)}
	h := &d.header
	if binary.Read(d.rest, binary.LittleEndian, h) != nil || string(h.Magic[:]) != "KDMV" || h.Flags&hasMarkers == 0 {
		return nil, ErrNotADisk
	}
	if h.Capacity == 0 || h.Capacity > maxCapacity || h.Grain == 0 || h.Grain > maxGrain || h.DataStart == 0 || h.DataStart > math.MaxInt32 {
		return nil, ErrDamaged
	}
	return d, nil
}

// Size is the disk's capacity in bytes.
func (d *Disk) Size() int64 { return int64(d.header.Capacity) * sector }

// Expand writes each grain where it belongs.
func (d *Disk) Expand(flat io.WriterAt) error {
	if !d.skip(int64(d.header.DataStart-1) * sector) {
		return ErrDamaged
	}
	for {
		var marker struct {
			Sectors uint64 // a grain's place, or the length of a table
			Size    uint32 // 0 for a table
		}
		err := binary.Read(d.rest, binary.LittleEndian, &marker)
		if errors.Is(err, io.EOF) && d.header.DirectoryOffset != tablesInFooter {
			return nil // a disk with its tables in front may end without a marker
		}
		if err != nil || marker.Sectors >= maxCapacity {
			return ErrDamaged
		}
		if marker.Size > 0 {
			if err := d.expandGrain(flat, int64(marker.Sectors)*sector, int64(marker.Size)); err != nil {
				return err
			}
			continue
		}
		var kind uint32
		if binary.Read(d.rest, binary.LittleEndian, &kind) != nil || !d.skip(sector-16+int64(marker.Sectors)*sector) {
			return ErrDamaged
		}
		if kind == 0 {
			return nil
		}
	}
}

func (d *Disk) expandGrain(flat io.WriterAt, offset, size int64) error {
	const markerSize = 12
	packed := &io.LimitedReader{R: d.rest, N: size}
	inflater, err := zlib.NewReader(packed)
	if err != nil {
		return ErrDamaged
	}
	grain, err := io.ReadAll(io.LimitReader(inflater, int64(d.header.Grain)*sector+1))
	if err != nil || offset >= d.Size() || !d.skip(packed.N+(sector-(size+markerSize)%sector)%sector) {
		return ErrDamaged
	}
	_, err = flat.WriteAt(grain[:min(int64(len(grain)), d.Size()-offset)], offset)
	return err
}

func (d *Disk) skip(bytes int64) bool {
	_, err := d.rest.Discard(int(bytes))
	return err == nil
}
