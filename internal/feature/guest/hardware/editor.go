// Package hardware plans the edits to one VM's configuration: its sizes, devices and settings.
// Power, and bringing a VM into being, are package guest's.
package hardware

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// Options are the options that describe a VM's configuration.
type Options struct {
	GuestID        string         `arg:"guest_id" doc:"The guest OS, such as C(ubuntu64Guest). Needed for a blank VM. Changing it needs the VM off."`
	Annotation     *string        `arg:"annotation" aliases:"notes" doc:"The VM's notes. An empty text clears them."`
	Hardware       Compute        `arg:"hardware" doc:"CPUs, memory and firmware. All but shares, limits, reservations and what hot add allows need the VM off."`
	Disks          Disks          `arg:"disk" doc:"Disks. An entry with I(filename) is that file; the rest match by controller and unit, or else in slot order. Disks not listed stay."`
	NICs           NICs           `arg:"networks" doc:"Network cards, matched by I(mac), else by I(slot), else in slot order. Cards not listed stay."`
	CDROMs         []CDROM        `arg:"cdrom" doc:"CD-ROM drives, matched by controller and unit, or else in slot order."`
	Settings       Pairs          `arg:"advanced_settings" doc:"Keys of the .vmx file, as a list or as a mapping. Only these keys are compared, ignoring case; an empty value removes one."`
	VAppProperties []VAppProperty `arg:"vapp_properties" doc:"The VM's vApp properties; vCenter only. Changing one needs the VM off."`
	Encryption     Encryption     `arg:"encryption" doc:"Encryption of the VM's state in transit."`
	TPM            *bool          `arg:"tpm" doc:"A virtual TPM. Needs vCenter with a key provider, EFI, and the VM off. Removing it loses the keys in it."`
	BootOrder      []string       `arg:"boot_order" choices:"disk,cdrom,network" split:"true" doc:"What to boot from, in order; C(disk) and C(network) mean the first of their kind. An empty list leaves it to the firmware."`
}

// Validate implements modutil's hook.
func (o *Options) Validate(bad func(option, problem string)) {
	o.Settings.checkSettings(bad)
	checkCDROMs(o.CDROMs, o.Disks, bad)
	for i, disk := range o.Disks {
		if model := disk.scsiModel(); o.Hardware.SCSI != "" && model != "" && model != o.Hardware.SCSI && disk.bus() == 0 {
			bad(fmt.Sprintf("disk[%d].controller_type", i), "differs from hardware.scsi, which is the same controller: give one")
		}
	}
	for i, property := range o.VAppProperties {
		if slices.ContainsFunc(o.VAppProperties[:i], property.sameAs) {
			bad(fmt.Sprintf("vapp_properties[%d].id", i), "is listed twice: keep one entry")
		}
	}
	for i, kind := range o.BootOrder {
		if slices.Contains(o.BootOrder[:i], kind) {
			bad("boot_order", "lists "+kind+" twice: keep one")
		}
	}
}

// Context is what an edit needs besides the options.
type Context struct {
	Facts  *core.Facts
	Plan   *core.Plan
	Server site.Server
	// Fresh is set for a VM that is being created, where defaults apply.
	Fresh bool
	// Format is that of new disks that name none.
	Format step.Format
	// Name, unless empty, is what the VM is to be called.
	Name string
	// Settings are wanted beside the task's advanced settings.
	Settings []Setting
}

// Some edits build on others: a controller changes its type, a disk is attached to it, the disk grows,
// and the boot order needs its key.
const passes = 4

// Edit plans the steps that give vm the configuration asked for, and returns it as it will be. If vm is
// not off, cold lists the changes that need it to be; the steps are then of no use.
func (o *Options) Edit(c Context, vm *site.VM) (next *site.VM, cold []string) {
	e := newEditor(c, vm)
	e.upgrade(o.Hardware.Version)
	e.clearAnnotation(o.Annotation)
	for range passes {
		cold = append(cold, e.cold...)
		e = newEditor(c, e.vm)
		e.identity(o)
		e.compute(o.Hardware)
		e.controllers(o)
		e.disks(o.Disks, o.Hardware.SCSI, o.CDROMs)
		e.cdroms(o.CDROMs)
		e.nics(o.NICs)
		e.settings(append(o.Settings.settings(), c.Settings...))
		e.vAppProperties(o.VAppProperties)
		e.encryption(o.Encryption)
		e.tpm(o.TPM)
		e.bootOrder(o.BootOrder)
		if !e.commit("reconfigure") || len(c.Plan.Refusals) > 0 || c.Facts.Waiting() {
			break
		}
	}
	if len(c.Plan.Refusals) == 0 && !c.Facts.Waiting() {
		e.formats(o.Disks)
	}
	return e.vm, append(cold, e.cold...)
}

