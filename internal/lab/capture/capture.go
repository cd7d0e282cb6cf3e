// Package capture reads a server into a folder in the layout of `govc object.save`, without its secrets.
// It sends nothing that changes the server.
package capture

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/vim"
)

const snapshotsPerPage = 50

// reader copies objects from a server to a folder, one page at a time.
type reader struct {
	client   *vim25.Client
	folder   *folder
	progress func(string)
	scrubber scrubber
	written  map[vim.Ref]bool
	unread   map[string]bool // properties that the server withheld, as Type.name
}

// Run captures the server that the VMWARE_* variables name into dir, and tells progress how far it is.
func Run(ctx context.Context, dir string, getenv func(string) string, progress func(string)) error {
	s, err := readSettings(getenv)
	if err != nil {
		return err
	}
	target, err := checkFolder(dir, s.address)
	if err != nil {
		return err
	}
	return withSession(ctx, s, func(client *vim25.Client) error {
		progress(fmt.Sprintf("reading %s, %s", s.address, client.ServiceContent.About.FullName))
		r := &reader{
			client: client, folder: target, progress: progress, scrubber: scrubber{customFields: map[int32]string{}},
			written: map[vim.Ref]bool{}, unread: map[string]bool{},
		}
		if err := target.fill(func() error { return r.readServer(ctx) }); err != nil {
			return fmt.Errorf("capture %s: %w. Run the command again", s.address, err)
		}
		if len(r.unread) > 0 {
			progress("the account could not read " + strings.Join(slices.Sorted(maps.Keys(r.unread)), ", "))
		}
		progress(fmt.Sprintf("wrote %d objects to %s, and left out %d values that may be secret",
			target.written, dir, r.scrubber.count))
		return nil
	})
}

func (r *reader) readServer(ctx context.Context) error {
	if err := r.readService(ctx); err != nil {
		return fmt.Errorf("read the service's managers: %w", err)
	}
	for _, s := range subjects {
		if err := r.readSubject(ctx, s); err != nil {
			return fmt.Errorf("read the %s: %w", s.plural, err)
		}
	}
	return nil
}

// readService writes the service instance first, as loaders need, and then its managers and the root folder.
func (r *reader) readService(ctx context.Context) error {
	content := r.client.ServiceContent
	service := types.ObjectContent{
		Obj: vim25.ServiceInstance, PropSet: []types.DynamicProperty{{Name: "content", Val: content}},
	}
	if err := r.write(service); err != nil {
		return err
	}
	for _, ref := range mo.References(content) {
		properties := managerProperties[ref.Type]
		if ref == content.RootFolder {
			properties = strings.Fields(entityProperties + " childType childEntity")
		}
		if properties != nil {
			err := r.retrieve(ctx, types.PropertyFilterSpec{
				ObjectSet: []types.ObjectSpec{{Obj: ref}},
				PropSet:   []types.PropertySpec{{Type: ref.Type, PathSet: properties}},
			}, 1, func(int) {})
			if fault.Is(err, &types.NoPermission{}) {
				r.unread[ref.Type] = true
			} else if err != nil {
				return err
			}
		}
		if err := r.write(types.ObjectContent{Obj: ref}); err != nil {
			return err
		}
	}
	return nil
}

