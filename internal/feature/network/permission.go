package network

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

type foreseenGrants struct {
	core.Gives[[]types.Permission]
	Network site.Ref
}

func (o *PortGroupOptions) planPermissions(f *core.Facts, p *core.Plan, network site.Ref) {
	if !o.Wanted() {
		return
	}
	held, foreseen := core.Foreseen(f, foreseenGrants{Network: network})
	if !foreseen {
		read, _ := site.Read[mo.Network](f, network, "permission")
		held = core.Copy(read).Permission
	}
	planned := len(p.Actions)
	if held = o.Plan(f, p, network, held); len(p.Actions) > planned {
		core.Foresee(p, foreseenGrants{Network: network}, held, fmt.Sprintf("port group %q", o.Name))
	}
}

// foreseeGone takes the permissions away with the network, since a later task may make it again.
func foreseeGone(p *core.Plan, network site.Ref) {
	site.PredictRemoval(p, &site.Entity{Ref: network})
	core.Foresee(p, foreseenGrants{Network: network}, nil, "")
}
