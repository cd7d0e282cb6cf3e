// Package lab is a strict simulated vCenter or ESXi host for tests.
//
// It takes its stock data from govmomi's simulator, and answers every method with
// a rule of its own. The whole server is plain data under one lock: see rule.go for how to extend it.
package lab

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// Mode is a kind of server.
type Mode string

// The kinds of server.
const (
	VCenter Mode = "vcenter"
	ESXi    Mode = "esxi"
	Free    Mode = "free"
)

// Options describe a lab. The zero value is a small, quick vCenter.
type Options struct {
	Mode           Mode
	VMs            int           // extra VMs vm0000..., powered off, in the root VM folder
	Hosts          int           // hosts in DC0_C0; 2 unless set
	Latency        time.Duration // added to every request
	TaskTime       time.Duration // how long tasks run; unless set, they end before the call returns
	CloneTime      time.Duration // the same, for CloneVM_Task
	GuestTime      time.Duration // how long a guest takes to boot, customize or shut down; 20 ms unless set
	SessionTimeout time.Duration // idle time that ends a login; none unless set
	NoRequestLog   bool          // for long-lived labs: Requests stays empty
}

// Lab is one running server.
type Lab struct {
	opts     Options
	dir      string // holds the datastores, and is removed by Close
	cert     *x509.Certificate
	addr     *net.TCPAddr
	server   *http.Server
	admin    *vim25.Client
	ctx      context.Context // ends at Close
	stop     context.CancelFunc
	cleanups []func() // run by Close, without the lock
	env      map[string]string
	log      journal
	activity activity

	mu       sync.Mutex    // guards everything below, and every managed object
	changed  chan struct{} // closed and replaced after each change
	objects  map[ref]mo.Reference
	serial   int
	content  types.ServiceContent
	accounts map[string]account
	sessions map[string]*session
	tasks    []ref
	states   map[any]any

	// The base inventory, for fixtures.
	dc      *mo.Datacenter
	compute *mo.ComputeResource // the cluster DC0_C0, or the lone host's
	hosts   []*mo.HostSystem
}

// Start builds the inventory and listens on a free loopback port.
func Start(opts Options) (*Lab, error) {
	opts.Mode = cmp.Or(opts.Mode, VCenter)
	opts.Hosts = cmp.Or(opts.Hosts, 2)
	opts.GuestTime = cmp.Or(opts.GuestTime, 20*time.Millisecond)
	if opts.Mode != VCenter && opts.Mode != ESXi && opts.Mode != Free {
		return nil, fmt.Errorf("unknown mode %q: use vcenter, esxi or free", opts.Mode)
	}
	if opts.VMs < 0 || opts.Hosts < 0 {
		return nil, fmt.Errorf("cannot hold %d VMs on %d hosts: use counts of 0 or more", opts.VMs, opts.Hosts)
	}
	dir, err := os.MkdirTemp("", "plumb-lab-")
	if err != nil {
		return nil, fmt.Errorf("create the lab's directory: %w", err)
	}
	l := &Lab{
		opts: opts, dir: dir, env: map[string]string{}, changed: make(chan struct{}),
		objects: map[ref]mo.Reference{}, accounts: map[string]account{}, sessions: map[string]*session{}, states: map[any]any{},
	}
	l.ctx, l.stop = context.WithCancel(context.Background())
	if err := l.listen(); err != nil {
		l.Close()
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	if err := l.furnish(); err != nil {
		l.Close()
		return nil, fmt.Errorf("build the inventory: %w", err)
	}
	return l, nil
}

// Close stops the server and deletes its files. It may be called more than once.
func (l *Lab) Close() {
	l.stop()
	l.mu.Lock()
	cleanups := l.cleanups
	l.cleanups = nil
	l.mu.Unlock()
	for _, cleanup := range cleanups {
		cleanup()
	}
	defer l.lock()()
	_ = os.RemoveAll(l.dir)
}

// Env returns the VMWARE_* variables that reach this lab.
func (l *Lab) Env() map[string]string { return maps.Clone(l.env) }

// Certificate returns the server's self-signed certificate, valid for 127.0.0.1 and localhost.
func (l *Lab) Certificate() *x509.Certificate { return l.cert }

// Admin returns a client for a test's own set-up and assertions. It is not recorded, counted as a
// session, delayed or faulted, and may write under the free licence.
func (l *Lab) Admin() *vim25.Client { return l.admin }

func (l *Lab) isVCenter() bool { return l.opts.Mode == VCenter }

// lock takes the lab's lock for a change: defer l.lock()(). Releasing it wakes waiting clients.
func (l *Lab) lock() (unlock func()) {
	l.mu.Lock()
	return func() {
		l.announce()
		l.mu.Unlock()
	}
}

func (l *Lab) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// after runs work under the lock once d has passed, unless the lab has closed by then.
func (l *Lab) after(d time.Duration, work func()) {
	end := func() {}
	if d <= soon {
		end = l.activity.begin()
	}
	time.AfterFunc(d, func() {
		defer end()
		defer l.lock()()
		if l.ctx.Err() == nil {
			_, _ = l.guard(func() (any, fault) { work(); return nil, nil })
		}
	})
}

// state returns this lab's one value of type T, so that a file can keep data of its own.
func state[T any](l *Lab) *T {
	key := (*T)(nil)
	if _, ok := l.states[key]; !ok {
		l.states[key] = new(T)
	}
	return l.states[key].(*T)
}
