package lab

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onWrite(func(c *call, manager *mo.CustomFieldsManager, req *types.AddCustomFieldDef) (any, fault) {
		if slices.ContainsFunc(manager.Field, func(f types.CustomFieldDef) bool {
			return f.Name == req.Name && (f.ManagedObjectType == req.MoType || f.ManagedObjectType == "" || req.MoType == "")
		}) {
			return nil, &types.DuplicateName{Name: req.Name, Object: manager.Self}
		}
		c.serial++
		field := types.CustomFieldDef{Key: int32(c.serial), Name: req.Name, Type: "string", ManagedObjectType: req.MoType}
		manager.Field = append(manager.Field, field)
		return field, nil
	})
	onWrite(func(c *call, _ *mo.CustomFieldsManager, req *types.SetField) (any, fault) {
		e, ok := lookup[mo.Entity](c.Lab, req.Entity)
		if !ok {
			return nil, notFound(req.Entity)
		}
		return nil, c.setCustomValue(e, req.Value, func(f types.CustomFieldDef) bool { return f.Key == req.Key })
	})
	onWrite(func(c *call, e mo.Entity, req *types.SetCustomValue) (any, fault) {
		return nil, c.setCustomValue(e, req.Value, func(f types.CustomFieldDef) bool { return f.Name == req.Key })
	})
	computed("availableField", func(c *call, e mo.Entity) any { return c.fieldsFor(e) })
}

func (l *Lab) fieldsFor(e mo.Entity) []types.CustomFieldDef {
	if l.content.CustomFieldsManager == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(get[*mo.CustomFieldsManager](l, *l.content.CustomFieldsManager).Field), func(f types.CustomFieldDef) bool {
		return f.ManagedObjectType != "" && !isA(e, f.ManagedObjectType)
	})
}

// setCustomValue sets the field that matches. An empty value removes it.
func (l *Lab) setCustomValue(e mo.Entity, value string, matches func(types.CustomFieldDef) bool) fault {
	if !l.isVCenter() {
		return &types.NotSupported{}
	}
	fields, entity := l.fieldsFor(e), e.Entity()
	i := slices.IndexFunc(fields, matches)
	if i < 0 {
		return invalidArgument("key")
	}
	key := fields[i].Key
	entity.CustomValue = slices.DeleteFunc(entity.CustomValue, func(v types.BaseCustomFieldValue) bool { return v.GetCustomFieldValue().Key == key })
	if value != "" {
		entity.CustomValue = append(entity.CustomValue, &types.CustomFieldStringValue{CustomFieldValue: types.CustomFieldValue{Key: key}, Value: value})
	}
	entity.Value = entity.CustomValue
	return nil
}
