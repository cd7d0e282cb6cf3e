package vm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
	"plumb.vmware/internal/lab/vmxfile"
)

const maxSettingSize = 64 << 10

func (e *Edit) changeExtraConfig(spec *types.VirtualMachineConfigSpec) vim.Fault {
	for _, sent := range spec.ExtraConfig {
		option, value := sent.GetOptionValue(), ""
		switch v := option.Value.(type) {
		case nil:
		case bool:
			value = strings.ToUpper(fmt.Sprint(v))
		default:
			value = fmt.Sprint(v)
		}
		if option.Key == "" || strings.ContainsAny(option.Key, " \t\r\n=#\"") || len(value) > maxSettingSize {
			return vim.InvalidArgument("configSpec.extraConfig")
		}
		// A server silently ignores a key that stands for a property or a device.
		if !vmxfile.IsOwnKey(option.Key) {
			setExtra(e.Config, option.Key, value)
		}
	}
	return nil
}

func extraIndex(config *types.VirtualMachineConfigInfo, key string) int {
	return slices.IndexFunc(config.ExtraConfig, func(o types.BaseOptionValue) bool {
		return strings.EqualFold(o.GetOptionValue().Key, key)
	})
}

// setExtra stores a setting under the spelling that its key already has. An empty value removes it.
func setExtra(config *types.VirtualMachineConfigInfo, key, value string) {
	switch i := extraIndex(config, key); {
	case i >= 0 && value == "":
		config.ExtraConfig = slices.Delete(config.ExtraConfig, i, i+1)
	case i >= 0:
		config.ExtraConfig[i].GetOptionValue().Value = value
	case value != "":
		config.ExtraConfig = append(config.ExtraConfig, &types.OptionValue{Key: key, Value: value})
	}
}

// changeVAppConfig edits OVF properties and products, which a lone host does not keep.
func (e *Edit) changeVAppConfig(spec *types.VirtualMachineConfigSpec) vim.Fault {
	if vim.IsTrue(spec.VAppConfigRemoved) {
		e.Config.VAppConfig = nil
	}
	if spec.VAppConfig == nil || !e.IsVCenter() {
		return nil
	}
	if e.isLive() {
		return e.VM.Need(machine.PoweredOff)
	}
	if e.Config.VAppConfig == nil {
		e.Config.VAppConfig = &types.VmConfigInfo{}
	}
	return ChangeProperties(e.Config.VAppConfig.GetVmConfigInfo(), spec.VAppConfig.GetVmConfigSpec(), e.explicit)
}

// ChangeProperties edits the OVF properties and products of a VM or vApp.
func ChangeProperties(info *types.VmConfigInfo, change *types.VmConfigSpec, explicit ExplicitZeros) vim.Fault {
	vim.Overlay(info, &types.VmConfigInfo{
		Eula: change.Eula, OvfEnvironmentTransport: change.OvfEnvironmentTransport,
		InstallBootStopDelay: change.InstallBootStopDelay,
	})
	vim.Assign(&info.IpAssignment, change.IpAssignment)
	vim.Assign(&info.InstallBootRequired, change.InstallBootRequired)
	for _, product := range change.Product {
		if updateByKey(&info.Product, product.ArrayUpdateSpec, product.Info, func(p *types.VAppProductInfo) int32 {
			return p.Key
		}) == nil {
			return vim.InvalidArgument("configSpec.vAppConfig.product")
		}
	}
	for i, property := range change.Property {
		updated := updateByKey(&info.Property, property.ArrayUpdateSpec, property.Info, func(
			p *types.VAppPropertyInfo,
		) int32 {
			return p.Key
		})
		if updated == nil {
			return vim.InvalidArgument("configSpec.vAppConfig.property")
		}
		if i < len(explicit.Properties) {
			vim.Assign(&updated.Value, explicit.Properties[i].Value)
		}
	}
	return nil
}

// updateByKey adds, edits or removes one element and returns it, or nil if its key does not fit the operation.
func updateByKey[T any](list *[]T, spec types.ArrayUpdateSpec, info *T, keyOf func(*T) int32) *T {
	key, ok := spec.RemoveKey.(int32)
	if spec.Operation != types.ArrayUpdateOperationRemove {
		ok = info != nil
		if ok {
			key = keyOf(info)
		}
	}
	i := slices.IndexFunc(*list, func(item T) bool { return keyOf(&item) == key })
	if !ok || (i < 0) != (spec.Operation == types.ArrayUpdateOperationAdd) {
		return nil
	}
	switch spec.Operation {
	case types.ArrayUpdateOperationAdd:
		*list = append(*list, *info)
		return &(*list)[len(*list)-1]
	case types.ArrayUpdateOperationEdit:
		vim.Overlay(&(*list)[i], info)
		return &(*list)[i]
	case types.ArrayUpdateOperationRemove:
		removed := (*list)[i]
		*list = slices.Delete(*list, i, i+1)
		return &removed
	}
	return nil
}

// HidePasswords blanks the properties that are write-only.
func HidePasswords(config *types.VmConfigInfo) {
	for i := range config.Property {
		if p := &config.Property[i]; strings.HasPrefix(p.Type, "password") {
			p.Value, p.DefaultValue = "", ""
		}
	}
}
