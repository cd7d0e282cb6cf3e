package lab

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sys/unix"
)

// Disk formats, as the disk manager names them.
const (
	thinFormat  = "thin"
	lazyFormat  = "preallocated"
	eagerFormat = "eagerZeroedThick"

	sectorSize        = 512
	maxDescriptorSize = 1 << 20
)

// vmdk is a virtual disk: a descriptor and a sparse extent. The files are the truth, but for eager
// zeroing, which no descriptor records.
type vmdk struct {
	file
	extent    file
	parent    *file
	bytes     int64
	format    string
	adapter   string
	uuid      string
	contentID string
}

// zeroedDisks holds the content IDs of eager-zeroed disks, and so follows a disk that is renamed.
type zeroedDisks struct{ ids map[string]bool }

var (
	extentLine  = regexp.MustCompile(`(?m)^RW (\d+) (?:VMFS|SESPARSE|VMFSSPARSE) "(.*)"`)
	settingLine = regexp.MustCompile(`(?m)^([\w.]+) ?= ?"(.*)"`)
)

func (l *Lab) openDisk(f file) (*vmdk, fault) {
	source, err := os.Open(f.local())
	if err != nil {
		return nil, fileFault(f, err)
	}
	defer source.Close()
	text, _ := io.ReadAll(io.LimitReader(source, maxDescriptorSize))
	extent := extentLine.FindSubmatch(text)
	if extent == nil {
		return nil, because(&types.FileFault{File: f.String()}, "The file specified is not a virtual disk.")
	}
	settings := map[string]string{}
	for _, line := range settingLine.FindAllSubmatch(text, -1) {
		settings[strings.ToLower(string(line[1]))] = string(line[2])
	}
	sectors, _ := strconv.ParseInt(string(extent[1]), 10, 64)
	d := &vmdk{
		file: f, extent: f.parent().join(string(extent[2])), bytes: sectors * sectorSize, format: lazyFormat,
		adapter: settings["ddb.adaptertype"], uuid: settings["ddb.uuid"], contentID: settings["ddb.longcontentid"],
	}
	if settings["ddb.thinprovisioned"] == "1" {
		d.format = thinFormat
	} else if state[zeroedDisks](l).ids[d.contentID] {
		d.format = eagerFormat
	}
	if hint := settings["parentfilenamehint"]; hint != "" {
		parent, bad := l.resolve(hint)
		if bad != nil {
			parent = f.parent().join(hint)
		}
		d.parent = &parent
	}
	if !d.extent.exists() {
		return nil, fileFault(d.extent, fs.ErrNotExist)
	}
	return d, nil
}

// openChain returns a disk and its ancestors, the base last.
func (l *Lab) openChain(top file) ([]*vmdk, fault) {
	const longestChain = 255
	var chain []*vmdk
	for next := &top; next != nil; next = chain[len(chain)-1].parent {
		d, f := l.openDisk(*next)
		if f != nil {
			return nil, f
		}
		if chain = append(chain, d); len(chain) > longestChain {
			return nil, because(&types.FileFault{File: top.String()}, "The disk's chain of parents is too long.")
		}
	}
	return chain, nil
}

// saveDisk writes the descriptor.
func (l *Lab) saveDisk(d *vmdk) fault {
	header, kind := "parentCID=ffffffff\ncreateType=\"vmfs\"\n", "VMFS"
	if d.parent != nil {
		hint := d.parent.base()
		if d.parent.parent() != d.file.parent() {
			hint = "/vmfs/volumes/" + d.parent.ds.uuid + "/" + d.parent.path
		}
		header, kind = "parentCID=fffffffe\ncreateType=\"seSparse\"\nparentFileNameHint=\""+hint+"\"\n", "SESPARSE"
	}
	text := fmt.Sprintf("# Disk DescriptorFile\nversion=1\nencoding=\"UTF-8\"\nCID=fffffffe\n%s\n# Extent description\nRW %d %s \"%s\"\n\n"+
		"# The Disk Data Base\n#DDB\n\nddb.adapterType = \"%s\"\nddb.longContentID = \"%s\"\nddb.uuid = \"%s\"\n",
		header, d.bytes/sectorSize, kind, d.extent.base(), cmp.Or(d.adapter, "lsilogic"), d.contentID, d.uuid)
	if d.format == thinFormat && d.parent == nil {
		text += "ddb.thinProvisioned = \"1\"\n"
	}
	zeroed := state[zeroedDisks](l)
	if zeroed.ids == nil {
		zeroed.ids = map[string]bool{}
	}
	zeroed.ids[d.contentID] = d.format == eagerFormat
	return fileFault(d.file, os.WriteFile(d.local(), []byte(text), 0o600))
}

