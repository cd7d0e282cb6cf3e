// Package pack makes OVF packages for tests, the demo and the benchmark.
package pack

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
)

const (
	sector = 512
	// Grain is the size of the pieces in which a disk holds its content.
	Grain          = 64 << 10
	grainsPerTable = 512
	firstGrain     = 128 // sector
)

// The kinds of marker.
const (
	endMarker = iota
	tableMarker
	directoryMarker
	footerMarker
)

// sectors writes whole sectors, and counts them.
type sectors struct {
	to  io.Writer
	at  uint64
	err error
}

func (s *sectors) write(fields ...any) (start uint64) {
	var data []byte
	for _, field := range fields {
		data, _ = binary.Append(data, binary.LittleEndian, field)
	}
	data = append(data, make([]byte, -len(data)&(sector-1))...)
	start, s.at = s.at, s.at+uint64(len(data)/sector)
	if s.err == nil {
		_, s.err = s.to.Write(data)
	}
	return start
}

func (s *sectors) table(kind uint32, entries []uint32) uint64 {
	s.write(uint64((4*len(entries)+sector-1)/sector), uint32(0), kind)
	return s.write(entries)
}

// WriteDisk writes a stream-optimized VMDK that starts with as many copies of one grain as count says.
func WriteDisk(to io.Writer, capacity int64, grain []byte, count int) error {
	s := &sectors{to: to}
	header := func(directory uint64) {
		s.write([]byte("KDMV"), uint32(3), uint32(3<<16|1), uint64(capacity/sector), uint64(Grain/sector),
			uint64(1), uint64(1), uint32(grainsPerTable), uint64(0), directory, uint64(firstGrain),
			[]byte("\x00\n \r\n"), uint16(1))
	}
	header(math.MaxUint64)
	s.write(fmt.Appendf(nil, "# Disk DescriptorFile\nversion=1\nCID=12345678\nparentCID=ffffffff\n"+
		"createType=\"streamOptimized\"\nRW %d SPARSE \"disk.vmdk\"\n"+
		"ddb.adapterType = \"lsilogic\"\nddb.virtualHWVersion = \"10\"\n", capacity/sector))
	s.write(make([]byte, (firstGrain-s.at)*sector))

	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write(append(grain, make([]byte, Grain-len(grain))...)) // a Buffer cannot fail
	_ = packer.Close()
	directory := make([]uint32, (capacity-1)/Grain/grainsPerTable+1)
	for first := 0; first < count; first += grainsPerTable {
		table := make([]uint32, grainsPerTable)
		for i := range min(grainsPerTable, count-first) {
			table[i] = uint32(s.write(uint64(first+i)*Grain/sector, uint32(packed.Len()), packed.Bytes()))
		}
		directory[first/grainsPerTable] = uint32(s.table(tableMarker, table))
	}
	directoryAt := s.table(directoryMarker, directory)
	s.write(uint64(1), uint32(0), uint32(footerMarker))
	header(directoryAt)
	s.write(uint64(0), uint32(0), uint32(endMarker))
	return s.err
}

// Disk returns a disk of 1 GiB that starts with a text.
func Disk(text string) string {
	var disk bytes.Buffer
	_ = WriteDisk(&disk, 1<<30, []byte(text), 1) // a Buffer cannot fail
	return disk.String()
}

// Noise returns a grain that does not compress.
func Noise() []byte {
	grain := make([]byte, Grain)
	_, _ = rand.NewChaCha8([32]byte{}).Read(grain) // it cannot fail
	return grain
}

// SparseDisk is Disk in the format monolithicSparse, which VMware Workstation and qemu-img write by default.
func SparseDisk(text string) string {
	const capacity, directoryAt, tableAt = 1 << 30, 1, 2
	var disk bytes.Buffer
	s := &sectors{to: &disk}
	s.write([]byte("KDMV"), uint32(1), uint32(1), uint64(capacity/sector), uint64(Grain/sector), uint64(0), uint64(0),
		uint32(grainsPerTable), uint64(0), uint64(directoryAt), uint64(firstGrain), []byte("\x00\n \r\n"))
	s.write(uint32(tableAt))
	s.write(uint32(firstGrain))
	s.write(make([]byte, (firstGrain-s.at)*sector))
	s.write([]byte(text), make([]byte, Grain-len(text)))
	return disk.String()
}