// readSubject reads every entity of a type through a view, which ends with the session.
func (r *reader) readSubject(ctx context.Context, s subject) error {
	content := r.client.ServiceContent
	if content.ViewManager == nil {
		return errors.New("the server has no view manager")
	}
	view, err := methods.CreateContainerView(ctx, r.client, &types.CreateContainerView{
		This: *content.ViewManager, Container: content.RootFolder, Type: []string{s.kind}, Recursive: true,
	})
	if err != nil {
		return err
	}
	members := &types.TraversalSpec{Type: "ContainerView", Path: "view"}
	filter := types.PropertyFilterSpec{
		ObjectSet: []types.ObjectSpec{{Obj: view.Returnval, Skip: new(true), SelectSet: selections(members)}},
		PropSet:   []types.PropertySpec{{Type: s.kind, PathSet: strings.Fields(entityProperties + " " + s.properties)}},
	}
	if s.derived != "" {
		filter.PropSet = append(filter.PropSet, types.PropertySpec{
			Type: s.derived, PathSet: strings.Fields(s.derivedProperties),
		})
	}
	if err := r.retrieve(ctx, filter, s.pageSize, r.counter(s.plural)); err != nil || s.kind != "VirtualMachine" {
		return err
	}

	again := &types.SelectionSpec{Name: "children"}
	members.Skip, members.SelectSet = new(true), selections(&types.TraversalSpec{
		Type: "VirtualMachine", Path: "rootSnapshot", SelectSet: selections(&types.TraversalSpec{
			SelectionSpec: *again, Type: "VirtualMachineSnapshot", Path: "childSnapshot", SelectSet: selections(again),
		}),
	})
	filter.PropSet = []types.PropertySpec{
		{Type: "VirtualMachineSnapshot", PathSet: []string{"config", "vm", "childSnapshot"}},
	}
	return r.retrieve(ctx, filter, snapshotsPerPage, r.counter("snapshots"))
}

func selections(one types.BaseSelectionSpec) []types.BaseSelectionSpec {
	return []types.BaseSelectionSpec{one}
}

func (r *reader) counter(plural string) func(int) {
	return func(count int) { r.progress(fmt.Sprintf("%s: %d", plural, count)) }
}

// retrieve writes each page before it asks for the next, and then reports the number of objects so far.
func (r *reader) retrieve(ctx context.Context, filter types.PropertyFilterSpec, size int32, report func(int)) error {
	collector := r.client.ServiceContent.PropertyCollector
	first, err := methods.RetrievePropertiesEx(ctx, r.client, &types.RetrievePropertiesEx{
		This: collector, SpecSet: []types.PropertyFilterSpec{filter}, Options: types.RetrieveOptions{MaxObjects: size},
	})
	if err != nil || first.Returnval == nil {
		return err
	}
	for page, count := first.Returnval, 0; ; {
		for _, object := range page.Objects {
			if err := r.write(object); err != nil {
				return err
			}
		}
		count += len(page.Objects)
		report(count)
		if page.Token == "" {
			return nil
		}
		next, err := methods.ContinueRetrievePropertiesEx(ctx, r.client, &types.ContinueRetrievePropertiesEx{
			This: collector, Token: page.Token,
		})
		if err != nil {
			return err
		}
		page = &next.Returnval
	}
}

// write stores an object once, without its secrets.
func (r *reader) write(object types.ObjectContent) error {
	if r.written[object.Obj] {
		return nil
	}
	r.written[object.Obj] = true
	for _, missing := range object.MissingSet {
		switch missing.Fault.Fault.(type) {
		case *types.NotAuthenticated:
			return errors.New("the login has ended")
		case *types.ManagedObjectNotFound: // deleted meanwhile
			return nil
		}
		r.unread[object.Obj.Type+"."+missing.Path] = true
	}
	kept := types.ObjectContent{Obj: object.Obj}
	var browsers []vim.Ref
	for _, property := range object.PropSet {
		switch value := property.Val.(type) {
		case nil: // of a type that this release does not know
			continue
		case types.ArrayOfCustomFieldDef:
			for _, field := range value.CustomFieldDef {
				r.scrubber.customFields[field.Key] = field.Name
			}
		case vim.Ref:
			if strings.HasSuffix(value.Type, "Browser") {
				browsers = append(browsers, value)
			}
		}
		property.Val = r.scrubber.scrub(property.Val)
		kept.PropSet = append(kept.PropSet, property)
	}
	if err := r.folder.write(kept); err != nil {
		return err
	}
	for _, browser := range browsers { // govmomi's simulator answers only for objects that have a file
		if err := r.write(types.ObjectContent{Obj: browser}); err != nil {
			return err
		}
	}
	return nil
}
