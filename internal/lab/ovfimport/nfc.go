package ovfimport

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hosted"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// NFCUpload is the Method of a Request that sends a file to an import's lease. Its Body is the URL's path.
const NFCUpload = "NFC"

// Upload is a file that an import received in full.
//
// A disk must be a stream-optimized VMDK no larger than the descriptor says, such as
// "qemu-img convert -O vmdk -o subformat=streamOptimized" writes; gzip around it is not undone. The lab
// follows its markers to the end, but neither inflates nor keeps the grains. Other files are stored.
type Upload struct {
	Path   string // the datastore path that it was for
	Size   int64
	SHA256 string // of the bytes as sent, in hex
}

type uploadLog struct{ all []Upload }

func installNFC(l *kernel.Lab) { kernel.Route(l, "/nfc/{lease}/{target}", serveNFC) }

// Uploads lists what imports have received, oldest first, even if the import was undone later.
func Uploads(l *kernel.Lab) []Upload {
	defer l.Lock()()
	return slices.Clone(kernel.State[uploadLog](l).all)
}

// serveNFC needs no session, since the URL is the ticket. A failed upload ends the lease.
func serveNFC(l *kernel.Lab, w http.ResponseWriter, r *http.Request) {
	var status int
	var f vim.Fault
	execute := func(injected kernel.Fault) { status, f = receive(l, r, injected.Fail) }
	if !l.InterceptHTTP(r, kernel.Request{Method: NFCUpload, Body: r.URL.Path, Write: true}, execute) {
		panic(http.ErrAbortHandler)
	}
	if f != nil {
		http.Error(w, vim.FaultText(f), status)
		return
	}
	w.WriteHeader(status)
}

func receive(l *kernel.Lab, r *http.Request, injected vim.Fault) (status int, f vim.Fault) {
	unlock := l.Lock()
	held, target := leaseTarget(l, r.PathValue("lease"), r.PathValue("target"))
	if target == nil {
		unlock()
		return http.StatusNotFound, vim.MissingItem("lease or file", r.URL.Path)
	}
	body := &meter{Reader: r.Body, room: target.file.Datastore.Summary.FreeSpace + target.reserved}
	unlock()
	if target.capacity == 0 && (r.Method != http.MethodPut || r.Header.Get("Overwrite") != "t") ||
		target.capacity > 0 && r.Method != http.MethodPost {
		return http.StatusMethodNotAllowed, vim.Because(&types.InvalidRequest{},
			"A disk is sent with POST, and another file with PUT and Overwrite: t.")
	}
	digest := sha256.New()
	f = injected
	if f == nil {
		f = target.store(io.TeeReader(body, digest))
	}
	defer l.Lock()()
	if f != nil {
		failLease(l, held, f)
		return http.StatusInternalServerError, f
	}
	if held.State != types.HttpNfcLeaseStateReady {
		return http.StatusNotFound, vim.MissingItem("lease", held.Self.Value)
	}
	target.received = &Upload{Path: target.file.String(), Size: body.count, SHA256: hex.EncodeToString(digest.Sum(nil))}
	log := kernel.State[uploadLog](l)
	log.all = append(log.all, *target.received)
	return http.StatusOK, nil
}

var errNoRoom = errors.New("no room")

// meter counts bytes, and fails when they pass the room that there is.
type meter struct {
	io.Reader
	count, room int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.count += int64(n)
	if m.count > m.room {
		return 0, errNoRoom
	}
	return n, err
}

func (t *leaseFile) store(body io.Reader) vim.Fault {
	var err error
	if t.capacity > 0 {
		err = followStream(body, t.capacity)
	} else {
		err = saveUpload(t.file.Local(), body)
	}
	if errors.Is(err, errNoRoom) {
		return &types.NoDiskSpace{FileFault: types.FileFault{File: t.file.String()}, Datastore: t.file.Datastore.Name}
	}
	if err != nil {
		return vim.SystemError(fmt.Errorf("cannot write %s: %w", t.file, err))
	}
	return nil
}

func saveUpload(path string, body io.Reader) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, body)
	return errors.Join(err, out.Close())
}

// followStream reads a stream-optimized VMDK to its end.
func followStream(r io.Reader, capacity int64) error {
	disk, err := hosted.Open(r)
	if err != nil {
		return fmt.Errorf("not a supported disk format, as it is no stream-optimized VMDK: %w", err)
	}
	if disk.Size() > capacity {
		return errors.New("the capacity of the uploaded disk is larger than requested")
	}
	if err := disk.Check(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r)
	return err
}
