package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

var errTooLong = errors.New("timed out")

// watchVM polls some properties of a VM until done accepts them, or fails with errTooLong.
func (c *Client) watchVM(
	ctx context.Context, vm ref, paths string, timeout time.Duration, done func(*site.VM) bool,
) error {
	return poll(ctx, func(waited time.Duration) (bool, error) {
		now, err := readOne[mo.VirtualMachine](ctx, c, vm, paths)
		if err != nil {
			return false, err
		}
		if now == nil {
			return false, errors.New("the VM has been deleted")
		}
		finished := done(&site.VM{Runtime: now.Runtime, Guest: core.Or(now.Guest, types.GuestInfo{})})
		if !finished && waited >= timeout {
			return false, errTooLong
		}
		return finished, nil
	})
}

// Somebody else may stop and start a VM between two polls, which only its boot time shows.
const bootProperties = "runtime.powerState runtime.bootTime"

func (c *Client) awaitPowerOff(ctx context.Context, s step.AwaitPowerOff) error {
	err := c.watchVM(ctx, s.VM.Ref, bootProperties, s.Timeout, func(vm *site.VM) bool {
		return vm.Off() || vm.Boot() != s.Boot
	})
	switch {
	case errors.Is(err, errTooLong) && s.Lenient:
		return core.ErrTimedOut
	case errors.Is(err, errTooLong):
		return fmt.Errorf("it was still running after %s, and may yet stop. "+
			"Raise shutdown_timeout, or set force to cut the power then", s.Timeout)
	case err != nil:
		return core.Mark(err, core.ErrUnsure)
	}
	return nil
}

func (c *Client) awaitTools(ctx context.Context, s step.AwaitTools) error {
	err := c.watchVM(ctx, s.VM.Ref, bootProperties+" guest.toolsRunningStatus", s.Timeout, func(vm *site.VM) bool {
		return vm.ToolsRunning() || !vm.Running() || vm.Boot() != s.Boot
	})
	if errors.Is(err, errTooLong) {
		return core.ErrTimedOut
	}
	return err
}

// awaitAddress outlasts a stop, which may be half of another task's restart.
func (c *Client) awaitAddress(ctx context.Context, s step.AwaitAddress) error {
	var last *site.VM
	err := c.watchVM(ctx, s.VM.Ref, "guest runtime.powerState", s.Timeout, func(vm *site.VM) bool {
		last = vm
		v4, v6 := site.Addresses(vm.Guest)
		return vm.Running() && v4+v6 != ""
	})
	switch {
	case !errors.Is(err, errTooLong):
		return err
	case !last.Running():
		return errors.New("the VM has stopped. Look at its console")
	}
	return fmt.Errorf("the guest reported none on its NICs in %s (Tools: %s). "+
		"Check that VMware Tools runs and a NIC is connected, or raise wait_for_ip_address_timeout",
		s.Timeout, cmp.Or(last.Guest.ToolsRunningStatus, "unknown"))
}

// A filter matches only an event's own type, so each kind of failure is listed.
var customizationEvents = []string{
	"VmStartingEvent", "VmPoweredOnEvent", "DrsVmPoweredOnEvent",
	"CustomizationSucceeded", "CustomizationFailed", "CustomizationUnknownFailure",
	"CustomizationSysprepFailed", "CustomizationLinuxIdentityFailed", "CustomizationNetworkSetupFailed",
}

func (c *Client) awaitCustomization(ctx context.Context, s step.AwaitCustomization) error {
	request := types.QueryEvents{This: *c.content.EventManager, Filter: types.EventFilterSpec{
		Entity: &types.EventFilterSpecByEntity{
			Entity: s.VM.Ref, Recursion: types.EventFilterSpecRecursionOptionSelf,
		},
		EventTypeId: customizationEvents,
	}}
	return poll(ctx, func(waited time.Duration) (bool, error) {
		found, err := methods.QueryEvents(ctx, c.read, &request)
		if err != nil {
			return false, err
		}
		switch verdict := newest(found.Returnval).(type) {
		case *types.CustomizationSucceeded:
			return true, nil
		case types.BaseCustomizationFailed:
			failure := verdict.GetCustomizationFailed()
			return false, fmt.Errorf("it failed in the guest: %s",
				cmp.Or(failure.FullFormattedMessage, failure.Reason, "see its log "+failure.LogLocation))
		}
		if waited >= s.Timeout {
			return false, fmt.Errorf("the guest had not finished it after %s. Look at its console, or raise %s",
				s.Timeout, s.Option)
		}
		return false, nil
	})
}

// newest picks by key, which grows with each event. A verdict older than the latest power-on is an earlier run's.
func newest(events []types.BaseEvent) types.BaseEvent {
	if len(events) == 0 {
		return nil
	}
	return slices.MaxFunc(events, func(a, b types.BaseEvent) int {
		return cmp.Compare(a.GetEvent().Key, b.GetEvent().Key)
	})
}

func (c *Client) customizationSpec(ctx context.Context, q site.CustomizationSpec) (*types.CustomizationSpec, error) {
	item, err := methods.GetCustomizationSpec(ctx, c.read, &types.GetCustomizationSpec{
		This: *c.content.CustomizationSpecManager, Name: q.Name,
	})
	if fault.Is(err, &types.NotFound{}) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read customization specification %q: %w", q.Name, err)
	}
	return &item.Returnval.Spec, nil
}
