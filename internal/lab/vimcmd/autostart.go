package vimcmd

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/inventory"
	"plumb.vmware/internal/lab/kernel"
)

func installAutostart(l *kernel.Lab) {
	const prefix = "hostsvc/autostartmanager/"
	addVerb(l, prefix+"get_defaults", "", func(t *hostd.Tool, _ verbArgs) int {
		return dump(t, "", autostartConfig(t).Defaults)
	})
	addVerb(l, prefix+"get_autostartseq", "", func(t *hostd.Tool, _ verbArgs) int {
		return dump(t, "", autostartConfig(t).PowerInfo)
	})
	addVerb(l, prefix+"enable_autostart", "b", func(t *hostd.Tool, args verbArgs) int {
		return changeAutostart(t, types.HostAutoStartManagerConfig{
			Defaults: &types.AutoStartDefaults{Enabled: new(args.flag(0))},
		})
	})
	addVerb(l, prefix+"update_autostartentry", "sssnsss", autostartFromShell)
}

func autostartConfig(t *hostd.Tool) *types.HostAutoStartManagerConfig {
	inventory.ForgetDepartedVMs(t.Hosts[0])
	return t.Hosts[0].Config.AutoStart
}

func changeAutostart(t *hostd.Tool, spec types.HostAutoStartManagerConfig) int {
	return t.Apply(&types.ReconfigureAutostart{This: *t.Hosts[0].ConfigManager.AutoStartManager, Spec: spec})
}

func autostartFromShell(t *hostd.Tool, args verbArgs) int {
	m, f := vmByID(t.Lab, args.text(0))
	if f != nil {
		return t.Report(f)
	}
	delay := func(i int) int32 {
		if args.text(i) == "systemDefault" {
			return -1
		}
		return int32(args.number(i))
	}
	entry := types.AutoStartPowerInfo{
		Key: m.Self, StartAction: args.text(1), StartDelay: delay(2), StartOrder: int32(args.number(3)),
		StopAction: args.text(4), StopDelay: delay(5),
		WaitForHeartbeat: types.AutoStartWaitHeartbeatSetting(args.text(6)),
	}
	config, isThisVM := autostartConfig(t), func(e types.AutoStartPowerInfo) bool { return e.Key == m.Self }
	if others := inventory.OrderedCount(slices.DeleteFunc(slices.Clone(config.PowerInfo),
		isThisVM)); entry.StartOrder == 0 || entry.StartOrder > others+1 {
		t.Violate("the autostart order %d, with %d other VMs in order, damaged the list", entry.StartOrder, others)
		config.PowerInfo = nil
		t.Process.Changed()
		return 0
	}
	// PowerOff is no start action of the API, yet scripts disable an entry with it.
	if strings.EqualFold(entry.StartAction, "PowerOff") {
		entry.StartAction = "none"
	}
	status := changeAutostart(t, types.HostAutoStartManagerConfig{PowerInfo: []types.AutoStartPowerInfo{entry}})
	if i := slices.IndexFunc(config.PowerInfo, isThisVM); status == 0 && i >= 0 {
		config.PowerInfo[i].StartAction = args.text(1)
	}
	return status
}