// createDisk makes an empty disk. Only VMFS honours a thick format.
func (l *Lab) createDisk(f file, bytes int64, format string) (*vmdk, fault) {
	if f.ds.Summary.Type != "VMFS" {
		format = thinFormat
	}
	var id [13]byte
	_, _ = rand.Read(id[:])
	uuid := fmt.Sprintf("60 00 C2 9%x % x-% x", id[0]&0xf, id[1:5], id[5:])
	d := &vmdk{file: f, extent: f.sibling("-flat.vmdk"), bytes: bytes, format: format, uuid: uuid}
	return d, l.writeNewDisk(d)
}

// createDelta makes a disk that holds only what differs from its parent.
func (l *Lab) createDelta(f file, parent *vmdk) (*vmdk, fault) {
	d := &vmdk{file: f, extent: f.sibling("-sesparse.vmdk"), parent: &parent.file, bytes: parent.bytes, format: thinFormat, uuid: parent.uuid}
	return d, l.writeNewDisk(d)
}

func (l *Lab) writeNewDisk(d *vmdk) fault {
	if !strings.HasSuffix(d.path, ".vmdk") {
		return because(&types.InvalidDatastorePath{DatastorePath: d.String()}, "The name of a virtual disk must end in .vmdk.")
	}
	if d.exists() || d.extent.exists() {
		return fileFault(d.file, fs.ErrExist)
	}
	if f := d.ds.room(d.file, d.reserved()); f != nil {
		return f
	}
	if err := errors.Join(os.WriteFile(d.extent.local(), nil, 0o600), os.Truncate(d.extent.local(), d.bytes)); err != nil {
		_ = os.Remove(d.extent.local())
		return fileFault(d.file, err)
	}
	d.contentID = strings.ReplaceAll(newUUID(), "-", "")
	d.ds.consume(d.reserved())
	return l.saveDisk(d)
}

// reserved is the room that the disk takes from its datastore.
func (d *vmdk) reserved() int64 {
	if d.format == thinFormat || d.parent != nil {
		return 0
	}
	return d.bytes
}

// reshapeDisk gives a disk a new size or format, and keeps its data.
func (l *Lab) reshapeDisk(d *vmdk, bytes int64, format string) fault {
	next := *d
	next.bytes = bytes
	if d.ds.Summary.Type == "VMFS" {
		next.format = format
	}
	more := next.reserved() - d.reserved()
	if more > 0 {
		if f := d.ds.room(d.file, more); f != nil {
			return f
		}
	}
	if err := os.Truncate(d.extent.local(), bytes); err != nil {
		return fileFault(d.file, err)
	}
	*d = next
	d.ds.consume(more)
	return l.saveDisk(d)
}

// grownFormat is what plain growth leaves: the new part is not zeroed.
func (d *vmdk) grownFormat() string {
	if d.format == eagerFormat {
		return lazyFormat
	}
	return d.format
}

// copyDisk makes one flat disk with the contents of source and its parents.
func (l *Lab) copyDisk(source, target file, format string) (*vmdk, fault) {
	chain, f := l.openChain(source)
	if f != nil {
		return nil, f
	}
	d, f := l.createDisk(target, chain[0].bytes, format)
	if f != nil {
		return nil, f
	}
	for i := len(chain) - 1; i >= 0; i-- {
		if err := copyData(chain[i].extent, d.extent); err != nil {
			l.deleteDisk(d)
			return nil, fileFault(target, err)
		}
	}
	d.adapter = chain[0].adapter
	return d, l.saveDisk(d)
}

// moveDisk keeps a flat disk's data and UUID.
func (l *Lab) moveDisk(d *vmdk, target file, format string) (*vmdk, fault) {
	moved, f := l.copyDisk(d.file, target, format)
	if f != nil {
		return nil, f
	}
	l.deleteDisk(d)
	moved.uuid = d.uuid
	return moved, l.saveDisk(moved)
}

func (l *Lab) deleteDisk(d *vmdk) {
	_ = os.Remove(d.extent.local())
	if os.Remove(d.local()) == nil {
		d.ds.consume(-d.reserved())
	}
}

// copyData writes all of source but its holes over target, and makes target at least as long.
func copyData(source, target file) error {
	in, err := os.Open(source.local())
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target.local(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	for end := int64(0); ; {
		start, err := in.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, syscall.ENXIO) {
			return out.Truncate(max(source.size(), target.size()))
		} else if err != nil {
			return err
		}
		if end, err = in.Seek(start, unix.SEEK_HOLE); err != nil {
			return err
		}
		if _, err := io.Copy(io.NewOffsetWriter(out, start), io.NewSectionReader(in, start, end-start)); err != nil {
			return err
		}
	}
}
