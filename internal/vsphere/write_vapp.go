package vsphere

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

func (c *Client) awaitVApp(ctx context.Context, s step.AwaitVApp) error {
	return poll(ctx, func(waited time.Duration) (bool, error) {
		app, err := readOne[mo.VirtualApp](ctx, c, s.VApp, "summary")
		summary, ok := core.Or(app, mo.VirtualApp{}).Summary.(*types.VirtualAppSummary)
		if !ok {
			return true, err
		}
		state := summary.VAppState
		if state == types.VirtualAppVAppStateStarted || state == types.VirtualAppVAppStateStopped {
			return true, nil
		}
		if waited > c.config.Timeout {
			return false, fmt.Errorf("it is still %s after %s; raise timeout if its members are only slow",
				state, c.config.Timeout)
		}
		return false, nil
	})
}

func (c *Client) awaitStartGroup(ctx context.Context, s step.AwaitStartGroup) error {
	return poll(ctx, func(waited time.Duration) (bool, error) {
		if len(s.Guests) == 0 || waited >= s.Delay {
			return waited >= s.Delay, nil
		}
		const running = string(types.VirtualMachineToolsRunningStatusGuestToolsRunning)
		for _, guest := range s.Guests {
			vm, err := readOne[mo.VirtualMachine](ctx, c, guest, "guest.toolsRunningStatus")
			if vm == nil || vm.Guest == nil || vm.Guest.ToolsRunningStatus != running {
				return false, err
			}
		}
		return true, nil
	})
}

func (c *Client) awaitForeignTask(ctx context.Context, s step.AwaitTask) error {
	if _, err := c.awaitTask(ctx, s.Task); errors.Is(err, core.ErrUnsure) {
		return err
	}
	return nil
}
