package step

import (
	"fmt"
	"time"

	"plumb.vmware/internal/core"
)

// AwaitVApp waits until a vApp is neither starting nor stopping.
type AwaitVApp struct {
	core.Wait
	VApp Ref
}

func (AwaitVApp) String() string { return "wait for it to finish starting or stopping" }

// ID implements core.Step.
func (s AwaitVApp) ID() string { return s.VApp.Value }

// AwaitStartGroup gives the members of one start order their Delay.
// It ends sooner once Tools run in all Guests, if there are any.
type AwaitStartGroup struct {
	core.Wait
	VApp   Ref
	Name   string
	Order  int32
	Delay  time.Duration
	Guests []Ref
}

func (s AwaitStartGroup) String() string {
	return fmt.Sprintf("wait for the members of %q with start order %d", s.Name, s.Order)
}

// ID implements core.Step.
func (s AwaitStartGroup) ID() string { return fmt.Sprint(s.VApp.Value, " ", s.Order) }

// AwaitTask waits for the end, good or bad, of a task that this run did not start.
type AwaitTask struct {
	core.Wait
	Task Ref
}

func (s AwaitTask) String() string { return "wait for " + s.Task.Value }

// ID implements core.Step.
func (s AwaitTask) ID() string { return s.Task.Value }
