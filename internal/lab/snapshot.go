package lab

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// snapshot holds a VM's configuration as it was, with the disks that were then on top.
type snapshot struct {
	mo.VirtualMachineSnapshot
	info   types.VirtualMachineSnapshotTree
	parent *snapshot
}

var deltaSuffix = regexp.MustCompile(`(-\d{6})?\.vmdk$`)

func init() {
	onWrite(createSnapshot)
	onWrite(func(c *call, v *vm, req *types.CreateSnapshotEx_Task) (any, fault) {
		return createSnapshot(c, v, &types.CreateSnapshot_Task{Name: req.Name, Description: req.Description, Memory: req.Memory, Quiesce: req.QuiesceSpec != nil})
	})
	onWrite(func(c *call, s *snapshot, req *types.RevertToSnapshot_Task) (any, fault) {
		return nil, c.revert(s, isTrue(req.SuppressPowerOn))
	})
	onWrite(func(c *call, v *vm, req *types.RevertToCurrentSnapshot_Task) (any, fault) {
		if v.current == nil {
			return nil, &types.NotFound{}
		}
		return nil, c.revert(v.current, isTrue(req.SuppressPowerOn))
	})
	onWrite(func(c *call, s *snapshot, req *types.RemoveSnapshot_Task) (any, fault) {
		return nil, c.removeSnapshots(get[*vm](c.Lab, s.Vm), func(other *snapshot) bool {
			return other == s || req.RemoveChildren && other.descendsFrom(s)
		})
	})
	onWrite(func(c *call, v *vm, _ *types.RemoveAllSnapshots_Task) (any, fault) {
		return nil, c.removeSnapshots(v, func(*snapshot) bool { return true })
	})
	onWrite(func(c *call, v *vm, _ *types.ConsolidateVMDisks_Task) (any, fault) {
		return nil, c.removeSnapshots(v, func(*snapshot) bool { return false })
	})
	onWrite(func(c *call, s *snapshot, req *types.RenameSnapshot) (any, fault) {
		var envelope struct {
			Description *string `xml:"Body>RenameSnapshot>description"`
		}
		c.decodeRaw(&envelope)
		overlay(&s.info, &types.VirtualMachineSnapshotTree{Name: escapeName(req.Name), Description: req.Description})
		assign(&s.info.Description, envelope.Description)
		c.saveSnapshots(get[*vm](c.Lab, s.Vm))
		return nil, nil
	})
}

func (s *snapshot) descendsFrom(ancestor *snapshot) bool {
	return s.parent != nil && (s.parent == ancestor || s.parent.descendsFrom(ancestor))
}

func createSnapshot(c *call, v *vm, req *types.CreateSnapshot_Task) (any, fault) {
	name, f := c.freeName(req.Name, nil)
	if f != nil {
		return nil, f
	}
	if v.Config.Template {
		return nil, &types.NotSupported{}
	}
	e := c.editVM(v)
	if f := e.end(e.addDeltas()); f != nil {
		return nil, f
	}
	v.lastSnapshot++
	s := &snapshot{parent: v.current}
	s.Self, s.Vm, s.Config = c.newRef("VirtualMachineSnapshot", "snapshot-"), v.Self, *v.Config
	if !c.isVCenter() {
		s.Self.Value = fmt.Sprintf("%s-snapshot-%d", v.Self.Value, v.lastSnapshot)
	}
	s.info = types.VirtualMachineSnapshotTree{
		Snapshot: s.Self, Vm: v.Self, Id: v.lastSnapshot, Name: name, Description: req.Description, CreateTime: time.Now(),
		State: v.Runtime.PowerState, Quiesced: req.Quiesce && !req.Memory && v.Guest.ToolsRunningStatus == toolsRunning,
	}
	if v.isRunning() && !req.Memory {
		s.info.State = poweredOff
	}
	c.objects[s.Self] = s
	v.Config, v.snapshots, v.current = e.config, append(v.snapshots, s), s
	c.saveSnapshots(v)
	return s.Self, nil
}

// addDeltas puts a new, empty disk on top of each that is not independent.
func (e *edit) addDeltas() fault {
	for _, disk := range devicesOf[*types.VirtualDisk](e.devices()) {
		if strings.HasPrefix(backingOf(disk).DiskMode, "independent") {
			continue
		}
		if backingOf(disk).Sharing == multiWriter {
			return because(&types.SnapshotFault{}, "A VM with a shared disk cannot have snapshots.")
		}
		parent := e.diskFile(disk)
		target := parent
		for n := 1; target.exists(); n++ {
			target.path = deltaSuffix.ReplaceAllString(parent.path, fmt.Sprintf("-%06d.vmdk", n))
		}
		made, f := e.deltaOf(parent, target)
		if f := e.adopt(disk, made, f); f != nil {
			return f
		}
	}
	return nil
}

