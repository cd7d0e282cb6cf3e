package step

import (
	"fmt"
	"time"

	"plumb.vmware/internal/core"
)

// Boot names one stretch of a VM's running by its boot time, which the server may leave out.
func Boot(began *time.Time) string {
	if began == nil {
		return ""
	}
	return began.UTC().Format(time.RFC3339Nano)
}

// AwaitPowerOff waits for the end of a Boot whose guest was asked to shut down. The VM may then be running again.
// With Lenient, running out of time is core.ErrTimedOut.
type AwaitPowerOff struct {
	core.Wait
	VM      VM
	Boot    string
	Timeout time.Duration
	Lenient bool
}

func (AwaitPowerOff) String() string { return "wait for the guest to stop" }

// ID implements core.Step.
func (s AwaitPowerOff) ID() string { return s.VM.Ref.Value + " " + s.Boot }

// AwaitTools waits until VMware Tools runs or the Boot has ended. Running out of time is core.ErrTimedOut.
type AwaitTools struct {
	core.Wait
	VM      VM
	Boot    string
	Timeout time.Duration
	// Earlier counts the job's waits for Tools so far.
	Earlier int
}

func (AwaitTools) String() string { return "wait for VMware Tools" }

// ID implements core.Step.
func (s AwaitTools) ID() string { return fmt.Sprint(s.VM.Ref.Value, " ", s.Earlier) }

// AwaitAddress waits until the guest reports a routable address on one of the VM's NICs.
type AwaitAddress struct {
	core.Wait
	VM      VM
	Timeout time.Duration
}

func (AwaitAddress) String() string { return "wait for an IP address" }

// ID implements core.Step.
func (s AwaitAddress) ID() string { return s.VM.Ref.Value }

// AwaitCustomization waits for the end of the customization that the latest power-on started.
type AwaitCustomization struct {
	core.Wait
	VM      VM
	Timeout time.Duration
	Option  string // the one that sets Timeout
}

func (AwaitCustomization) String() string { return "wait for guest customization" }

// ID implements core.Step.
func (s AwaitCustomization) ID() string { return s.VM.Ref.Value }
