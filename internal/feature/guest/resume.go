package guest

import (
	"slices"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// resumeMark is what a killed task leaves on a VM that it meant to power on. Where state says that
// the VM is to be on, running the task again does so anyway, and there is no mark.
type resumeMark struct {
	present bool
	// honoured means that this task could have left the mark, and so powers the VM on.
	honoured bool
}

func (g *planner) mayLeaveMark() bool {
	saysPower := slices.Contains([]string{PoweredOn, Restarted, PoweredOff, ShutdownGuest}, g.State)
	return !saysPower && (g.AllowPowerCycling || g.ForAddress || g.ForCustomization)
}

func (g *planner) readResumeMark() {
	if !g.server.Shell {
		g.resume.present = g.vm.Setting(step.ResumeKey) != ""
	} else if file := g.vm.Near.PathOf(g.vm.Config.Files.VmPathName).Dir().Join(step.ResumeFile); g.mayLeaveMark() && !site.IsPlanned(g.vm.Ref) {
		if store := hardware.DatastoreOf(g.vm, file); store != nil {
			info, _ := core.Ask(g.facts, site.FileAt{Location: g.vm.Near.On(store, file.File)})
			g.resume.present = info != nil
		}
	}
	g.resume.honoured = g.resume.present && g.mayLeaveMark()
}

// markResume is tried once. A server that will not keep the key on a running VM does not stop the task.
func (g *planner) markResume() {
	if g.mayLeaveMark() && !g.resume.present && !core.Did(g.facts.Done, func(s step.MarkResume) bool { return s.Set }) {
		g.plan.Do(step.MarkResume{VM: g.vm.Target(), Set: true})
		g.resume.present = true
	}
}

// clearResumeMark leaves the mark to the task that made it, unless this one settles the power itself.
func (g *planner) clearResumeMark() {
	if g.resume.present && !g.vm.Config.Template && (g.vm.Running() || g.State != Present) {
		g.plan.Do(step.MarkResume{VM: g.vm.Target()})
		g.vm, _ = hardware.WithSettings(g.vm, hardware.Setting{Key: step.ResumeKey})
	}
}

// planRescue says how to leave the VM if the task fails now: running if the task stopped it, and a template if it was one.
func (g *planner) planRescue() {
	vm, failed := g.vm.Target(), core.Copy(g.facts.Failed)
	if core.Did(g.facts.Done, func(s step.MarkTemplate) bool { return !s.Template }) && core.Or(g.IsTemplate, false) && !g.vm.Config.Template {
		g.plan.Rescue = append(g.plan.Rescue, step.MarkTemplate{VM: vm, Template: true})
	}
	if g.State == PoweredOff || g.State == ShutdownGuest {
		return
	}
	lost, _ := failed.Step.(step.Power)
	stopping := g.did(step.Shutdown, step.PowerOff) || failed.Unsure && (lost.Op == step.Shutdown || lost.Op == step.PowerOff)
	restarted := g.did(step.PowerOn) || lost.Op == step.PowerOn && failed.Unsure && g.vm.Running()
	_, waited := failed.Step.(step.AwaitPowerOff)
	switch {
	case stopping && g.vm.Off():
		g.plan.Rescue = append(g.plan.Rescue, step.Power{VM: vm, Op: step.PowerOn})
		g.rescueCustomization()
	case stopping && !restarted && waited && !failed.Unsure:
		return // the guest may still stop, and the mark then lets the next run start it
	case stopping && !restarted:
		g.plan.Rescue = append(g.plan.Rescue, step.AwaitPowerOff{VM: vm, Timeout: g.shutdownTimeout()}, step.Power{VM: vm, Op: step.PowerOn})
	case !g.vm.Running():
		return
	}
	if g.resume.present {
		g.plan.Rescue = append(g.plan.Rescue, step.MarkResume{VM: vm})
	}
}
