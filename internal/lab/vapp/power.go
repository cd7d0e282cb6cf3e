package vapp

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

// A vApp's members start and stop in order, but the lab does not wait out their delays.
func installVAppPower(l *kernel.Lab) {
	kernel.OnWrite(l, powerOnVApp)
	kernel.OnWrite(l, powerOffVApp)
}

// stateOf is started while any VM below the vApp runs, so an empty vApp is always stopped.
func stateOf(l *kernel.Lab, app *mo.VirtualApp) types.VirtualAppVAppState {
	if slices.ContainsFunc(vmsBelow(l, &app.ResourcePool), (*machine.VM).IsRunning) {
		return types.VirtualAppVAppStateStarted
	}
	return types.VirtualAppVAppStateStopped
}

func requireStopped(l *kernel.Lab, app *mo.VirtualApp) vim.Fault {
	if stateOf(l, app) == types.VirtualAppVAppStateStarted {
		return &types.InvalidPowerState{ExistingState: machine.PoweredOn}
	}
	return nil
}

func startSequence(l *kernel.Lab, app *mo.VirtualApp) []types.VAppEntityConfigInfo {
	listMembers(l, app)
	return slices.SortedStableFunc(slices.Values(app.VAppConfig.EntityConfig), func(
		a, b types.VAppEntityConfigInfo,
	) int {
		return cmp.Compare(a.StartOrder, b.StartOrder)
	})
}

// powerOnVApp leaves earlier members running if one fails to start.
func powerOnVApp(c *kernel.Call, app *mo.VirtualApp, _ *types.PowerOnVApp_Task) (any, vim.Fault) {
	if f := requireStopped(c.Lab, app); f != nil {
		return nil, f
	}
	for _, member := range startSequence(c.Lab, app) {
		var start any = &types.PowerOnVM_Task{This: *member.Key}
		if member.Key.Type == "VirtualApp" {
			start = &types.PowerOnVApp_Task{This: *member.Key}
		}
		if member.StartAction == "none" {
			continue
		}
		if _, f := c.Do(start); f != nil {
			return nil, f
		}
	}
	return nil, nil
}

func powerOffVApp(c *kernel.Call, app *mo.VirtualApp, req *types.PowerOffVApp_Task) (any, vim.Fault) {
	if stateOf(c.Lab, app) == types.VirtualAppVAppStateStopped {
		return nil, &types.InvalidPowerState{ExistingState: machine.PoweredOff}
	}
	for _, member := range slices.Backward(startSequence(c.Lab, app)) {
		if req.Force {
			member.StopAction = "powerOff"
		}
		if f := stopMember(c.Lab, member, req.Force); f != nil {
			return nil, f
		}
	}
	return nil, nil
}

// stopMember treats a guest shutdown as over at once: after the stop delay, power is cut anyway.
func stopMember(l *kernel.Lab, member types.VAppEntityConfigInfo, force bool) (f vim.Fault) {
	r := *member.Key
	switch nested := kernel.Get[*mo.VirtualApp](l, r); {
	case member.StopAction == "none":
	case nested != nil && stateOf(l, nested) == types.VirtualAppVAppStateStarted:
		_, f = l.Do(&types.PowerOffVApp_Task{This: r, Force: force})
	case nested != nil || !kernel.Get[*machine.VM](l, r).IsRunning():
	case member.StopAction == "suspend":
		_, f = l.Do(&types.SuspendVM_Task{This: r})
	default:
		_, f = l.Do(&types.PowerOffVM_Task{This: r})
	}
	return f
}
