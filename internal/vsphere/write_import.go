package vsphere

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/appliance"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (c *Client) importSpec(
	ctx context.Context, descriptor string, pool, datastore ref, params types.OvfCreateImportSpecParams,
) (*types.OvfCreateImportSpecResult, error) {
	response, err := methods.CreateImportSpec(ctx, c.read, &types.CreateImportSpec{
		This: core.Or(c.content.OvfManager, ref{}), OvfDescriptor: descriptor,
		ResourcePool: pool, Datastore: datastore, Cisp: &params,
	})
	if err != nil {
		return nil, fmt.Errorf("have the server read the descriptor: %w", err)
	}
	return &response.Returnval, nil
}

// review has no verdict for an account that may not ask, as in an auditor's dry run.
func (c *Client) review(ctx context.Context, q appliance.Review) (verdict appliance.Verdict, err error) {
	var params types.OvfCreateImportSpecParams
	if err := json.Unmarshal([]byte(q.Params), &params); err != nil {
		return verdict, err
	}
	result, err := c.importSpec(ctx, q.Descriptor, q.Pool, q.Datastore, params)
	if fault.Is(err, &types.NoPermission{}) || fault.Is(err, &types.RestrictedVersion{}) {
		return verdict, nil
	} else if err != nil {
		return verdict, err
	}
	return appliance.Verdict{Errors: faultTexts(result.Error), Warnings: faultTexts(result.Warning)}, nil
}

func faultTexts(faults []types.LocalizedMethodFault) (texts []string) {
	for _, f := range faults {
		texts = append(texts, localizedFault(f).Error())
	}
	return texts
}

func (c *Client) importPackage(ctx context.Context, s step.Import) (ref, error) {
	result, err := c.importSpec(ctx, s.Edited, s.Pool, s.Datastore, s.Params)
	if err != nil {
		return ref{}, err
	}
	if len(result.Error) > 0 || result.ImportSpec == nil {
		return ref{}, fmt.Errorf("the server cannot import the package: %s",
			strings.Join(faultTexts(result.Error), "; "))
	}
	amend(result.ImportSpec, s)
	response, err := methods.ImportVApp(ctx, c.write, &types.ImportVApp{
		This: s.Pool, Spec: result.ImportSpec, Folder: core.Given(s.Folder), Host: core.Given(s.Host),
	})
	if err != nil {
		return ref{}, err
	}
	l := &lease{Client: c, ref: response.Returnval}
	err = l.awaitReady(ctx)
	if err == nil {
		err = l.fill(ctx, s.Package, result.FileItem)
	}
	if err == nil {
		err = call(ctx, c, methods.HttpNfcLeaseComplete, types.HttpNfcLeaseComplete{This: l.ref})
	}
	if err != nil {
		err = l.giveUp(ctx, err)
	}
	if err != nil {
		return ref{}, err
	}
	return l.info.Entity, nil
}

// amend also drops our marks from a package that was exported from a VM of ours.
func amend(spec types.BaseImportSpec, s step.Import) {
	switch spec := spec.(type) {
	case *types.VirtualAppImportSpec:
		for _, child := range spec.Child {
			amend(child, step.Import{Transport: s.Transport})
		}
	case *types.VirtualMachineImportSpec:
		config := &spec.ConfigSpec
		config.ExtraConfig = slices.DeleteFunc(config.ExtraConfig, func(o types.BaseOptionValue) bool {
			return hardware.IsOwn(o.GetOptionValue().Key)
		})
		config.ExtraConfig = append(config.ExtraConfig, s.Settings...)
		if config.VAppConfig == nil && s.Transport != "" {
			config.VAppConfig = new(types.VmConfigSpec)
		}
		if config.VAppConfig == nil {
			return
		}
		transports := &config.VAppConfig.GetVmConfigSpec().OvfEnvironmentTransport
		if s.NoEnvironment {
			*transports = nil
		} else if s.Transport != "" && !hardware.HasTransport(*transports) {
			*transports = []string{s.Transport}
		}
	}
}

// discardImport waits for the lease of a task that was killed, since only its own login could abort it.
// The server removes the entity itself when that lease times out.
func (c *Client) discardImport(ctx context.Context, s step.DiscardImport) error {
	var nextTry time.Duration
	return poll(ctx, func(waited time.Duration) (bool, error) {
		switch mark, exists, err := c.markOf(ctx, s.Entity); {
		case err != nil || !exists:
			return true, err
		case mark != s.Mark:
			return true, core.Mark(errors.New("another task has gone on with it"), core.ErrStale)
		case waited > c.config.Timeout:
			return true, fmt.Errorf("an import still holds it after %s. If no other task is importing it, "+
				"cancel that import in the vSphere client, and run the task again", c.config.Timeout)
		case waited < nextTry:
			return false, nil
		}
		// The planner has looked at a lone VM's disks, but that was before the wait.
		if nextTry > 0 || s.Entity.Type == "VirtualApp" {
			if err := c.requireUnshared(ctx, s.Entity); err != nil {
				return true, err
			}
		}
		nextTry = 2*waited + time.Second
		err := doTask(ctx, c, methods.Destroy_Task, types.Destroy_Task{This: s.Entity})
		if !fault.Is(err, &types.MethodDisabled{}) && !errors.Is(err, core.ErrStale) {
			return true, err
		}
		c.progress("an earlier import still holds %s: waiting for it to end or time out, "+
			"which takes about five minutes", s.Entity.Value)
		return false, nil
	})
}

func (c *Client) markOf(ctx context.Context, entity ref) (mark string, exists bool, err error) {
	if entity.Type == "VirtualApp" {
		app, err := readOne[mo.VirtualApp](ctx, c, entity, "name")
		return site.Unescape(core.Copy(app).Name), app != nil, err
	}
	vm, err := readOne[mo.VirtualMachine](ctx, c, entity, "config.extraConfig")
	return (&site.VM{Config: core.Copy(core.Copy(vm).Config)}).Setting(step.UnfinishedKey), vm != nil, err
}
