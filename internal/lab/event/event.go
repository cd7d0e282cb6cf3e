// Package event holds the event log and its collectors.
package event

import (
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

const keptEvents, eventsPerQuery = 20000, 1000

type eventLog struct{ events []types.BaseEvent }

// eventCollector reads the events that match a filter, from the oldest on.
type eventCollector struct {
	mo.EventHistoryCollector
	filter   types.EventFilterSpec
	pageSize int
	lastRead int32
}

// Install adds the rules of this package to a lab.
func Install(l *kernel.Lab) {
	kernel.OnRead(l, func(c *kernel.Call, _ *mo.EventManager, req *types.QueryEvents) (any, vim.Fault) {
		limit := eventsPerQuery
		if req.Filter.MaxCount > 0 {
			limit = min(limit, int(req.Filter.MaxCount))
		}
		return newestFirst(eventsFor(c.Lab, req.Filter), limit), nil
	})
	kernel.OnRead(l, func(c *kernel.Call, _ *mo.EventManager, req *types.CreateCollectorForEvents) (any, vim.Fault) {
		collector := &eventCollector{filter: req.Filter, pageSize: 10}
		collector.Self = c.SessionRef("EventHistoryCollector")
		c.Session.Objects[collector.Self] = collector
		return collector.Self, nil
	})
	kernel.Computed(l, "latestPage", func(c *kernel.Call, collector *eventCollector) any {
		return newestFirst(eventsFor(c.Lab, collector.filter), collector.pageSize)
	})
	kernel.OnRead(l, func(_ *kernel.Call, collector *eventCollector, req *types.SetCollectorPageSize) (any, vim.Fault) {
		collector.pageSize = max(0, int(req.MaxCount))
		return nil, nil
	})
	kernel.OnRead(l, func(_ *kernel.Call, collector *eventCollector, _ *types.RewindCollector) (any, vim.Fault) {
		collector.lastRead = 0
		return nil, nil
	})
	kernel.OnRead(l, func(c *kernel.Call, collector *eventCollector, req *types.ReadNextEvents) (any, vim.Fault) {
		var unread []types.BaseEvent
		for _, event := range eventsFor(c.Lab, collector.filter) {
			if key := event.GetEvent().Key; key > collector.lastRead && len(unread) < int(req.MaxCount) {
				unread, collector.lastRead = append(unread, event), key
			}
		}
		return unread, nil
	})
	kernel.OnRead(l, func(c *kernel.Call, collector *eventCollector, _ *types.DestroyCollector) (any, vim.Fault) {
		delete(c.Session.Objects, collector.Self)
		return nil, nil
	})
}

// Post adds an event about a VM to the log.
func Post(l *kernel.Lab, v *machine.VM, event types.BaseEvent, what string) {
	l.Serial++
	*event.GetEvent() = types.Event{
		Key: int32(l.Serial), ChainId: int32(l.Serial), CreatedTime: time.Now(),
		FullFormattedMessage: v.Name + " " + what,
		Vm: &types.VmEventArgument{
			EntityEventArgument: types.EntityEventArgument{Name: v.Name}, Vm: v.Self,
		},
	}
	log := kernel.State[eventLog](l)
	log.events = append(log.events[max(0, len(log.events)-keptEvents):], event)
}

// eventsFor matches an event by its own type only, since the API promises no more.
func eventsFor(l *kernel.Lab, filter types.EventFilterSpec) []types.BaseEvent {
	kinds := slices.Concat(filter.EventTypeId, filter.Type)
	var found []types.BaseEvent
	for _, event := range kernel.State[eventLog](l).events {
		e := event.GetEvent()
		switch span := filter.Time; {
		case len(kinds) > 0 && !slices.Contains(kinds, vim.TypeName(event)):
		case filter.Entity != nil && !concerns(l, e.Vm.Vm, *filter.Entity):
		case span != nil && span.BeginTime != nil && e.CreatedTime.Before(*span.BeginTime):
		case span != nil && span.EndTime != nil && e.CreatedTime.After(*span.EndTime):
		default:
			found = append(found, event)
		}
	}
	return found
}

func concerns(l *kernel.Lab, subject vim.Ref, scope types.EventFilterSpecByEntity) bool {
	for at := &subject; at != nil; {
		e, ok := kernel.Lookup[mo.Entity](l, *at)
		if *at == scope.Entity || !ok || scope.Recursion == types.EventFilterSpecRecursionOptionSelf {
			return *at == scope.Entity
		}
		at = e.Entity().Parent
	}
	return false
}

func newestFirst(events []types.BaseEvent, limit int) []types.BaseEvent {
	slices.Reverse(events)
	return events[:min(len(events), limit)]
}
