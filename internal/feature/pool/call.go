package pool

import (
	"fmt"
	"strconv"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func createCall(pool *site.Entity, path string, allocation types.ResourceConfigSpec) step.Call {
	name := site.Escape(pool.Name)
	command := step.VimCmd("hostsvc/rsrc/create", pool.Parent.Value, name)
	return step.Call{
		Text: "create " + path, Detail: name,
		Request: types.CreateResourcePool{This: pool.Parent, Name: name, Spec: allocation},
		Shell:   []step.Command{command.With(shellOptions(allocation, false)...)},
	}
}

func allocateCall(pool site.Ref, allocation types.ResourceConfigSpec) step.Call {
	command := step.VimCmd("hostsvc/rsrc/pool_config_set", pool.Value)
	return step.Call{
		Text:    "set the allocation",
		Request: types.UpdateConfig{This: pool, Config: &allocation},
		Shell:   []step.Command{command.With(shellOptions(allocation, true)...)},
	}
}

func deleteCall(pool site.Ref) step.Call {
	return step.Call{
		Text: "delete", Request: types.Destroy_Task{This: pool}, Destructive: true,
		Shell: []step.Command{step.VimCmd("hostsvc/rsrc/destroy", pool.Value)},
	}
}

// shellOptions gives every setting, since vim-cmd may not keep one that is left out. Only a new pool
// goes without a limit of -1, as calls that are known to work do.
func shellOptions(spec types.ResourceConfigSpec, exists bool) []string {
	var options []string
	add := func(resource string, a types.ResourceAllocationInfo) {
		shares := string(a.Shares.Level)
		if a.Shares.Level == types.SharesLevelCustom {
			shares = strconv.Itoa(int(a.Shares.Shares))
		}
		options = append(options,
			fmt.Sprintf("--%s-min=%d", resource, *a.Reservation),
			fmt.Sprintf("--%s-min-expandable=%t", resource, *a.ExpandableReservation),
			fmt.Sprintf("--%s-shares=%s", resource, shares))
		if exists || *a.Limit >= 0 {
			options = append(options, fmt.Sprintf("--%s-max=%d", resource, *a.Limit))
		}
	}
	add("cpu", spec.CpuAllocation)
	add("mem", spec.MemoryAllocation)
	return options
}
