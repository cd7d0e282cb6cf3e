package guest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (g *planner) remove() {
	if g.vm == nil {
		g.checkScopeOfAbsent()
		return
	}
	removal := core.Change{Path: "state", Before: Present, After: Absent}
	if g.ByID() && g.Name != "" && g.Name != g.vm.Name {
		g.plan.Refuse("name: the VM with that id is %s. Correct the id, or leave name out", g.vm.Path())
	}
	if !g.vm.Off() {
		if !g.Force {
			g.plan.Refuse("it is %s, and is not deleted so. Stop it first, or set force to cut the power", stateOf(g.vm.Runtime.PowerState))
		}
		g.power(step.PowerOff, g.stateChange(PoweredOff))
		g.vm = core.Copy(g.vm)
		g.vm.Runtime.PowerState = types.VirtualMachinePowerStatePoweredOff
	}
	changes := []core.Change{removal}
	if g.KeepFiles {
		changes = append(changes, core.Change{Path: "delete_from_inventory", After: true})
	} else if !g.plan.Refused("", g.vm.Reachable()) {
		site.ForeseeDestruction(g.plan, g.vm, KeepForeignDisks(g.context(), g.vm))
	}
	var remove step.Step = step.RemoveVM{VM: g.vm.Target(), KeepFiles: g.KeepFiles}
	if g.halfImported() && !g.KeepFiles {
		remove = g.discardStep()
	}
	g.plan.Do(remove, changes...)
	site.PredictVM(g.plan, g.vm, nil)
}

// checkScopeOfAbsent catches a misspelt scope, which would make ok a lie. A folder that is gone
// is only a warning, since a tear-down that removes it must be able to run twice.
func (g *planner) checkScopeOfAbsent() {
	if len(g.facts.Done) > 0 || g.Scope == (site.Scope{}) && !g.ByID() {
		return
	}
	s, known := site.Load(g.facts, site.Settled{})
	if !known {
		return
	}
	if _, err := s.FindDatacenter(g.Datacenter); g.plan.Refused("datacenter", err) {
		return
	}
	if _, _, err := g.Resolve(s); errors.Is(err, site.ErrNotFound) {
		g.plan.Warn("%s", err)
	} else if _, outside := g.Matches(g.facts); !g.plan.Refused("", err) && g.ByID() && len(outside) > 0 {
		g.plan.Warn("%s has that id, and is left alone since it lies outside the datacenter and folder given", site.ListVMs(outside))
	}
}

// KeepForeignDisks plans to detach, from a VM that is off and about to be deleted, every disk that is
// not its own or that another VM uses. The server would delete them all. It returns the files that go with the VM.
func KeepForeignDisks(c hardware.Context, vm *site.VM) []site.Path {
	var kept []hardware.Disk
	var directories []site.Path
	for _, disk := range hardware.DisksOf(vm) {
		if disk.File().File == "" {
			continue // a dry run's disk, which has no name yet
		}
		var users []string
		for _, file := range disk.Chain {
			if directories = append(directories, file.Dir()); hardware.InOwnDirectory(vm, file) {
				users = append(users, site.UsersOf(c.Facts, hardware.DatastoreOf(vm, file), file, vm.Ref)...)
			}
		}
		if hardware.Owns(vm, disk) && len(users) == 0 {
			continue
		}
		why := "it is not the VM's own"
		if len(users) > 0 {
			why = fmt.Sprintf("VM %q uses it", users[0])
		}
		switch kept = append(kept, disk); {
		case vm.Snapshots != nil:
			c.Plan.Refuse("%s must be kept, since %s, but the VM's snapshots hold on to it: %s. Remove them or the other VM first, or use delete_from_inventory",
				disk.Chain[len(disk.Chain)-1], why, core.List(site.SnapshotNames(vm)))
		case vm.Config.Template:
			c.Plan.Refuse("%s must be kept, since %s, and cannot be detached from a template. Set is_template: false first", disk.File(), why)
		}
	}
	// A disk that was detached after a snapshot is still the snapshot's, and would go with it.
	for _, name := range vm.Files {
		file := vm.Near.PathOf(name)
		if vm.Snapshots != nil && strings.HasSuffix(name, ".vmdk") && !hardware.InOwnDirectory(vm, file) && !slices.Contains(directories, file.Dir()) {
			c.Plan.Refuse("a snapshot holds %s, which is not the VM's own. Remove the snapshots first, or use delete_from_inventory", file)
			break
		}
	}
	hardware.Detach(c, vm, kept)
	return filesBesides(vm, kept)
}

// filesBesides lists the VM's files in its own directories, but for those of some of its disks.
func filesBesides(vm *site.VM, disks []hardware.Disk) (files []site.Path) {
	spared, attached := filesOf(disks), filesOf(hardware.DisksOf(vm))
	for _, name := range vm.Files {
		file := vm.Near.PathOf(name)
		// Files still has a disk that only a dry run has detached.
		detached := strings.HasSuffix(name, ".vmdk") && vm.Snapshots == nil && !slices.Contains(attached, file.String())
		if hardware.InOwnDirectory(vm, file) && !detached && !slices.Contains(spared, file.String()) {
			files = append(files, file)
		}
	}
	return files
}

func filesOf(disks []hardware.Disk) (names []string) {
	for _, disk := range disks {
		for _, file := range disk.Chain {
			names = append(append(names, file.String()), site.Extents(file.String())...)
		}
	}
	return names
}
