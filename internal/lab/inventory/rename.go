package inventory

import (
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

func installEntity(l *kernel.Lab) {
	kernel.OnWrite(l, func(c *kernel.Call, e mo.Entity, req *types.Rename_Task) (any, vim.Fault) {
		return nil, rename(c.Lab, e, req.NewName)
	})
}

func rename(l *kernel.Lab, e mo.Entity, sent string) vim.Fault {
	var siblings []vim.Ref
	if parent := e.Entity().Parent; parent != nil {
		siblings = vim.Without(l.Children(*parent), e.Reference())
	}
	name, f := l.FreeName(sent, siblings)
	if f == nil {
		kernel.SetName(e, name)
	}
	return f
}