// editor fills one reconfiguration, and the VM as it will be after it.
type editor struct {
	Context
	core.Edit
	before, vm *site.VM
	config     *types.VirtualMachineConfigInfo
	spec       types.VirtualMachineConfigSpec
	cold       []string
	lastKey    int32
	taken      map[site.Ref]KB // of each datastore, by new and grown thick disks
}

func newEditor(c Context, vm *site.VM) *editor {
	e := &editor{Context: c, before: vm, vm: Fork(vm), taken: map[site.Ref]KB{}}
	e.config = e.vm.Config
	return e
}

// Fork returns a copy of vm whose configuration and lists of devices and settings may be edited.
func Fork(vm *site.VM) *site.VM {
	next := core.Copy(vm)
	next.Config = core.Copy(vm.Config)
	next.Config.Hardware.Device = slices.Clone(vm.Config.Hardware.Device)
	next.Config.ExtraConfig = slices.Clone(vm.Config.ExtraConfig)
	return next
}

// need says when a change can be made to a VM that is not off. The zero value is never, and other values give the reason.
type need string

const (
	off      need = ""
	live     need = "live"     // through the API
	anywhere need = "anywhere" // through the shell too
)

func liveUnless(blocked bool, reason need) need {
	if blocked {
		return reason
	}
	return live
}

// needs records what it takes to change an option.
func (e *editor) needs(path string, n need) {
	switch {
	case e.vm.Off() || n == anywhere || n == live && !e.Server.Shell:
	case n == off:
		e.cold = append(e.cold, path)
	case n == live:
		e.cold = append(e.cold, path+" (over SSH this is an edit of the .vmx file)")
	default:
		e.cold = append(e.cold, path+" ("+string(n)+")")
	}
}

func (e *editor) note(path string, before, after any, n need) {
	e.Note(path, before, after)
	e.needs(path, n)
}

// set changes one field in the spec, in the prediction and in the diff at once.
func set[T comparable](e *editor, path string, field, inSpec, want *T, n need) bool {
	if !core.Set(&e.Edit, path, field, want) {
		return false
	}
	*inSpec = *want
	e.needs(path, n)
	return true
}

// setOptional is set for a field that the server may leave out, which then means fallback.
func setOptional[T comparable](e *editor, path string, field, inSpec **T, fallback T, want *T, n need) bool {
	if !core.SetOptional(&e.Edit, path, field, fallback, want) {
		return false
	}
	*inSpec = want
	e.needs(path, n)
	return true
}

// commit adds the reconfiguration to the plan, if it changes anything.
func (e *editor) commit(purpose string) bool {
	if len(e.Changes)+len(e.spec.ExtraConfig)+len(e.spec.DeviceChange) == 0 {
		return false
	}
	e.Plan.Do(e.step(purpose), e.Changes...)
	e.settleKeys()
	return true
}

func (e *editor) step(purpose string) step.Reconfigure {
	e.spec.ChangeVersion = e.before.Config.ChangeVersion
	return step.Reconfigure{VM: e.before.Target(), Purpose: purpose, Config: e.before.Config, Running: !e.before.Off(), Spec: e.spec}
}

// site returns the whole inventory, which only a change needs.
func (e *editor) site() (*site.Site, bool) { return site.Load(e.Facts, site.Settled{}) }

func (e *editor) needsVCenter(option, alternative string) bool {
	return NeedsVCenter(e.Plan, e.Server, option, alternative)
}

// NeedsVCenter refuses an option on a lone host, and reports whether it did.
func NeedsVCenter(p *core.Plan, server site.Server, option, alternative string) bool {
	if !server.VCenter {
		p.Refuse("%s: needs vCenter, and this is a lone host. %s", option, alternative)
	}
	return !server.VCenter
}
