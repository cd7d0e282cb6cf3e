package lab

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	const prefix = "hostsvc/autostartmanager/"
	addVerb(prefix+"get_defaults", "", func(t *tool, _ verbArgs) int { return t.dump("", t.autostartConfig().Defaults) })
	addVerb(prefix+"get_autostartseq", "", func(t *tool, _ verbArgs) int { return t.dump("", t.autostartConfig().PowerInfo) })
	addVerb(prefix+"enable_autostart", "b", func(t *tool, args verbArgs) int {
		return t.changeAutostart(types.HostAutoStartManagerConfig{Defaults: &types.AutoStartDefaults{Enabled: new(args.flag(0))}})
	})
	addVerb(prefix+"update_autostartentry", "sssnsss", autostartFromShell)
}

func (t *tool) autostartConfig() *types.HostAutoStartManagerConfig {
	forgetDepartedVMs(t.hosts[0])
	return t.hosts[0].Config.AutoStart
}

func (t *tool) changeAutostart(spec types.HostAutoStartManagerConfig) int {
	return t.apply(&types.ReconfigureAutostart{This: *t.hosts[0].ConfigManager.AutoStartManager, Spec: spec})
}

func autostartFromShell(t *tool, args verbArgs) int {
	m, f := t.vmByID(args.text(0))
	if f != nil {
		return t.report(f)
	}
	delay := func(i int) int32 {
		if args.text(i) == "systemDefault" {
			return -1
		}
		return int32(args.number(i))
	}
	entry := types.AutoStartPowerInfo{
		Key: m.Self, StartAction: args.text(1), StartDelay: delay(2), StartOrder: int32(args.number(3)),
		StopAction: args.text(4), StopDelay: delay(5), WaitForHeartbeat: types.AutoStartWaitHeartbeatSetting(args.text(6)),
	}
	config, isThisVM := t.autostartConfig(), func(e types.AutoStartPowerInfo) bool { return e.Key == m.Self }
	if others := orderedCount(slices.DeleteFunc(slices.Clone(config.PowerInfo), isThisVM)); entry.StartOrder == 0 || entry.StartOrder > others+1 {
		t.violate("the autostart order %d, with %d other VMs in order, damaged the list", entry.StartOrder, others)
		config.PowerInfo = nil
		t.process.Changed()
		return 0
	}
	// PowerOff is no start action of the API, yet scripts disable an entry with it.
	if strings.EqualFold(entry.StartAction, "PowerOff") {
		entry.StartAction = "none"
	}
	status := t.changeAutostart(types.HostAutoStartManagerConfig{PowerInfo: []types.AutoStartPowerInfo{entry}})
	if i := slices.IndexFunc(config.PowerInfo, isThisVM); status == 0 && i >= 0 {
		config.PowerInfo[i].StartAction = args.text(1)
	}
	return status
}
