package vimcmd

import (
	"slices"
	"strconv"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

func installPool(l *kernel.Lab) {
	options := []string{
		"cpu-min", "cpu-max", "cpu-min-expandable", "cpu-shares", "mem-min", "mem-max", "mem-min-expandable",
		"mem-shares",
	}
	addPoolVerb(l, "create", "s", createPoolFromShell, options...)
	addPoolVerb(l, "pool_config_set", "", func(t *hostd.Tool, pool *mo.ResourcePool, args verbArgs) int {
		var spec types.ResourceConfigSpec
		if f := readAllocations(&spec, args.options); f != nil {
			return t.Report(f)
		}
		return t.Apply(&types.UpdateConfig{This: pool.Self, Config: &spec})
	}, options...)
	addPoolVerb(l, "pool_config_get", "", func(t *hostd.Tool, pool *mo.ResourcePool, _ verbArgs) int {
		return dump(t, "", pool.Config)
	})
	addPoolVerb(l, "rename", "s", func(t *hostd.Tool, pool *mo.ResourcePool, args verbArgs) int {
		return t.Apply(&types.Rename_Task{This: pool.Self, NewName: args.text(1)})
	})
	addPoolVerb(l, "destroy", "", func(t *hostd.Tool, pool *mo.ResourcePool, _ verbArgs) int {
		return t.Apply(&types.Destroy_Task{This: pool.Self})
	})
}

// addPoolVerb adds a command whose first operand is a pool's id.
func addPoolVerb(
	l *kernel.Lab, name, operands string, run func(*hostd.Tool, *mo.ResourcePool, verbArgs) int, options ...string,
) {
	addVerb(l, "hostsvc/rsrc/"+name, "s"+operands, func(t *hostd.Tool, args verbArgs) int {
		id := vim.Ref{Type: "ResourcePool", Value: args.text(0)}
		if pool := t.Pool(id); pool != nil {
			return run(t, pool, args)
		}
		return t.Report(vim.NotFound(id))
	}, options...)
}

// createPoolFromShell has defaults only for what working calls are known to leave out.
func createPoolFromShell(t *hostd.Tool, parent *mo.ResourcePool, args verbArgs) int {
	unbounded := types.ResourceAllocationInfo{Reservation: new(int64(0)), Limit: new(int64(-1))}
	spec := types.ResourceConfigSpec{CpuAllocation: unbounded, MemoryAllocation: vim.Clone(unbounded)}
	if f := readAllocations(&spec, args.options); f != nil {
		return t.Report(f)
	}
	created, f := t.Change(&types.CreateResourcePool{This: parent.Self, Name: args.text(1), Spec: spec})
	if f != nil {
		return t.Report(f)
	}
	return dump(t, "", created)
}

func readAllocations(spec *types.ResourceConfigSpec, options map[string]string) vim.Fault {
	for name, value := range options {
		a := &spec.CpuAllocation
		if name[:3] == "mem" {
			a = &spec.MemoryAllocation
		}
		n, err := strconv.ParseInt(value, 10, 64)
		flag, isFlag := hostd.BooleanWord[value]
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
			return vim.InvalidArgument(name)
		}
	}
	return nil
}
