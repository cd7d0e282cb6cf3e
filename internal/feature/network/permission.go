package network

import (
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

func (o *PortGroupOptions) planPermissions(f *core.Facts, p *core.Plan, network site.Ref) {
	if !o.Wanted() {
		return
	}
	read, _ := site.Read[mo.Network](f, network, "permission")
	planned := len(p.Actions)
	held := o.Plan(f, p, network, core.Copy(read).Permission)
	if len(p.Actions) > planned {
		site.Predict(p, network, "permission", held, groupText(o.Name))
	}
}
