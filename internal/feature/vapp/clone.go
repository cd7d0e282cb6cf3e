package vapp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"plumb.vmware/internal/feature/pool"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// clone plans a copy of the template or, if there is an unfinished one, the repair of its disks.
func (pl *planner) clone(unfinished *site.Entity) *node {
	template, err := pl.site.Find(pl.datacenter, pl.Template, site.VApp)
	if errors.Is(err, site.ErrNotFound) {
		template, err = pl.site.Find(nil, pl.Template, site.VApp)
	}
	if pl.p.Refused("template", err) {
		return nil
	}
	var underWay []site.Ref
	if unfinished != nil {
		underWay = pl.runningClones(template)
	}
	source := pl.observe(template)
	if source == nil {
		return nil
	}
	if unfinished != nil && len(underWay) == 0 {
		app := pl.observe(unfinished)
		if app != nil {
			pl.checkFormats(app, source)
		}
		return app
	}
	to, ok := pl.destination(source)
	if !ok {
		return nil
	}
	app := pl.plannedVApp(to.Place, unfinishedName(pl.Name))
	pl.copyContents(app, source, to)
	for _, task := range underWay {
		pl.p.Do(step.AwaitTask{Task: task})
	}
	if len(underWay) == 0 {
		pl.startClone(app, source, to)
	}
	return app
}

// runningClones lists the tasks that may still be filling the unfinished vApp, which outlive a run that was cut short.
func (pl *planner) runningClones(template *site.Entity) (running []site.Ref) {
	if step.Called[types.CloneVApp_Task](pl.f.Done, nil) {
		return nil
	}
	read, _ := site.Read[mo.VirtualApp](pl.f, template.Ref, "recentTask")
	for _, ref := range core.Or(read, mo.VirtualApp{}).RecentTask {
		task, _ := site.Read[mo.Task](pl.f, ref, "info")
		if task != nil && strings.HasPrefix(task.Info.DescriptionId, "VirtualApp.clone") &&
			(task.Info.State == types.TaskInfoStateQueued || task.Info.State == types.TaskInfoStateRunning) {
			running = append(running, ref)
		}
	}
	return running
}

func (pl *planner) startClone(app, source *node, to destination) {
	if running := source.runningVMs(); len(running) > 0 {
		pl.p.Refuse("template: %s cannot be cloned while %s runs in it. Stop it first, with state: poweredoff",
			source, core.List(names(running)))
	}
	if pl.site.Within(to.Pool, &source.Entity) {
		pl.p.Refuse("template: %s cannot be cloned into itself. Choose another place", source)
	}
	allocation, allocated := pl.Initial(pl.p, source.Allocation)
	app.Allocation = allocation
	pl.checkReservations(app, pool.Default())
	spec := types.VAppCloneSpec{
		Location: to.datastore.Ref, Host: core.Given(to.Host), VmFolder: core.Given(to.Folder),
		ResourceSpec: &allocation, Provisioning: string(provisioning[pl.format()]),
	}
	changes := slices.Concat(pl.creationChanges(to.Place),
		[]core.Change{{Path: "template", After: source.Name}}, pl.destinationChanges(to))
	for _, pair := range to.networks {
		spec.NetworkMapping = append(spec.NetworkMapping, pair)
		changes = append(changes,
			core.Change{Path: "network_mapping." + pl.site.Name(pair.Source), After: pl.site.Name(pair.Destination)})
	}
	request := types.CloneVApp_Task{This: source.Ref, Name: site.Escape(app.Name), Target: to.Pool, Spec: spec}
	pl.p.Do(step.Call{Text: fmt.Sprintf("clone %q", source.Name), Request: request}, append(changes, allocated...)...)
}
