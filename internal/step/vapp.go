package step

import (
	"fmt"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// CreateVApp makes an empty vApp. One inside another vApp has no Folder.
type CreateVApp struct {
	Place
	Name       string
	Allocation types.ResourceConfigSpec
}

func (CreateVApp) String() string { return "create" }

// ID implements core.Step.
func (s CreateVApp) ID() string { return s.String() }

// CloneVApp copies a stopped vApp, with all that it holds, into a pool or vApp.
type CloneVApp struct {
	Source, Pool     Ref
	Name, SourceName string
	Spec             types.VAppCloneSpec
}

func (s CloneVApp) String() string { return fmt.Sprintf("clone %q", s.SourceName) }

// ID implements core.Step.
func (s CloneVApp) ID() string { return s.String() }

// RenameVApp gives a vApp another name.
type RenameVApp struct {
	VApp Ref
	Name string
}

func (s RenameVApp) String() string { return fmt.Sprintf("name it %q", s.Name) }

// ID implements core.Step.
func (s RenameVApp) ID() string { return s.String() }

// ConfigureVApp changes what is set in it, and leaves the rest.
type ConfigureVApp struct {
	VApp        Ref
	Purpose     string
	Description *string
	Startups    []MemberStartup
	Properties  []VAppProperty
}

func (s ConfigureVApp) String() string { return s.Purpose }

// ID implements core.Step.
func (s ConfigureVApp) ID() string { return s.String() }

// MemberStartup is how one member of a vApp starts and stops.
type MemberStartup struct {
	Member Ref
	Startup
}

// Startup holds a member's settings. Delays are in seconds.
type Startup struct {
	Order, StartDelay *int32
	WaitForGuest      *bool
	StartAction       *string
	StopDelay         *int32
	StopAction        *string
}

// VAppProperty is the value of a property. A New one is declared as text.
type VAppProperty struct {
	Key       int32
	ID, Value string
	New       bool
}

// PowerVApp starts or stops a vApp's members in their order, and returns when the last is done.
type PowerVApp struct {
	VApp Ref
	Name string
	On   bool
}

func (s PowerVApp) String() string {
	if s.On {
		return fmt.Sprintf("start %q", s.Name)
	}
	return fmt.Sprintf("stop %q", s.Name)
}

// ID implements core.Step.
func (s PowerVApp) ID() string { return fmt.Sprint(s.VApp.Value, " ", s.On) }

// DeleteVApp deletes a stopped vApp, and from disk every VM in it.
type DeleteVApp struct {
	VApp Ref
	Name string
}

func (s DeleteVApp) String() string { return fmt.Sprintf("delete %q", s.Name) }

// ID implements core.Step.
func (s DeleteVApp) ID() string { return s.String() }

// Destroys is for core.Destroys.
func (DeleteVApp) Destroys() bool { return true }

// AwaitVApp waits until a vApp is neither starting nor stopping.
type AwaitVApp struct {
	core.Wait
	VApp Ref
}

func (AwaitVApp) String() string { return "wait for it to finish starting or stopping" }

// ID implements core.Step.
func (s AwaitVApp) ID() string { return s.VApp.Value }

// AwaitStartGroup gives the members of one start order their Delay. It ends sooner once Tools run in all Guests, if there are any.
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
