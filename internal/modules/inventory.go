package modules

import (
	"context"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/inventory"
	"plumb.vmware/internal/modutil"
	"plumb.vmware/internal/site"
)

type inventoryArgs struct {
	Connection
	site.Scope
}

// Entries returns all that the collection's binary can run: the modules, and the listing behind the inventory plugin.
func Entries() []modutil.Module {
	return append(All(), modutil.Define(modutil.Doc{Name: "guests"}, listGuests))
}

func listGuests(ctx context.Context, task *modutil.Task, args *inventoryArgs) (inventory.Inventory, error) {
	return withSession(ctx, task, &args.Connection, func(s *session) (inventory.Inventory, error) {
		return core.Observe(ctx, s.Runner, func(f *core.Facts) (inventory.Inventory, error) { return inventory.List(f, args.Scope) })
	})
}
