package vsphere

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/appliance"
	"plumb.vmware/internal/feature/file"
	"plumb.vmware/internal/site"
)

// objectQuery is any site.Object.
type objectQuery interface {
	Target() (ref ref, properties string, into any)
	IsPartial() bool
}

// Answer implements core.Reader.
func (c *Client) Answer(ctx context.Context, queries []any) []core.Answer {
	answers := make([]core.Answer, len(queries))
	batched := make([]bool, len(queries))
	batch(ctx, queries, answers, batched, c.objects)
	batch(ctx, queries, answers, batched, c.vms)
	batch(ctx, queries, answers, batched, c.vmsNamed)
	batch(ctx, queries, answers, batched, c.vmsWithUUID)
	for i, q := range queries {
		if !batched[i] {
			answers[i].Value, answers[i].Err = c.answer(ctx, q)
		}
	}
	return answers
}

// batch answers all queries of one type together.
func batch[Q, A any](ctx context.Context, queries []any, answers []core.Answer, done []bool, read func(context.Context, []Q) ([]A, error)) {
	var places []int
	var asked []Q
	for i, query := range queries {
		if q, ok := query.(Q); ok {
			places, asked, done[i] = append(places, i), append(asked, q), true
		}
	}
	if len(asked) == 0 {
		return
	}
	values, err := read(ctx, asked)
	for n, i := range places {
		if err != nil {
			answers[i].Err = fmt.Errorf("read from the server: %w", err)
		} else if answer, ok := any(values[n]).(core.Answer); ok {
			answers[i] = answer
		} else {
			answers[i].Value = values[n]
		}
	}
}

func (c *Client) answer(ctx context.Context, query any) (any, error) {
	switch q := query.(type) {
	case site.About:
		return c.Server(), nil
	case site.Whole, site.Settled:
		return c.wholeSite(ctx)
	case site.VMsBelow:
		return c.vmsBelow(ctx, q.Container)
	case site.EveryVM:
		return c.everyVM(ctx, q)
	case site.FileAt:
		return c.fileAt(ctx, q.Location)
	case file.Listing:
		return c.listing(ctx, q)
	case site.DiskAt:
		return c.diskAt(ctx, q.Location)
	case site.Principal:
		return c.principal(ctx, q)
	case site.Recommendation:
		return c.recommend(ctx, q)
	case site.HardwareVersions:
		return c.hardwareVersions(ctx, q)
	case appliance.Review:
		return c.review(ctx, q)
	case site.CustomizationSpec:
		return c.customizationSpec(ctx, q)
	}
	return nil, fmt.Errorf("internal error: nothing answers a %T", query)
}

func (c *Client) objects(ctx context.Context, queries []objectQuery) ([]core.Answer, error) {
	var filter types.PropertyFilterSpec
	paths, askers := map[string][]string{}, map[ref][]int{}
	for i, q := range queries {
		object, wanted, _ := q.Target()
		paths[object.Type] = append(paths[object.Type], strings.Fields(wanted)...)
		if askers[object] = append(askers[object], i); len(askers[object]) == 1 {
			filter.ObjectSet = append(filter.ObjectSet, types.ObjectSpec{Obj: object})
		}
	}
	for _, managedType := range slices.Sorted(maps.Keys(paths)) {
		slices.Sort(paths[managedType])
		filter.PropSet = append(filter.PropSet, types.PropertySpec{Type: managedType, PathSet: slices.Compact(paths[managedType])})
	}
	answers := make([]core.Answer, len(queries))
	return answers, c.retrieve(ctx, filter, pageSize, func(object types.ObjectContent) error {
		for _, i := range askers[object.Obj] {
			_, wanted, into := queries[i].Target()
			content := object
			if queries[i].IsPartial() {
				content = withoutFaults(object)
			}
			if exists, err := load(content, into); err != nil {
				answers[i].Err = fmt.Errorf("read %s of %s: %w", wanted, object.Obj, err)
			} else if exists {
				answers[i].Value = into
			}
		}
		return nil
	})
}
