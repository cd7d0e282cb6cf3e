package lab

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// A vApp's members start and stop in order, but the lab does not wait out their delays.
func init() {
	onWrite(powerOnVApp)
	onWrite(powerOffVApp)
}

// vAppState is started while any VM below the vApp runs, so an empty vApp is always stopped.
func (l *Lab) vAppState(app *mo.VirtualApp) types.VirtualAppVAppState {
	if slices.ContainsFunc(l.vmsBelow(&app.ResourcePool), (*vm).isRunning) {
		return types.VirtualAppVAppStateStarted
	}
	return types.VirtualAppVAppStateStopped
}

func (l *Lab) requireStopped(app *mo.VirtualApp) fault {
	if l.vAppState(app) == types.VirtualAppVAppStateStarted {
		return &types.InvalidPowerState{ExistingState: poweredOn}
	}
	return nil
}

func (l *Lab) startSequence(app *mo.VirtualApp) []types.VAppEntityConfigInfo {
	l.listMembers(app)
	return slices.SortedStableFunc(slices.Values(app.VAppConfig.EntityConfig), func(a, b types.VAppEntityConfigInfo) int {
		return cmp.Compare(a.StartOrder, b.StartOrder)
	})
}

// powerOnVApp leaves earlier members running if one fails to start.
func powerOnVApp(c *call, app *mo.VirtualApp, _ *types.PowerOnVApp_Task) (any, fault) {
	if f := c.requireStopped(app); f != nil {
		return nil, f
	}
	for _, member := range c.startSequence(app) {
		var start any = &types.PowerOnVM_Task{This: *member.Key}
		if member.Key.Type == "VirtualApp" {
			start = &types.PowerOnVApp_Task{This: *member.Key}
		}
		if member.StartAction == "none" {
			continue
		}
		if _, f := c.do(start); f != nil {
			return nil, f
		}
	}
	return nil, nil
}

func powerOffVApp(c *call, app *mo.VirtualApp, req *types.PowerOffVApp_Task) (any, fault) {
	if c.vAppState(app) == types.VirtualAppVAppStateStopped {
		return nil, &types.InvalidPowerState{ExistingState: poweredOff}
	}
	for _, member := range slices.Backward(c.startSequence(app)) {
		if req.Force {
			member.StopAction = "powerOff"
		}
		if f := c.stopMember(member, req.Force); f != nil {
			return nil, f
		}
	}
	return nil, nil
}

// stopMember treats a guest shutdown as over at once: after the stop delay, power is cut anyway.
func (l *Lab) stopMember(member types.VAppEntityConfigInfo, force bool) (f fault) {
	r := *member.Key
	switch nested := get[*mo.VirtualApp](l, r); {
	case member.StopAction == "none":
	case nested != nil && l.vAppState(nested) == types.VirtualAppVAppStateStarted:
		_, f = l.do(&types.PowerOffVApp_Task{This: r, Force: force})
	case nested != nil || !get[*vm](l, r).isRunning():
	case member.StopAction == "suspend":
		_, f = l.do(&types.SuspendVM_Task{This: r})
	default:
		_, f = l.do(&types.PowerOffVM_Task{This: r})
	}
	return f
}
