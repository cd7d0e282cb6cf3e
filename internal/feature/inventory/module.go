package inventory

import (
	"context"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/module"
	"plumb.vmware/internal/site"
)

type inventoryArgs struct {
	module.Connection
	site.Scope
}

// Guests is the listing behind the inventory plugin of that name.
var Guests = module.Define(module.Doc{Name: "guests"}, run)

func run(ctx context.Context, s *module.Session, args *inventoryArgs) (Inventory, error) {
	return core.Observe(ctx, s.Runner, func(f *core.Facts) (Inventory, error) { return List(f, args.Scope) })
}
