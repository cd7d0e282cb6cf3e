package lab

import (
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// defaultPageSize is where RetrievePropertiesEx cuts a result when the client sets no limit.
const defaultPageSize = 100

// page is the rest of a result that a token continues.
type page struct {
	objects []types.ObjectContent
	size    int
}

// fetch is the unpublished call with which pyVmomi reads one property.
type fetch struct {
	This ref    `xml:"_this"`
	Prop string `xml:"prop"`
}

func init() {
	onRead(func(c *call, _ *collector, req *types.RetrieveProperties) (any, fault) {
		return c.retrieve(req.SpecSet...)
	})
	onRead(retrievePropertiesEx)
	onRead(func(c *call, _ *collector, req *types.ContinueRetrievePropertiesEx) (any, fault) {
		rest, ok := c.session.pages[req.Token]
		if !ok {
			return nil, invalidArgument("token")
		}
		delete(c.session.pages, req.Token)
		return c.turnPage(rest), nil
	})
	onRead(func(c *call, _ *collector, req *types.CancelRetrievePropertiesEx) (any, fault) {
		delete(c.session.pages, req.Token)
		return nil, nil
	})
	onRead(func(c *call, obj mo.Reference, req *fetch) (any, fault) {
		if c.session == nil && req.This != vim25.ServiceInstance {
			return nil, notAuthenticated(req.This)
		}
		value, known := c.property(obj, req.Prop)
		if !known {
			return nil, &types.InvalidProperty{Name: req.Prop}
		}
		return value, nil
	})
}

func retrievePropertiesEx(c *call, _ *collector, req *types.RetrievePropertiesEx) (any, fault) {
	objects, f := c.retrieve(req.SpecSet...)
	if f != nil || len(objects) == 0 {
		return nil, f
	}
	size := int(req.Options.MaxObjects)
	if size <= 0 {
		size = defaultPageSize
	}
	// Tests' own reads come whole: some of govmomi's helpers never ask for a second page.
	if len(objects) <= size || c.session == nil || c.session.Key == adminSession && req.Options.MaxObjects == 0 {
		return &types.RetrieveResult{Objects: objects}, nil
	}
	return c.turnPage(page{clone(objects), size}), nil
}

func (c *call) turnPage(p page) *types.RetrieveResult {
	if len(p.objects) <= p.size {
		return &types.RetrieveResult{Objects: p.objects}
	}
	token := newUUID()
	c.session.pages[token] = page{p.objects[p.size:], p.size}
	return &types.RetrieveResult{Token: token, Objects: p.objects[:p.size]}
}

func (c *call) retrieve(specs ...types.PropertyFilterSpec) ([]types.ObjectContent, fault) {
	var contents []types.ObjectContent
	position := map[ref]int{}
	for _, spec := range specs {
		objects, f := c.selectObjects(spec)
		if f != nil {
			return nil, f
		}
		for _, obj := range objects {
			for _, wanted := range spec.PropSet {
				if !isA(obj, wanted.Type) {
					continue
				}
				i, seen := position[obj.Reference()]
				if !seen {
					i = len(contents)
					position[obj.Reference()] = i
					contents = append(contents, types.ObjectContent{Obj: obj.Reference()})
				}
				if f := c.readInto(&contents[i], obj, wanted); f != nil {
					return nil, f
				}
			}
		}
	}
	if distort := state[quirks](c.Lab).distort; distort != nil && c.session != nil && c.session.Key != adminSession {
		contents = clone(contents)
		for i := range contents {
			distort(&contents[i])
		}
	}
	return contents, nil
}

func (c *call) readInto(content *types.ObjectContent, obj mo.Reference, wanted types.PropertySpec) fault {
	paths := wanted.PathSet
	if isTrue(wanted.All) {
		paths = shapeOf(reflect.TypeOf(obj).Elem()).names
	}
	for _, path := range paths {
		if c.session == nil && content.Obj != vim25.ServiceInstance {
			missing := types.MissingProperty{Path: path, Fault: types.LocalizedMethodFault{Fault: notAuthenticated(content.Obj)}}
			content.MissingSet = append(content.MissingSet, missing)
			continue
		}
		value, known := c.property(obj, path)
		if !known {
			return because(&types.InvalidProperty{Name: path}, "%s has no property %s.", content.Obj.Type, path)
		}
		if value != nil && !slices.ContainsFunc(content.PropSet, func(p types.DynamicProperty) bool { return p.Name == path }) {
			content.PropSet = append(content.PropSet, types.DynamicProperty{Name: path, Val: value})
		}
	}
	return nil
}

// traversal walks from a filter's starting objects to all that it selects.
type traversal struct {
	*call
	named    map[string]*types.TraversalSpec
	followed map[hop]bool
	selected []mo.Reference
}

type hop struct {
	from ref
	spec *types.TraversalSpec
}

func (c *call) selectObjects(spec types.PropertyFilterSpec) ([]mo.Reference, fault) {
	t := traversal{call: c, named: map[string]*types.TraversalSpec{}, followed: map[hop]bool{}}
	for _, start := range spec.ObjectSet {
		t.learn(start.SelectSet)
	}
	for _, start := range spec.ObjectSet {
		obj := c.object(start.Obj)
		if obj == nil {
			if isTrue(spec.ReportMissingObjectsInResults) {
				continue
			}
			return nil, notFound(start.Obj)
		}
		if f := t.visit(obj, isTrue(start.Skip), start.SelectSet); f != nil {
			return nil, f
		}
	}
	return t.selected, nil
}

func (t *traversal) learn(selections []types.BaseSelectionSpec) {
	for _, selection := range selections {
		if spec, ok := selection.(*types.TraversalSpec); ok {
			if spec.Name != "" {
				t.named[spec.Name] = spec
			}
			t.learn(spec.SelectSet)
		}
	}
}

func (t *traversal) visit(obj mo.Reference, skip bool, selections []types.BaseSelectionSpec) fault {
	if !skip {
		t.selected = append(t.selected, obj)
	}
	for _, selection := range selections {
		spec, ok := selection.(*types.TraversalSpec)
		if !ok {
			if spec = t.named[selection.GetSelectionSpec().Name]; spec == nil {
				return invalidArgument("selectSet")
			}
		}
		if step := (hop{obj.Reference(), spec}); isA(obj, spec.Type) && !t.followed[step] {
			t.followed[step] = true
			if f := t.follow(obj, spec); f != nil {
				return f
			}
		}
	}
	return nil
}

func (t *traversal) follow(obj mo.Reference, spec *types.TraversalSpec) fault {
	value, known := t.property(obj, spec.Path)
	if !known {
		return because(&types.InvalidProperty{Name: spec.Path}, "%s has no property %s.", spec.Type, spec.Path)
	}
	var targets []ref
	switch value := value.(type) {
	case ref:
		targets = []ref{value}
	case types.ArrayOfManagedObjectReference:
		targets = value.ManagedObjectReference
	}
	for _, target := range targets {
		if next := t.object(target); next != nil {
			if f := t.visit(next, isTrue(spec.Skip), spec.SelectSet); f != nil {
				return f
			}
		}
	}
	return nil
}
