package hosted

import (
	"encoding/binary"
	"io"
	"math"
)

// Sparse is a monolithicSparse disk: a directory of tables, which point at plain grains. Unlike a stream it can be
// read only at random, so vmkfstools converts it and an import's lease does not.
type Sparse struct {
	header header
	file   io.ReaderAt
}

// OpenSparse reads a disk's header.
func OpenSparse(file io.ReaderAt) (*Sparse, error) {
	d := &Sparse{file: file}
	h := &d.header
	if err := d.read(0, h); err != nil || string(h.Magic[:]) != "KDMV" || h.Flags&packedWithMarkers != 0 {
		return nil, ErrNotADisk
	}
	const tableSize = 512
	if h.Capacity == 0 || h.Capacity > maxCapacity || h.Grain < 8 || h.Grain > maxGrain || h.TableSize != tableSize ||
		h.DirectoryOffset > math.MaxUint32 {
		return nil, errCorrupt
	}
	return d, nil
}

// Size is the disk's capacity in bytes.
func (d *Sparse) Size() int64 { return int64(d.header.Capacity) * sector }

// Expand writes each grain where it belongs.
func (d *Sparse) Expand(flat io.WriterAt) error {
	const zeroed = 1 // an entry for a grain of zeros, which takes no room
	grain, table := make([]byte, d.header.Grain*sector), make([]uint32, d.header.TableSize)
	span := int64(len(grain) * len(table))
	directory := make([]uint32, (d.Size()-1)/span+1)
	if err := d.read(uint32(d.header.DirectoryOffset), directory); err != nil {
		return err
	}
	for i, tableAt := range directory {
		if tableAt == 0 {
			continue
		}
		if err := d.read(tableAt, table); err != nil {
			return err
		}
		for j, grainAt := range table {
			offset := int64(i)*span + int64(j*len(grain))
			if grainAt <= zeroed || offset >= d.Size() {
				continue
			}
			if err := d.read(grainAt, grain); err != nil {
				return err
			}
			if _, err := flat.WriteAt(grain[:min(int64(len(grain)), d.Size()-offset)], offset); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Sparse) read(atSector uint32, into any) error {
	section := io.NewSectionReader(d.file, int64(atSector)*sector, int64(binary.Size(into)))
	return because(errCutOff, binary.Read(section, binary.LittleEndian, into))
}
