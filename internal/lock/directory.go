// Package lock makes the forks of one Ansible run take turns, with a file for each thing that they share.
package lock

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"plumb.vmware/internal/core"
)

// A lock's file holds when it was last held for writing, in nanoseconds, or stillHeld.
const stillHeld = math.MaxInt64

// Directory is a core.Locker for one server. The system frees the locks of a process that is killed.
type Directory struct{ Path, Server string }

func (d Directory) fileOf(r core.Resource) string {
	sum := sha256.Sum256([]byte(d.Server + " " + r.String()))
	return filepath.Join(d.Path, fmt.Sprintf("%x", sum[:16]))
}

// WrittenSince implements core.Locker.
func (d Directory) WrittenSince(since time.Time, resources []core.Resource) bool {
	return slices.ContainsFunc(resources, func(r core.Resource) bool { return writtenSince(since, d.fileOf(r)) })
}

func writtenSince(since time.Time, path string) bool {
	stamp, _ := os.ReadFile(path) // no file, no writer
	return len(stamp) == 8 && int64(binary.BigEndian.Uint64(stamp)) >= since.UnixNano()
}

// Lock implements core.Locker. Every task takes its files in one order, so that no two wait for each other.
func (d Directory) Lock(ctx context.Context, want core.Footprint, since time.Time, waiting func()) (core.Lock, error) {
	// An async task can outlive its run's folder, and then has no other task to meet.
	if err := os.Mkdir(d.Path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return core.Lock{Release: func() {}}, nil
	}
	exclusive := map[string]bool{}
	for _, r := range want.Reads {
		exclusive[d.fileOf(r)] = false
	}
	for _, r := range want.Writes {
		exclusive[d.fileOf(r)] = true
	}
	waiting = sync.OnceFunc(waiting)
	var held []*os.File
	lock := core.Lock{Release: func() {
		for _, file := range held {
			if exclusive[file.Name()] {
				stamp(file, time.Now().UnixNano())
			}
			_ = file.Close()
		}
	}}
	for _, path := range slices.Sorted(maps.Keys(exclusive)) {
		file, err := take(ctx, path, exclusive[path], waiting)
		if err != nil {
			lock.Release()
			return core.Lock{}, fmt.Errorf("wait for another task of this run: %w", err)
		}
		held, lock.Outdated = append(held, file), lock.Outdated || writtenSince(since, path)
		if exclusive[path] {
			stamp(file, stillHeld)
		}
	}
	return lock, nil
}

// take polls, since a blocking flock could not be cancelled.
func take(ctx context.Context, path string, exclusive bool, waiting func()) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	mode := syscall.LOCK_SH
	if exclusive {
		mode = syscall.LOCK_EX
	}
	for waited := time.Duration(0); ; {
		err := syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			waiting()
			pause := min(max(waited/10, 5*time.Millisecond), 250*time.Millisecond)
			waited, err = waited+pause, core.Pause(ctx, pause)
		}
		if err != nil {
			_ = file.Close()
			return nil, err
		}
	}
}

// stamp can fail only on a full disk. The lock itself still holds then.
func stamp(file *os.File, nanoseconds int64) {
	_, _ = file.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(nanoseconds)), 0)
}
