package core

import (
	"context"
	"slices"
	"time"
)

// Locker makes the tasks of one run take turns at what they share.
type Locker interface {
	// Lock waits until no other task writes what is in the footprint, and none reads what is in its Writes.
	// If it has to wait, it says so once. The caller began to read at since.
	Lock(ctx context.Context, footprint Footprint, since time.Time, waiting func()) (Lock, error)
	// WrittenSince reports whether a task has held one of the resources for writing at any moment since then.
	WrittenSince(since time.Time, resources []Resource) bool
}

// Lock is a job's hold on its footprint.
type Lock struct {
	// Outdated is set if another task has written some of it since the job began to read.
	Outdated bool
	Release  func()
}

// lockable leaves out the reads of single properties, such as a host's list of datastores.
// Otherwise an hour's clone would hold up every change to its host.
func (f Footprint) lockable() Footprint {
	f.Reads = slices.DeleteFunc(slices.Clone(f.Reads), func(r Resource) bool { return r.Property != "" })
	return f
}

// Disturbed reports whether another task of the run has been at what a job read, since the job began to read.
func (r *Runner) Disturbed(report *Report) bool {
	return r.Locker != nil && r.Locker.WrittenSince(report.readAt, report.Footprint.lockable().Reads)
}

// lock waits for the job's turn, and plans again if another task had its turn meanwhile. A job with nothing
// to write needs a turn only then, since it may have seen the middle of that task's restart.
func (j *run) lock(ctx context.Context) error {
	if j.runner.Locker == nil || j.unlock != nil {
		return nil
	}
	var held Footprint
	for {
		needed := held.union(j.Footprint.lockable())
		covered := len(needed.Reads) == len(held.Reads) && len(needed.Writes) == len(held.Writes)
		if j.unlock != nil && covered {
			return nil
		}
		if j.unlock == nil && len(needed.Writes) == 0 && !j.runner.Disturbed(&j.Report) {
			return nil
		}
		// All locks are taken at once, so that two tasks never wait for each other.
		j.release()
		if err := j.acquire(ctx, needed); err != nil {
			return err
		}
		held = needed
	}
}

func (j *run) acquire(ctx context.Context, footprint Footprint) error {
	waiting := func() { j.progress("wait for another task of this run") }
	lock, err := j.runner.Locker.Lock(ctx, footprint, j.readAt, waiting)
	j.unlock = lock.Release
	if err != nil || !lock.Outdated {
		return err
	}
	return j.look(ctx, true)
}

func (j *run) release() {
	if j.unlock != nil {
		j.unlock()
		j.unlock = nil
	}
}
