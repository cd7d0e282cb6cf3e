package guest

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

// stopping reports whether this run has told the VM to stop, and nobody has started it since.
func (g *planner) stopping() bool {
	for _, done := range slices.Backward(g.facts.Done) {
		if s, ok := done.Step.(step.Power); ok {
			return (s.Op == step.Shutdown || s.Op == step.PowerOff) && s.From == g.vm.Boot()
		}
	}
	return false
}

// awaitedPowerOff returns how this run's wait for the end of the present boot ended.
func (g *planner) awaitedPowerOff() (waited, timedOut bool) {
	for _, done := range g.facts.Done {
		if s, ok := done.Step.(step.AwaitPowerOff); ok && s.Boot == g.vm.Boot() {
			waited, timedOut = true, done.TimedOut
		}
	}
	return waited, timedOut
}

// shutDown asks the guest and waits. It cuts the power only with force, and only of a boot that had its time:
// a VM that somebody else has started again is asked again.
func (g *planner) shutDown(changes ...core.Change) {
	waited, timedOut := g.awaitedPowerOff()
	wait := step.AwaitPowerOff{VM: g.vm.Target(), Boot: g.vm.Boot(), Timeout: g.shutdownTimeout(), Lenient: g.Force}
	switch {
	case g.stopping() && g.did(step.Shutdown) && !waited:
		g.plan.Do(wait, changes...)
	case !timedOut && g.awaitTools():
		g.markResume()
		g.power(step.Shutdown, changes...)
		g.plan.Do(wait)
	case g.Force:
		g.markResume()
		g.power(step.PowerOff, changes...)
	case !g.vm.Running():
		g.plan.Refuse("it is suspended, so its guest cannot be shut down. " +
			"Resume it first with state: poweredon, or set force to discard the suspended state")
	default:
		g.plan.Refuse("the guest cannot be shut down cleanly, since VMware Tools is not running in it. " +
			"Stop it yourself, or set force to cut the power")
	}
	g.becomes(types.VirtualMachinePowerStatePoweredOff)
}

// awaitTools reports whether Tools runs, or will after the wait that it plans. Uptime does not show a reboot
// from within, so a guest that has Tools gets its time wherever the power would be cut or a restart is under way.
func (g *planner) awaitTools() bool {
	if g.vm.ToolsRunning() || !g.vm.Running() || !g.vm.HasTools() {
		return g.vm.ToolsRunning()
	}
	wait, worthIt := g.vm.AwaitTools(g.facts, g.shutdownTimeout())
	if !worthIt || !g.Force && !g.resume.present && wait.Earlier == 0 && !g.vm.Booting(g.facts) {
		return false
	}
	if wait.Earlier >= 2*powerAttempts {
		g.plan.Refuse("its guest keeps restarting. Stop what restarts it, and run the task again")
	}
	g.plan.Do(wait)
	return true
}
