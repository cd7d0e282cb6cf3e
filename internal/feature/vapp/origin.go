package vapp

import (
	"crypto/sha256"
	"fmt"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/pool"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// Origin holds the options that say how a vApp is created. They are read only then.
type Origin struct {
	Template     string            `arg:"template" doc:"The vApp to clone, which must be stopped. Read only at creation."`
	Host         string            `arg:"esxi_hostname" doc:"The host for the VMs of a clone or an import, which also decides the cluster. Read only at creation."`
	Datastore    string            `arg:"datastore" doc:"The datastore or datastore cluster for a clone or an import. Omitted, it is that of the template. Read only at creation."`
	Provisioning string            `arg:"disk_provisioning" choices:"same_as_source,thin,thick,eagerzeroedthick" doc:"The format of the disks of a clone or an import. C(same_as_source), which applies unless another is given, makes imported disks thin. Read only at creation."`
	Networks     map[string]string `arg:"network_mapping" doc:"For each network of the template or the package that is to change, the network to use instead. Among namesakes, write C(switch/name). Read only at creation."`
}

func (o *Origin) check(imports bool, bad func(option, problem string)) {
	if imports && o.Template != "" {
		bad("ovf", "cannot be given with template: a vApp is made of one or the other")
	}
	for option, given := range map[string]bool{
		"datastore": o.Datastore != "", "disk_provisioning": o.Provisioning != "",
		"network_mapping": len(o.Networks) > 0,
	} {
		if given && o.Template == "" && !imports {
			bad(option, "needs template or ovf: an empty vApp has no disks or networks, and a member keeps its own")
		}
	}
	for from, to := range o.Networks {
		if from == "" || to == "" {
			bad("network_mapping", "has an empty name: give both networks of each entry")
		}
	}
}

// unfinishedName is what a vApp with contents is called until its disks and properties are right. A name is
// the only mark that the server sets in the same step that makes the vApp.
func unfinishedName(name string) string {
	const mark = " (unfinished)"
	if site.CheckName(name+mark) == nil {
		return name + mark
	}
	return fmt.Sprintf("%.16s %.6x%s", name, sha256.Sum256([]byte(name)), mark)
}

// findOrCreate sets pl.app to the vApp that exists, or will once the actions that it plans are done.
// It reports false if there is a refusal, or the facts are Waiting.
func (pl *planner) findOrCreate(finished, unfinished *site.Entity) bool {
	_, created := pl.f.Created()
	pl.fresh = finished == nil || created || step.Called[types.Rename_Task](pl.f.Done, nil)
	switch {
	case finished != nil:
		pl.app = pl.observe(finished)
		pl.discard(unfinished)
	case pl.OVF != "":
		pl.app = pl.importImage(unfinished)
	case pl.Template != "":
		pl.app = pl.clone(unfinished)
	case unfinished != nil:
		pl.p.Refuse("its creation was cut short, and left %s. "+
			"Run the task that creates it again, or delete it with state: absent", unfinished)
	default:
		pl.app = pl.createEmpty()
	}
	return pl.app != nil
}

func (pl *planner) createEmpty() *node {
	place, ok := pl.place(nil)
	if !ok {
		return nil
	}
	app := pl.plannedVApp(place, pl.Name)
	allocation, changes := pl.Initial(pl.p, pool.Default())
	request := types.CreateVApp{
		This: place.Pool, Name: site.Escape(pl.Name), ResSpec: allocation, VmFolder: core.Given(place.Folder),
	}
	pl.p.Do(step.Call{Text: "create", Request: request}, append(pl.creationChanges(place), changes...)...)
	app.Allocation = allocation
	pl.checkReservations(app, pool.Default())
	return app
}

// plannedVApp returns an empty vApp that does not exist yet, and is called name at first.
func (pl *planner) plannedVApp(place step.Place, name string) *node {
	_, e := pl.site.PlanChild(place.Pool, "VirtualApp", pl.Name)
	e.Name, e.Folder = name, place.Folder
	app := &node{Entity: *e, settings: settings{Power: types.VirtualAppVAppStateStopped}}
	pl.put(app)
	return app
}

// creationChanges lists the changes of the step that makes the vApp.
func (pl *planner) creationChanges(place step.Place) []core.Change {
	changes := []core.Change{{Path: "state", Before: absent, After: present}}
	if place.Pool.Type == "VirtualApp" {
		return append(changes, core.Change{Path: "parent_vapp", After: pl.site.Name(place.Pool)})
	}
	return append(changes,
		core.Change{Path: "folder", After: pl.site.Path(place.Folder)},
		core.Change{Path: "resource_pool", After: pl.site.Path(place.Pool)})
}

// finish gives an unfinished vApp its name. From then on it is a vApp like any other.
func (pl *planner) finish() {
	request := types.Rename_Task{This: pl.app.Ref, NewName: site.Escape(pl.Name)}
	pl.p.Do(step.Call{Text: fmt.Sprintf("name it %q", pl.Name), Request: request},
		core.Change{Path: "state", Before: "unfinished", After: present})
	pl.app.Name = pl.Name
	pl.put(pl.app)
}

// discard deals with an unfinished vApp beside the finished one, as when another fork was quicker.
func (pl *planner) discard(unfinished *site.Entity) {
	if unfinished == nil {
		return
	}
	spare := pl.observe(unfinished)
	made, _ := pl.f.Created()
	if spare != nil && made == spare.Ref {
		pl.p.Do(deleteCall(spare))
		pl.predictRemoval(spare)
		return
	}
	pl.p.Warn("%s is left from another run that was creating it. If that run is over, delete it by that name",
		unfinished)
}
