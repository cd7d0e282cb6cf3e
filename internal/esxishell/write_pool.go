package esxishell

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

var createdPool = regexp.MustCompile(`vim\.ResourcePool:([\w-]+)`)

func (w *Writer) createPool(ctx context.Context, s step.CreatePool) (step.Ref, error) {
	out, err := w.vimCmdWith(ctx, "hostsvc/rsrc/create", poolOptions(s.Spec, false), s.Parent.Value, site.Escape(s.Name))
	if id := createdPool.FindStringSubmatch(out); id != nil && err == nil {
		return step.Ref{Type: "ResourcePool", Value: id[1]}, nil
	}
	return step.Ref{}, err
}

func (w *Writer) allocate(ctx context.Context, s step.Allocate) error {
	_, err := w.vimCmdWith(ctx, "hostsvc/rsrc/pool_config_set", poolOptions(s.Spec, true), s.Pool.Value)
	return err
}

func (w *Writer) deletePool(ctx context.Context, s step.DeletePool) error {
	_, err := w.vimCmd(ctx, "hostsvc/rsrc/destroy", s.Pool.Value)
	return err
}

// poolOptions gives every setting, since vim-cmd may not keep one that is left out. Only a new pool
// goes without a limit of -1, as calls that are known to work do.
func poolOptions(spec types.ResourceConfigSpec, exists bool) []string {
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
