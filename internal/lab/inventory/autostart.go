package inventory

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// autoStarter is a host's HostAutoStartManager. The host's config.autoStart points at its Config.
type autoStarter struct {
	mo.HostAutoStartManager
	host *mo.HostSystem
}

func installAutostart(l *kernel.Lab) {
	kernel.OnWrite(l, reconfigureAutostart)
	kernel.Computed(l, "config", func(_ *kernel.Call, m *autoStarter) any {
		ForgetDepartedVMs(m.host)
		return m.Config
	})
}

func addAutoStarter(l *kernel.Lab, host *mo.HostSystem) {
	m := &autoStarter{host: host}
	m.Self = l.FixedRef("HostAutoStartManager", "autoStartManager-", "ha-autostart-mgr")
	m.Config.Defaults = &types.AutoStartDefaults{
		Enabled: new(false), StartDelay: 120, StopDelay: 120, WaitForHeartbeat: new(false), StopAction: "PowerOff",
	}
	l.Objects[m.Self], host.ConfigManager.AutoStartManager, host.Config.AutoStart = m, new(m.Self), &m.Config
}

// ForgetDepartedVMs drops the autostart entries of VMs that have left the host.
func ForgetDepartedVMs(host *mo.HostSystem) {
	config := host.Config.AutoStart
	config.PowerInfo = closeOrderGaps(slices.DeleteFunc(config.PowerInfo, func(e types.AutoStartPowerInfo) bool {
		return !slices.Contains(host.Vm, e.Key)
	}))
}

// reconfigureAutostart changes the defaults that are set and the VMs that are listed. A VM whose
// two actions are none leaves the list.
func reconfigureAutostart(_ *kernel.Call, m *autoStarter, req *types.ReconfigureAutostart) (any, vim.Fault) {
	if !vim.IsConnected(m.host) {
		return nil, vim.HostNotConnected()
	}
	ForgetDepartedVMs(m.host)
	config := vim.Clone(m.Config)
	vim.Overlay(config.Defaults, req.Spec.Defaults)
	if !isOneOfFold(config.Defaults.StopAction, "none", "powerOff", "guestShutdown", "suspend") {
		return nil, vim.InvalidArgument("spec.defaults.stopAction")
	}
	for _, entry := range req.Spec.PowerInfo {
		others := closeOrderGaps(slices.DeleteFunc(config.PowerInfo, func(e types.AutoStartPowerInfo) bool {
			return e.Key == entry.Key
		}))
		if f := checkAutostart(m.host, entry, OrderedCount(others)); f != nil {
			return nil, f
		}
		if entry.StartOrder > 0 {
			others = slices.Insert(others, int(entry.StartOrder)-1, entry)
		} else if !strings.EqualFold(entry.StartAction, "none") || !strings.EqualFold(entry.StopAction, "none") {
			others = append(others, entry)
		}
		config.PowerInfo = closeOrderGaps(others)
	}
	m.Config = config
	return nil, nil
}

func checkAutostart(host *mo.HostSystem, e types.AutoStartPowerInfo, ordered int32) vim.Fault {
	switch {
	case !slices.Contains(host.Vm, e.Key):
		return vim.InvalidArgument("spec.powerInfo.key")
	case !isOneOfFold(e.StartAction, "none", "powerOn"):
		return vim.InvalidArgument("spec.powerInfo.startAction")
	case !isOneOfFold(e.StopAction, "none", "systemDefault", "powerOff", "guestShutdown", "suspend"):
		return vim.InvalidArgument("spec.powerInfo.stopAction")
	case !slices.Contains(e.WaitForHeartbeat.Values(), e.WaitForHeartbeat):
		return vim.InvalidArgument("spec.powerInfo.waitForHeartbeat")
	case e.StartDelay < -1 || e.StopDelay < -1:
		return vim.InvalidArgument("spec.powerInfo.delay")
	case e.StartOrder != -1 && (e.StartOrder < 1 || e.StartOrder > ordered+1 ||
		strings.EqualFold(e.StartAction, "none")):
		return vim.InvalidArgument("spec.powerInfo.startOrder")
	}
	return nil
}

// closeOrderGaps numbers the entries that have an order, which the list holds first and in sequence.
func closeOrderGaps(entries []types.AutoStartPowerInfo) []types.AutoStartPowerInfo {
	for i := range OrderedCount(entries) {
		entries[i].StartOrder = i + 1
	}
	return entries
}

// OrderedCount counts the entries that have a place in the start order.
func OrderedCount(entries []types.AutoStartPowerInfo) (n int32) {
	for _, e := range entries {
		if e.StartOrder > 0 {
			n++
		}
	}
	return n
}

func isOneOfFold(value string, choices ...string) bool {
	return slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(value, choice) })
}
