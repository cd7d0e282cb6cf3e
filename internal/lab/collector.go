package lab

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// collector finds updates by comparing what its filters select with what they last reported.
type collector struct {
	mo.PropertyCollector
	filters []*filter
	version int
	cancels int
}

type filter struct {
	mo.PropertyFilter
	owner    *collector
	reported map[ref]map[string]any
}

func init() {
	onRead(func(c *call, _ *collector, _ *types.CreatePropertyCollector) (any, fault) {
		pc := newCollector(c.sessionRef("PropertyCollector"))
		c.session.objects[pc.Self] = pc
		return pc.Self, nil
	})
	onRead(func(c *call, pc *collector, _ *types.DestroyPropertyCollector) (any, fault) {
		for _, f := range pc.filters {
			delete(c.session.objects, f.Self)
		}
		delete(c.session.objects, pc.Self)
		return cancelWait(c, pc, nil)
	})
	onRead(createFilter)
	onRead(func(c *call, f *filter, _ *types.DestroyPropertyFilter) (any, fault) {
		f.owner.filters = slices.DeleteFunc(f.owner.filters, func(other *filter) bool { return other == f })
		f.owner.Filter = without(f.owner.Filter, f.Self)
		delete(c.session.objects, f.Self)
		return nil, nil
	})
	onRead(cancelWait)
	onRead(waitForUpdates)
	onRead(func(c *call, pc *collector, req *types.WaitForUpdates) (any, fault) {
		return waitForUpdates(c, pc, &types.WaitForUpdatesEx{Version: req.Version})
	})
}

func newCollector(self ref) *collector {
	return &collector{PropertyCollector: mo.PropertyCollector{Self: self}}
}

func createFilter(c *call, pc *collector, req *types.CreateFilter) (any, fault) {
	if _, f := c.retrieve(req.Spec); f != nil {
		return nil, f
	}
	f := &filter{owner: pc}
	f.Self, f.Spec, f.PartialUpdates = c.sessionRef("PropertyFilter"), req.Spec, req.PartialUpdates
	f.Spec.ReportMissingObjectsInResults = new(true) // from now on, an object that vanishes just leaves
	pc.filters, pc.Filter = append(pc.filters, f), append(pc.Filter, f.Self)
	c.session.objects[f.Self] = f
	c.announce()
	return f.Self, nil
}

func cancelWait(c *call, pc *collector, _ *types.CancelWaitForUpdates) (any, fault) {
	pc.cancels++
	c.announce()
	return nil, nil
}

func waitForUpdates(c *call, pc *collector, req *types.WaitForUpdatesEx) (any, fault) {
	if req.Version == "" {
		for _, f := range pc.filters {
			f.reported = nil
		}
	}
	var timeout <-chan time.Time
	if req.Options != nil && req.Options.MaxWaitSeconds != nil {
		timeout = time.After(time.Duration(*req.Options.MaxWaitSeconds) * time.Second)
	}
	for cancels := pc.cancels; cancels == pc.cancels; {
		if c.sessions[c.session.Key] == nil {
			return nil, notAuthenticated(pc.Self)
		}
		if updates := pc.updates(c); updates != nil {
			return updates, nil
		}
		if !c.awaitChange(timeout) {
			return nil, nil
		}
	}
	return nil, &types.RequestCanceled{}
}

// awaitChange gives up the lock until something changes, and reports whether anything did.
func (c *call) awaitChange(timeout <-chan time.Time) bool {
	changed := c.changed
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-changed:
		return true
	case <-timeout:
	case <-c.client.Done():
	case <-c.ctx.Done():
	}
	return false
}

func (pc *collector) updates(c *call) *types.UpdateSet {
	var set types.UpdateSet
	for _, f := range pc.filters {
		if objects := f.updates(c); len(objects) > 0 {
			set.FilterSet = append(set.FilterSet, types.PropertyFilterUpdate{Filter: f.Self, ObjectSet: objects})
		}
	}
	if len(set.FilterSet) == 0 {
		return nil
	}
	pc.version++
	set.Version = strconv.Itoa(pc.version)
	return &set
}

func (f *filter) updates(c *call) []types.ObjectUpdate {
	contents, _ := c.retrieve(f.Spec) // createFilter has checked the spec
	var updates []types.ObjectUpdate
	current := make(map[ref]map[string]any, len(contents))
	for _, content := range contents {
		before, seen := f.reported[content.Obj]
		changes, now := propertyChanges(before, content.PropSet)
		current[content.Obj] = now
		if !seen {
			updates = append(updates, types.ObjectUpdate{Kind: types.ObjectUpdateKindEnter, Obj: content.Obj, ChangeSet: changes})
		} else if len(changes) > 0 {
			updates = append(updates, types.ObjectUpdate{Kind: types.ObjectUpdateKindModify, Obj: content.Obj, ChangeSet: changes})
		}
	}
	for obj := range f.reported {
		if _, ok := current[obj]; !ok {
			updates = append(updates, types.ObjectUpdate{Kind: types.ObjectUpdateKindLeave, Obj: obj})
		}
	}
	f.reported = current
	return updates
}

func propertyChanges(before map[string]any, properties []types.DynamicProperty) (changes []types.PropertyChange, now map[string]any) {
	now = make(map[string]any, len(properties))
	for _, p := range properties {
		if now[p.Name] = before[p.Name]; !reflect.DeepEqual(before[p.Name], p.Val) {
			now[p.Name] = clone(p.Val)
			changes = append(changes, types.PropertyChange{Name: p.Name, Op: types.PropertyChangeOpAssign, Val: p.Val})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if now[name] == nil {
			changes = append(changes, types.PropertyChange{Name: name, Op: types.PropertyChangeOpAssign})
		}
	}
	return changes, now
}
