package vapp

import (
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

const (
	started  = types.VirtualAppVAppStateStarted
	stopped  = types.VirtualAppVAppStateStopped
	noAction = "none"
)

// settle waits out a start or stop that is under way, as after a run that was cut short.
func (pl *planner) settle(app *node) {
	if app.Power == types.VirtualAppVAppStateStarting || app.Power == types.VirtualAppVAppStateStopping {
		pl.p.Do(step.AwaitVApp{VApp: app.Ref})
	}
}

// reached lists the VMs that starting or stopping a vApp acts on, each with its action.
func (n *node) reached(action func(member) *string) (vms []member) {
	for _, m := range n.members() {
		switch {
		case core.Or(action(m), "") == noAction:
		case m.vm != nil:
			vms = append(vms, m)
		default:
			vms = append(vms, m.node.reached(action)...)
		}
	}
	return vms
}

func startAction(m member) *string { return m.StartAction }

func stopAction(m member) *string { return m.StopAction }

func isRunning(m member) bool { return m.vm.Running() }

func (pl *planner) powerOn() {
	if len(pl.app.reached(startAction)) == 0 && !pl.app.running() {
		pl.p.Warn("it stays off, since it has no VM to start")
	}
	pl.start(pl.app, "state")
}

// start has the server start a stopped vApp. The server refuses one that runs in part, so what is
// missing of that is started here, in the same order and with the same delays.
func (pl *planner) start(app *node, path string) {
	waiting := slices.DeleteFunc(app.reached(startAction), isRunning)
	if len(waiting) == 0 {
		return
	}
	if app.Power != started && !app.running() {
		pl.p.Do(startCall(app), core.Change{Path: path, Before: poweredOff, After: poweredOn})
		for _, m := range waiting {
			pl.setPower(m.vm, types.VirtualMachinePowerStatePoweredOn)
		}
		app.Power = started
		return
	}
	var earlier []member // those that this run starts, of the latest start order so far
	for _, m := range app.members() {
		due := m.due()
		if !due && !pl.didStart(m) {
			continue
		}
		if len(earlier) > 0 && core.Or(earlier[0].Order, 0) != core.Or(m.Order, 0) {
			pl.awaitGroup(app, earlier)
			earlier = nil
		}
		earlier = append(earlier, m)
		switch {
		case !due:
		case m.vm == nil:
			pl.start(m.node, pathOf(m)+"power_state")
		default:
			pl.p.Do(step.Power{VM: m.vm.Target(), Op: step.PowerOn},
				core.Change{Path: pl.powerPath(app, m), Before: powerOf(m), After: poweredOn})
			pl.setPower(m.vm, types.VirtualMachinePowerStatePoweredOn)
		}
	}
}

// due reports whether starting its vApp would start the member, or something in it.
func (m member) due() bool {
	switch {
	case core.Or(m.StartAction, "") == noAction:
		return false
	case m.vm != nil:
		return !m.vm.Running()
	}
	return slices.ContainsFunc(m.node.members(), member.due)
}

func (pl *planner) didStart(m member) bool {
	return core.Did(pl.f.Done, func(s step.Power) bool { return s.VM.Ref == m.ref }) ||
		step.Called(pl.f.Done, func(r types.PowerOnVApp_Task) bool { return r.This == m.ref })
}

func (pl *planner) awaitGroup(app *node, group []member) {
	wait := step.AwaitStartGroup{VApp: app.Ref, Name: app.Name, Order: core.Or(group[0].Order, 0)}
	for _, m := range group {
		wait.Delay = max(wait.Delay, time.Duration(core.Or(m.StartDelay, 0))*time.Second)
		if m.vm != nil && core.Or(m.WaitForGuest, false) {
			wait.Guests = append(wait.Guests, m.ref)
		}
	}
	if len(wait.Guests) < len(group) {
		wait.Guests = nil
	}
	if wait.Delay > 0 && !core.Did(pl.f.Done, func(s step.AwaitStartGroup) bool { return s.ID() == wait.ID() }) {
		pl.p.Do(wait)
	}
}

func (pl *planner) powerPath(app *node, m member) string {
	if app != pl.app {
		m.name = app.Name + "/" + m.name
	}
	return pathOf(m) + "power_state"
}

func (pl *planner) powerOff() {
	pl.stop(pl.app, core.Change{Path: "state", Before: poweredOn, After: poweredOff})
	if left := pl.app.runningVMs(); len(left) > 0 {
		pl.p.Warn("a stop_action of none leaves %s running", core.List(names(left)))
	}
}

// stop has the server stop the members as their stop actions say.
func (pl *planner) stop(app *node, changes ...core.Change) {
	running := slices.DeleteFunc(app.reached(stopAction), func(m member) bool { return !isRunning(m) })
	if len(running) == 0 {
		return
	}
	pl.p.Do(stopCall(app), changes...)
	for _, m := range running {
		if core.Or(m.StopAction, "") == "suspend" {
			pl.setPower(m.vm, types.VirtualMachinePowerStateSuspended)
		} else {
			pl.setPower(m.vm, types.VirtualMachinePowerStatePoweredOff)
		}
	}
	app.Power = stopped
}

func (pl *planner) setPower(vm *site.VM, power types.VirtualMachinePowerState) {
	vm.Runtime.PowerState = power
	if !vm.Running() {
		vm.Guest = types.GuestInfo{}
	}
	pl.touch(vm)
}

// powerOf is a member's power in a task's terms. A vApp is on while any VM in it runs.
func powerOf(m member) string {
	switch {
	case m.vm == nil && m.node.running(), m.vm != nil && m.vm.Running():
		return poweredOn
	case m.vm == nil || m.vm.Off():
		return poweredOff
	}
	return "suspended"
}
