package esxishell

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/step"
)

const autostartVerb = "hostsvc/autostartmanager/update_autostartentry"

func (w *Writer) setAutostart(ctx context.Context, s step.SetAutostart) error {
	manager, err := observe[mo.HostAutoStartManager](ctx, w, s.Manager, "config")
	if err != nil {
		return err
	}
	// vim-cmd takes an order of 0, or one that leaves a gap, and damages the whole list with it.
	last := int32(1)
	for _, entry := range manager.Config.PowerInfo {
		if entry.Key != s.VM.Ref && entry.StartOrder > 0 {
			last++
		}
	}
	if order := s.Entry.StartOrder; order == 0 || order > last {
		return fmt.Errorf("autostart.order is %d, and the host's list allows no gap: give one from 1 to %d",
			order, last)
	}
	t := &transaction{}
	t.lock(autostartVerb)
	t.vimCmd(autostartVerb, append([]string{s.VM.Ref.Value}, autostartArgs(s.Entry)...)...)
	t.changed()
	if s.EnableHost {
		t.vimCmd("hostsvc/autostartmanager/enable_autostart", "true")
	}
	return w.send(ctx, t)
}

func autostartArgs(entry types.AutoStartPowerInfo) []string {
	const hostDefault = "systemDefault"
	return []string{
		cmp.Or(entry.StartAction, "none"), fmt.Sprint(entry.StartDelay), fmt.Sprint(entry.StartOrder),
		cmp.Or(entry.StopAction, hostDefault), fmt.Sprint(entry.StopDelay),
		cmp.Or(string(entry.WaitForHeartbeat), hostDefault),
	}
}
