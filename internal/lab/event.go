package lab

import (
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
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

func init() {
	onRead(func(c *call, _ *mo.EventManager, req *types.QueryEvents) (any, fault) {
		limit := eventsPerQuery
		if req.Filter.MaxCount > 0 {
			limit = min(limit, int(req.Filter.MaxCount))
		}
		return newestFirst(c.eventsFor(req.Filter), limit), nil
	})
	onRead(func(c *call, _ *mo.EventManager, req *types.CreateCollectorForEvents) (any, fault) {
		collector := &eventCollector{filter: req.Filter, pageSize: 10}
		collector.Self = c.sessionRef("EventHistoryCollector")
		c.session.objects[collector.Self] = collector
		return collector.Self, nil
	})
	computed("latestPage", func(c *call, collector *eventCollector) any {
		return newestFirst(c.eventsFor(collector.filter), collector.pageSize)
	})
	onRead(func(_ *call, collector *eventCollector, req *types.SetCollectorPageSize) (any, fault) {
		collector.pageSize = max(0, int(req.MaxCount))
		return nil, nil
	})
	onRead(func(_ *call, collector *eventCollector, _ *types.RewindCollector) (any, fault) {
		collector.lastRead = 0
		return nil, nil
	})
	onRead(func(c *call, collector *eventCollector, req *types.ReadNextEvents) (any, fault) {
		var unread []types.BaseEvent
		for _, event := range c.eventsFor(collector.filter) {
			if key := event.GetEvent().Key; key > collector.lastRead && len(unread) < int(req.MaxCount) {
				unread, collector.lastRead = append(unread, event), key
			}
		}
		return unread, nil
	})
	onRead(func(c *call, collector *eventCollector, _ *types.DestroyCollector) (any, fault) {
		delete(c.session.objects, collector.Self)
		return nil, nil
	})
}

func (l *Lab) postEvent(v *vm, event types.BaseEvent, what string) {
	l.serial++
	*event.GetEvent() = types.Event{
		Key: int32(l.serial), ChainId: int32(l.serial), CreatedTime: time.Now(), FullFormattedMessage: v.Name + " " + what,
		Vm: &types.VmEventArgument{EntityEventArgument: types.EntityEventArgument{Name: v.Name}, Vm: v.Self},
	}
	log := state[eventLog](l)
	log.events = append(log.events[max(0, len(log.events)-keptEvents):], event)
}

// eventsFor matches an event by its own type only, since the API promises no more.
func (l *Lab) eventsFor(filter types.EventFilterSpec) []types.BaseEvent {
	kinds := slices.Concat(filter.EventTypeId, filter.Type)
	var found []types.BaseEvent
	for _, event := range state[eventLog](l).events {
		e := event.GetEvent()
		switch span := filter.Time; {
		case len(kinds) > 0 && !slices.Contains(kinds, typeName(event)):
		case filter.Entity != nil && !l.concerns(e.Vm.Vm, *filter.Entity):
		case span != nil && span.BeginTime != nil && e.CreatedTime.Before(*span.BeginTime):
		case span != nil && span.EndTime != nil && e.CreatedTime.After(*span.EndTime):
		default:
			found = append(found, event)
		}
	}
	return found
}

func (l *Lab) concerns(subject ref, scope types.EventFilterSpecByEntity) bool {
	for at := &subject; at != nil; {
		e, ok := lookup[mo.Entity](l, *at)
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
