package lab

import (
	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/shell"
)

// Habit is something that a host's tools do only sometimes.
type Habit = hostd.Habit

// Quirk brings on a habit in the runs of the host's tools that it matches.
type Quirk = hostd.Quirk

// The habits that a Quirk can bring on.
const (
	DoesNothing   = hostd.DoesNothing
	FailsFalsely  = hostd.FailsFalsely
	FailsSilently = hostd.FailsSilently
	ObjectGone    = hostd.ObjectGone
	HostdDown     = hostd.HostdDown
)

// SSHMethod is the Method of a Request that is a shell command.
const SSHMethod = hostd.SSHMethod

// InjectQuirk arms a quirk.
func (l *Lab) InjectQuirk(q Quirk) { hostd.InjectQuirk(l.kernel, q) }

// ClearQuirks disarms every quirk.
func (l *Lab) ClearQuirks() { hostd.ClearQuirks(l.kernel) }

// SSH returns a lone host's SSH service, to authorize keys, turn it off or count its connections.
func (l *Lab) SSH() *shell.Server { return hostd.SSH(l.kernel) }

// Shell runs a command on a lone host for a test's own set-up and assertions, and returns both of its output streams.
func (l *Lab) Shell(command string) (output string, status int) {
	return hostd.Shell(l.kernel, command)
}
