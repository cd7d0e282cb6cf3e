package lab

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onRead(func(c *call, _ *mo.ViewManager, req *types.CreateContainerView) (any, fault) {
		if c.objects[req.Container] == nil {
			return nil, notFound(req.Container)
		}
		view := &mo.ContainerView{Container: req.Container, Type: req.Type, Recursive: req.Recursive}
		view.Self = c.sessionRef("ContainerView")
		c.session.objects[view.Self] = view
		return view.Self, nil
	})
	onRead(func(c *call, _ *mo.ViewManager, req *types.CreateListView) (any, fault) {
		view := &mo.ListView{}
		view.Self, view.View = c.sessionRef("ListView"), slices.Clone(req.Obj)
		c.session.objects[view.Self] = view
		return view.Self, nil
	})
	onRead(func(c *call, view *mo.ListView, req *types.ModifyListView) (any, fault) {
		view.View = slices.DeleteFunc(slices.Concat(view.View, req.Add), func(r ref) bool { return slices.Contains(req.Remove, r) })
		c.announce()
		return nil, nil
	})
	onRead(func(c *call, view mo.Reference, _ *types.DestroyView) (any, fault) {
		delete(c.session.objects, view.Reference())
		return nil, nil
	})
	computed("view", viewMembers)
}

func viewMembers(c *call, view *mo.ContainerView) any {
	var members []ref
	seen := map[ref]bool{}
	var walk func(parent ref)
	walk = func(parent ref) {
		for _, child := range c.children(parent) {
			obj := c.objects[child]
			if obj == nil || seen[child] {
				continue
			}
			seen[child] = true
			if len(view.Type) == 0 || slices.ContainsFunc(view.Type, func(kind string) bool { return isA(obj, kind) }) {
				members = append(members, child)
			}
			if _, isLeaf := obj.(*vm); view.Recursive && !isLeaf {
				walk(child)
			}
		}
	}
	walk(view.Container)
	return members
}
