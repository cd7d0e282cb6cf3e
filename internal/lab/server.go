package lab

import (
	"crypto/x509"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
)

// Request is one API call, datastore transfer or shell command that a client sent.
type Request = kernel.Request

// Fault is something that goes wrong with the requests that it matches.
type Fault = kernel.Fault

// The lab's made-up credentials.
const (
	Password         = kernel.Password
	ReadOnlyUser     = kernel.ReadOnlyUser
	ReadOnlyPassword = kernel.ReadOnlyPassword
)

// Requests returns what clients other than Admin have sent, oldest first.
func (l *Lab) Requests() []Request { return l.kernel.Requests() }

// ForgetRequests empties the record of requests.
func (l *Lab) ForgetRequests() { l.kernel.ForgetRequests() }

// Violations lists what happened that never may, such as a disk edit with a file operation.
func (l *Lab) Violations() []string { return l.kernel.Violations() }

// Inject arms a fault.
func (l *Lab) Inject(f Fault) { l.kernel.Inject(f) }

// ClearFaults disarms every fault.
func (l *Lab) ClearFaults() { l.kernel.ClearFaults() }

// Close stops the server and deletes its files.
func (l *Lab) Close() { l.kernel.Close() }

// Env returns the VMWARE_* variables that reach this lab.
func (l *Lab) Env() map[string]string { return l.kernel.Env() }

// Certificate returns the server's self-signed certificate, valid for 127.0.0.1 and localhost.
func (l *Lab) Certificate() *x509.Certificate { return l.kernel.Certificate() }

// Admin returns a client for a test's own set-up and assertions.
func (l *Lab) Admin() *vim25.Client { return l.kernel.Admin() }

// Distort edits a copy of each object that clients other than Admin read, to show them what the lab cannot hold, such
// as a raw device or an object that the account may not see.
func (l *Lab) Distort(edit func(*types.ObjectContent)) { l.kernel.Distort(edit) }

// Sessions counts the logins that are still open.
func (l *Lab) Sessions() int { return l.kernel.Sessions() }

// ExpireSessions ends every login, as the idle timeout would.
func (l *Lab) ExpireSessions() { l.kernel.ExpireSessions() }

// Settle waits for what the lab is still doing for a client that has left: requests, commands, tasks, and guests that
// boot or stop.
func (l *Lab) Settle() { l.kernel.Settle() }
