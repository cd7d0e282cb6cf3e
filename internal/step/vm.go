package step

import (
	"fmt"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// VM is the virtual machine that a step works on.
type VM struct {
	Ref  Ref
	Name string
	VMX  string // [datastore] directory/name.vmx
}

// Place is where a new VM goes. Pool may be a vApp, and then there is no Folder. Without Host, DRS chooses.
type Place struct{ Folder, Pool, Host Ref }

// CreateVM makes a VM, powered off, in a fresh directory of the datastore in Spec.Files. The spec has
// no disks, and holds the mark of an unfinished VM in its ExtraConfig.
type CreateVM struct {
	Place
	Spec types.VirtualMachineConfigSpec
}

func (CreateVM) String() string { return "create" }

// ID implements core.Step.
func (s CreateVM) ID() string { return s.Spec.Name }

// CopyVM makes a VM like Source on a lone host: with a new identity, and still without disks or NVRAM.
// Spec describes all of it for the API. The shell starts from the source's .vmx instead, which holds
// more than the API shows, and takes only Spec's name and datastore, and Settings.
type CopyVM struct {
	CreateVM
	Source   VM
	Settings []types.BaseOptionValue // the keys in which the copy differs; an empty value removes one
}

func (s CopyVM) String() string { return fmt.Sprintf("create as a copy of %q", s.Source.Name) }

// CloneVM has vCenter clone Source, powered off.
type CloneVM struct {
	Source VM
	Name   string
	Folder Ref
	Spec   types.VirtualMachineCloneSpec
}

func (s CloneVM) String() string { return fmt.Sprintf("clone %q", s.Source.Name) }

// ID implements core.Step.
func (s CloneVM) ID() string { return s.Name }

// Reconfigure edits a VM. Config is what was observed, and is what the keys in Spec refer to. A device
// in an edit is complete; a new one has a negative key and a unit number. A new disk's file name is
// "[datastore]", for the writer to complete, or a whole path.
//
// For the shell, a Running VM's spec only adds, attaches, grows and removes plain SCSI disks.
type Reconfigure struct {
	VM      VM
	Purpose string
	Config  *types.VirtualMachineConfigInfo
	Running bool
	Spec    types.VirtualMachineConfigSpec
	// ClearAnnotation says what an empty Spec.Annotation cannot. Such a step changes nothing else.
	ClearAnnotation bool
}

func (s Reconfigure) String() string { return s.Purpose }

// ID implements core.Step.
func (s Reconfigure) ID() string { return s.VM.Ref.Value + " " + s.Purpose }

// Destroys is for core.Destroys.
func (s Reconfigure) Destroys() bool {
	return slices.ContainsFunc(s.Spec.DeviceChange, func(change types.BaseVirtualDeviceConfigSpec) bool {
		return change.GetVirtualDeviceConfigSpec().FileOperation == types.VirtualDeviceConfigSpecFileOperationDestroy
	})
}

// Upgrade raises the hardware version, such as to vmx-19.
type Upgrade struct {
	VM      VM
	Version string
}

func (s Upgrade) String() string { return "upgrade to " + s.Version }

// ID implements core.Step.
func (s Upgrade) ID() string { return s.VM.Ref.Value }

// PowerOp is a change of power.
type PowerOp string

// The changes of power. Shutdown and Reboot ask the guest, and return before it is done.
const (
	PowerOn  PowerOp = "power on"
	PowerOff PowerOp = "power off"
	Suspend  PowerOp = "suspend"
	Reset    PowerOp = "reset"
	Shutdown PowerOp = "shut the guest down"
	Reboot   PowerOp = "reboot the guest"
)

// Power changes a VM's power.
type Power struct {
	VM VM
	Op PowerOp
	// Customizing says that this power-on starts a customization that was staged.
	Customizing bool
	// Restart says that this stop only serves other changes, and that the plan starts the VM again.
	Restart bool
}

// BeginsRestart is for core.BeginsRestart.
func (s Power) BeginsRestart() bool { return s.Restart }

// EndsRestart is for core.EndsRestart.
func (s Power) EndsRestart() bool { return s.Op == PowerOn }

// AwaitEffect lets a job that fails learn whether its guest has stopped.
func (s Power) AwaitEffect(limit time.Duration) (wait Step, pending string) {
	if s.Op != Shutdown {
		return nil, ""
	}
	return AwaitPowerOff{VM: s.VM, Timeout: limit}, "The guest was asked to shut down, and may yet stop"
}

func (s Power) String() string { return string(s.Op) }

// ID implements core.Step.
func (s Power) ID() string { return s.VM.Ref.Value + " " + string(s.Op) }

// The mark of a VM that must be powered on again, should the task be killed while it is off. The API
// writer sets the key. The shell cannot edit a running VM, so it puts the file beside the .vmx.
const (
	ResumeKey  = "plumb.resume"
	ResumeFile = "plumb.resume"
)

// MarkResume sets or clears that mark.
type MarkResume struct {
	VM  VM
	Set bool
}

func (s MarkResume) String() string {
	if s.Set {
		return "note that it is to be running"
	}
	return "clear the note that it is to be running"
}

// ID implements core.Step.
func (s MarkResume) ID() string { return fmt.Sprint(s.VM.Ref.Value, " ", s.Set) }

// MarkTemplate turns a VM into a template, or back into a VM in Place.Pool.
type MarkTemplate struct {
	VM       VM
	Template bool
	Place
}

func (s MarkTemplate) String() string {
	if s.Template {
		return "turn into a template"
	}
	return "turn into a VM"
}

// ID implements core.Step.
func (s MarkTemplate) ID() string { return fmt.Sprint(s.VM.Ref.Value, " ", s.Template) }

// MoveVM puts a VM into a resource pool or vApp. The shell has to register it again, and so needs it
// off and returns a new reference.
type MoveVM struct {
	VM   VM
	Pool Ref
}

func (MoveVM) String() string { return "move to the resource pool" }

// ID implements core.Step.
func (s MoveVM) ID() string { return s.VM.Name + " " + s.Pool.Value }

// RemoveVM takes a powered-off VM out of the inventory, and unless KeepFiles is set deletes it with every attached disk.
type RemoveVM struct {
	VM        VM
	KeepFiles bool
}

func (s RemoveVM) String() string {
	if s.KeepFiles {
		return "remove from the inventory"
	}
	return "delete"
}

// ID implements core.Step.
func (s RemoveVM) ID() string { return s.VM.Ref.Value }

// Destroys is for core.Destroys.
func (s RemoveVM) Destroys() bool { return !s.KeepFiles }

// Customize stages guest customization for the next power-on.
type Customize struct {
	VM   VM
	Spec types.CustomizationSpec
}

func (Customize) String() string { return "stage guest customization" }

// ID implements core.Step.
func (s Customize) ID() string { return s.VM.Ref.Value }

// SetCustomValue sets one of vCenter's custom attributes.
type SetCustomValue struct {
	VM          VM
	Field       int32
	Name, Value string
}

func (s SetCustomValue) String() string { return fmt.Sprintf("set custom attribute %q", s.Name) }

// ID implements core.Step.
func (s SetCustomValue) ID() string { return s.Name }

// SetAutostart replaces a VM's entry in its host's start-up list. An entry with the start action "none" is off.
type SetAutostart struct {
	VM      VM
	Manager Ref
	Entry   types.AutoStartPowerInfo
	// EnableHost also turns on the host-wide switch, without which no entry has any effect.
	EnableHost bool
}

func (SetAutostart) String() string { return "set autostart" }

// ID implements core.Step.
func (s SetAutostart) ID() string { return s.VM.Ref.Value }

// AwaitPowerOff waits for a guest that was asked to shut down. With Lenient, running out of time is no error.
type AwaitPowerOff struct {
	core.Wait
	VM      VM
	Timeout time.Duration
	Lenient bool
}

func (AwaitPowerOff) String() string { return "wait for the guest to stop" }

// ID implements core.Step.
func (s AwaitPowerOff) ID() string { return s.VM.Ref.Value }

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
