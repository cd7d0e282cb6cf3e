package lab

import (
	"path"
	"slices"
	"strconv"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/printout"
)

func init() {
	options := []string{"cpu-min", "cpu-max", "cpu-min-expandable", "cpu-shares", "mem-min", "mem-max", "mem-min-expandable", "mem-shares"}
	addPoolVerb("create", "s", createPoolFromShell, options...)
	addPoolVerb("pool_config_set", "", func(t *tool, pool *mo.ResourcePool, args verbArgs) int {
		var spec types.ResourceConfigSpec
		if f := readAllocations(&spec, args.options); f != nil {
			return t.report(f)
		}
		return t.apply(&types.UpdateConfig{This: pool.Self, Config: &spec})
	}, options...)
	addPoolVerb("pool_config_get", "", func(t *tool, pool *mo.ResourcePool, _ verbArgs) int { return t.dump("", pool.Config) })
	addPoolVerb("rename", "s", func(t *tool, pool *mo.ResourcePool, args verbArgs) int {
		return t.apply(&types.Rename_Task{This: pool.Self, NewName: args.text(1)})
	})
	addPoolVerb("destroy", "", func(t *tool, pool *mo.ResourcePool, _ verbArgs) int {
		return t.apply(&types.Destroy_Task{This: pool.Self})
	})
}

// addPoolVerb adds a command whose first operand is a pool's id.
func addPoolVerb(name, operands string, run func(*tool, *mo.ResourcePool, verbArgs) int, options ...string) {
	addVerb("hostsvc/rsrc/"+name, "s"+operands, func(t *tool, args verbArgs) int {
		id := ref{Type: "ResourcePool", Value: args.text(0)}
		if pool := t.pool(id); pool != nil {
			return run(t, pool, args)
		}
		return t.report(notFound(id))
	}, options...)
}

// createPoolFromShell has defaults only for what working calls are known to leave out.
func createPoolFromShell(t *tool, parent *mo.ResourcePool, args verbArgs) int {
	unbounded := types.ResourceAllocationInfo{Reservation: new(int64(0)), Limit: new(int64(-1))}
	spec := types.ResourceConfigSpec{CpuAllocation: unbounded, MemoryAllocation: clone(unbounded)}
	if f := readAllocations(&spec, args.options); f != nil {
		return t.report(f)
	}
	created, f := t.change(&types.CreateResourcePool{This: parent.Self, Name: args.text(1), Spec: spec})
	if f != nil {
		return t.report(f)
	}
	return t.dump("", created)
}

func readAllocations(spec *types.ResourceConfigSpec, options map[string]string) fault {
	for name, value := range options {
		a := &spec.CpuAllocation
		if name[:3] == "mem" {
			a = &spec.MemoryAllocation
		}
		n, err := strconv.ParseInt(value, 10, 64)
		flag, isFlag := booleanWord[value]
		switch setting := name[4:]; {
		case setting == "min" && err == nil:
			a.Reservation = &n
		case setting == "max" && err == nil:
			a.Limit = &n
		case setting == "min-expandable" && isFlag:
			a.ExpandableReservation = &flag
		case setting == "shares" && err == nil:
			a.Shares = &types.SharesInfo{Level: types.SharesLevelCustom, Shares: int32(n)}
		case setting == "shares" && slices.Contains([]string{"low", "normal", "high"}, value):
			a.Shares = &types.SharesInfo{Level: types.SharesLevel(value)}
		default:
			return invalidArgument(name)
		}
	}
	return nil
}

// poolsXML is hostd's own list of pools, in /etc/vmware/hostd/pools.xml.
func (l *Lab) poolsXML() string {
	defer l.lock()()
	var pools []printout.Pool
	var visit func(pool *mo.ResourcePool, place string)
	visit = func(pool *mo.ResourcePool, place string) {
		entry := printout.Pool{Name: pool.Name, ID: pool.Self.Value, Path: place}
		for _, member := range pool.Vm {
			entry.VMs = append(entry.VMs, member.Value)
		}
		pools = append(pools, entry)
		for _, child := range pool.ResourcePool {
			visit(l.pool(child), path.Join(place, child.Value))
		}
	}
	visit(l.pool(*l.compute.ResourcePool), "host/user")
	return printout.Pools(pools)
}
