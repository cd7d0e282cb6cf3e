package shell

import (
	"bytes"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
)

const (
	// VolumesDir is where the host mounts its datastores.
	VolumesDir = "/vmfs/volumes"

	ramDiskSize = 256 << 20
	bufferSize  = 256 << 10
)

// Volume is a datastore.
type Volume struct {
	Name, UUID string
	Dir        string       // the real directory
	Free       func() int64 // bytes; nil for no limit
}

// filesystem is one command's view of the host. Paths are cleaned before they are mapped and no
// command makes a link, so nothing outside the root and the datastores can be named.
type filesystem struct {
	root    string
	volumes []Volume
	locked  func(real string, writing bool) bool
	changed atomic.Bool
}

func makeRoot(root string) error {
	for _, dir := range []string{VolumesDir, "tmp", "etc/vmware/hostd", "var/run", "var/lock", "var/log"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
			return err
		}
	}
	return nil
}

// mount gives each datastore an entry to be listed by; one that is already there is left alone.
func (s *Server) mount() *filesystem {
	f := &filesystem{root: s.config.Root, volumes: s.config.Volumes(), locked: s.config.Locked}
	for _, v := range f.volumes {
		if os.Mkdir(filepath.Join(f.root, VolumesDir, v.UUID), 0o755) == nil {
			_ = os.Symlink(v.UUID, filepath.Join(f.root, VolumesDir, v.Name))
		}
	}
	return f
}

// Abs returns the clean absolute form of a name.
func (p *Process) Abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(p.dir, name)
}

// Locate returns the datastore that holds a name, and the path within it.
func (p *Process) Locate(name string) (volume Volume, rest string, ok bool) {
	below, ok := strings.CutPrefix(p.Abs(name), VolumesDir+"/")
	if !ok || name == "" {
		return Volume{}, "", false
	}
	first, rest, _ := strings.Cut(below, "/")
	for _, v := range p.files.volumes {
		if first == v.UUID || first == v.Name {
			return v, rest, true
		}
	}
	return Volume{}, "", false
}

// Real returns the path on this machine that stands for a name.
func (p *Process) Real(name string) string {
	if name == "" {
		return ""
	}
	if v, rest, ok := p.Locate(name); ok {
		return filepath.Join(v.Dir, rest)
	}
	return filepath.Join(p.files.root, p.Abs(name))
}

func (p *Process) stat(name string, follow bool) (fs.FileInfo, error) {
	v, rest, ok := p.Locate(name)
	if ok && rest == "" && !follow && path.Base(name) == v.Name && !strings.HasSuffix(name, "/") {
		return os.Lstat(filepath.Join(p.files.root, VolumesDir, v.Name))
	}
	return os.Stat(p.Real(name))
}

func (p *Process) isDir(name string) bool {
	info, err := p.stat(name, true)
	return err == nil && info.IsDir()
}

func (p *Process) busy(name string, writing bool) bool {
	return p.files.locked != nil && p.files.locked(p.Real(name), writing)
}

// modify applies a change to one directory entry, unless it is a mount point or locked.
func (p *Process) modify(name string, change func(real string) error) error {
	abs := p.Abs(name)
	if path.Dir(abs) == VolumesDir || strings.HasPrefix(VolumesDir+"/", strings.TrimSuffix(abs, "/")+"/") {
		return syscall.EPERM
	}
	if p.busy(name, true) {
		return syscall.EBUSY
	}
	err := change(p.Real(name))
	if err == nil {
		p.Changed()
	}
	return err
}

// Open opens a file for reading.
func (p *Process) Open(name string) (*os.File, error) {
	if p.Abs(name) == os.DevNull {
		return os.Open(os.DevNull)
	}
	if p.busy(name, false) {
		return nil, syscall.EBUSY
	}
	if text, ok := p.server.config.Generated[p.Abs(name)]; ok {
		if err := os.WriteFile(p.Real(name), []byte(text()), 0o600); err != nil {
			return nil, err
		}
	}
	return os.Open(p.Real(name))
}

func (p *Process) create(name string, flag int) (io.ReadWriteCloser, error) {
	if p.Abs(name) == os.DevNull {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	var file *os.File
	err := p.modify(name, func(real string) (err error) {
		file, err = os.OpenFile(real, flag, 0o644)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &sparseFile{ReadCloser: file, file: file, room: p.room(name), appending: flag&os.O_APPEND != 0}, nil
}

func (p *Process) room(name string) int64 {
	v, _, ok := p.Locate(name)
	switch {
	case !ok:
		return ramDiskSize
	case v.Free == nil:
		return math.MaxInt64
	}
	return max(v.Free(), 0)
}

// sparseFile fills up as its volume does, and keeps runs of zeros as holes, so that an upload of
// many GiB costs this machine nothing.
type sparseFile struct {
	io.ReadCloser
	file      *os.File
	room      int64
	appending bool
}

var zeros [bufferSize]byte

func (f *sparseFile) Write(data []byte) (n int, err error) {
	fits := data[:min(int64(len(data)), f.room)]
	if !f.appending && len(fits) >= 4096 && len(fits) <= len(zeros) && bytes.Equal(fits, zeros[:len(fits)]) {
		n, err = len(fits), f.skip(len(fits))
	} else {
		n, err = f.file.Write(fits)
	}
	f.room -= int64(n)
	if err == nil && n < len(data) {
		err = syscall.ENOSPC
	}
	return n, err
}

func (f *sparseFile) skip(n int) error {
	end, err := f.file.Seek(int64(n), io.SeekCurrent)
	if err != nil {
		return err
	}
	return f.file.Truncate(end)
}

// stream copies in large pieces, which io.Copy would not do for a file.
func stream(to io.Writer, from io.Reader) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, bufferSize))
	return err
}