func (c *call) revert(s *snapshot, stayOff bool) fault {
	v := get[*vm](c.Lab, s.Vm)
	if f := v.admit("RevertToSnapshot_Task"); f != nil {
		return f
	}
	e := c.editVM(v)
	e.config = new(clone(s.Config))
	e.config.Name, e.config.Template = v.Config.Name, v.Config.Template
	if f := e.end(e.addDeltas()); f != nil {
		return f
	}
	var abandoned []string
	for _, disk := range devicesOf[*types.VirtualDisk](v.devices()) {
		if backingOf(disk).Parent != nil {
			abandoned = append(abandoned, backingOf(disk).FileName)
		}
	}
	v.Config, v.current = e.config, s
	if s.info.State == poweredOff {
		c.halt(v, poweredOff)
	} else {
		c.halt(v, suspended)
	}
	c.deleteUnusedDisks(abandoned)
	c.saveSnapshots(v)
	if s.info.State == poweredOn && !stayOff {
		return c.powerOn(v)
	}
	return nil
}

func (l *Lab) removeSnapshots(v *vm, doomed func(*snapshot) bool) fault {
	if f := v.admit("RemoveSnapshot_Task"); f != nil {
		return f
	}
	before, gone := v.diskFiles(), map[*snapshot]bool{}
	for _, s := range v.snapshots {
		if gone[s] = doomed(s); gone[s] {
			delete(l.objects, s.Self)
		}
	}
	v.snapshots = slices.DeleteFunc(v.snapshots, func(s *snapshot) bool { return gone[s] })
	for gone[v.current] {
		v.current = v.current.parent
	}
	for _, s := range v.snapshots {
		for gone[s.parent] {
			s.parent = s.parent.parent
		}
	}
	// The base of a disk that was detached after the snapshot is somebody's data, and stays.
	l.deleteUnusedDisks(slices.DeleteFunc(before, func(name string) bool { return deltaSuffix.FindString(name) == ".vmdk" }))
	f := l.consolidate(v)
	l.saveSnapshots(v)
	return f
}

// consolidate folds each delta into its parent, where no snapshot, sibling or other VM needs that parent as it is.
func (l *Lab) consolidate(v *vm) fault {
	for {
		children, needed := map[string][]string{}, map[string]bool{}
		for _, disk := range v.everyDisk() {
			needed[backingOf(disk).FileName] = true
			for link := backingOf(disk); link.Parent != nil; link = link.Parent {
				if name := link.Parent.FileName; !slices.Contains(children[name], link.FileName) {
					children[name] = append(children[name], link.FileName)
				}
			}
		}
		names := v.diskFiles()
		i := slices.IndexFunc(names, func(name string) bool {
			if needed[name] || len(children[name]) != 1 {
				return false
			}
			parent, _ := l.resolve(name)
			child, _ := l.resolve(children[name][0])
			return child.parent() == parent.parent() && !l.isDiskUsed(parent, v) && !l.isDiskUsed(child, v)
		})
		if i < 0 {
			return nil
		}
		child := children[names[i]][0]
		if f := l.fold(v, child, children[child]); f != nil {
			return f
		}
	}
}

func (l *Lab) fold(v *vm, delta string, descendants []string) fault {
	top, _ := l.resolve(delta)
	chain, f := l.openChain(top)
	if f != nil {
		return f
	}
	child, parent := chain[0], chain[1]
	if err := copyData(child.extent, parent.extent); err != nil {
		return fileFault(parent.file, err)
	}
	for _, name := range descendants {
		descendant, _ := l.resolve(name)
		if d, f := l.openDisk(descendant); f == nil {
			d.parent = &parent.file
			_ = l.saveDisk(d) // a failure shows when the chain is loaded below
		}
	}
	l.deleteDisk(child)
	for _, disk := range v.everyDisk() {
		top := l.diskFile(disk)
		if top == child.file {
			top = parent.file
		}
		if f := l.loadDisk(disk, top); f != nil {
			return f
		}
	}
	return nil
}

func (l *Lab) saveSnapshots(v *vm) {
	var branch func(parent *snapshot) ([]types.VirtualMachineSnapshotTree, []ref)
	branch = func(parent *snapshot) (trees []types.VirtualMachineSnapshotTree, refs []ref) {
		for _, s := range v.snapshots {
			if s.parent == parent {
				s.info.ChildSnapshotList, s.ChildSnapshot = branch(s)
				trees, refs = append(trees, s.info), append(refs, s.Self)
			}
		}
		return trees, refs
	}
	v.Snapshot = &types.VirtualMachineSnapshotInfo{}
	v.Snapshot.RootSnapshotList, v.RootSnapshot = branch(nil)
	if len(v.snapshots) == 0 {
		v.Snapshot = nil
	} else if v.current != nil {
		v.Snapshot.CurrentSnapshot = new(v.current.Self)
	}
	l.saveVM(v)
}
