package inventory

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

func installCustomField(l *kernel.Lab) {
	kernel.OnWrite(l, func(
		c *kernel.Call, manager *mo.CustomFieldsManager, req *types.AddCustomFieldDef,
	) (any, vim.Fault) {
		if slices.ContainsFunc(manager.Field, func(f types.CustomFieldDef) bool {
			return f.Name == req.Name && (f.ManagedObjectType == req.MoType || f.ManagedObjectType == "" ||
				req.MoType == "")
		}) {
			return nil, &types.DuplicateName{Name: req.Name, Object: manager.Self}
		}
		c.Serial++
		field := types.CustomFieldDef{
			Key: int32(c.Serial), Name: req.Name, Type: "string", ManagedObjectType: req.MoType,
		}
		manager.Field = append(manager.Field, field)
		return field, nil
	})
	kernel.OnWrite(l, func(c *kernel.Call, _ *mo.CustomFieldsManager, req *types.SetField) (any, vim.Fault) {
		e, ok := kernel.Lookup[mo.Entity](c.Lab, req.Entity)
		if !ok {
			return nil, vim.NotFound(req.Entity)
		}
		return nil, setCustomValue(c.Lab, e, req.Value, func(f types.CustomFieldDef) bool { return f.Key == req.Key })
	})
	kernel.OnWrite(l, func(c *kernel.Call, e mo.Entity, req *types.SetCustomValue) (any, vim.Fault) {
		return nil, setCustomValue(c.Lab, e, req.Value, func(f types.CustomFieldDef) bool { return f.Name == req.Key })
	})
	kernel.Computed(l, "availableField", func(c *kernel.Call, e mo.Entity) any { return fieldsFor(c.Lab, e) })
}

func fieldsFor(l *kernel.Lab, e mo.Entity) []types.CustomFieldDef {
	if l.Content.CustomFieldsManager == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(kernel.Get[*mo.CustomFieldsManager](l, *l.Content.CustomFieldsManager).Field),
		func(f types.CustomFieldDef) bool {
			return f.ManagedObjectType != "" && !vim.IsA(e, f.ManagedObjectType)
		})
}

// setCustomValue sets the field that matches. An empty value removes it.
func setCustomValue(l *kernel.Lab, e mo.Entity, value string, matches func(types.CustomFieldDef) bool) vim.Fault {
	if !l.IsVCenter() {
		return &types.NotSupported{}
	}
	fields, entity := fieldsFor(l, e), e.Entity()
	i := slices.IndexFunc(fields, matches)
	if i < 0 {
		return vim.InvalidArgument("key")
	}
	key := fields[i].Key
	entity.CustomValue = slices.DeleteFunc(entity.CustomValue, func(v types.BaseCustomFieldValue) bool {
		return v.GetCustomFieldValue().Key == key
	})
	if value != "" {
		entity.CustomValue = append(entity.CustomValue, &types.CustomFieldStringValue{
			CustomFieldValue: types.CustomFieldValue{Key: key}, Value: value,
		})
	}
	entity.Value = entity.CustomValue
	return nil
}
