package vapp

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
	"plumb.vmware/internal/lab/vm"
)

// explicitVAppSpec holds the fields for which a zero in the XML differs from no element at all.
type explicitVAppSpec struct {
	Annotation *string `xml:"Body>UpdateVAppConfig>spec>annotation"`
	Members    []struct {
		StartOrder *int32 `xml:"startOrder"`
		StartDelay *int32 `xml:"startDelay"`
		StopDelay  *int32 `xml:"stopDelay"`
	} `xml:"Body>UpdateVAppConfig>spec>entityConfig"`
	Properties []struct {
		Value *string `xml:"info>value"`
	} `xml:"Body>UpdateVAppConfig>spec>property"`
}

func installVAppConfig(l *kernel.Lab) {
	kernel.OnWrite(l, func(c *kernel.Call, app *mo.VirtualApp, req *types.UpdateVAppConfig) (any, vim.Fault) {
		var explicit explicitVAppSpec
		c.DecodeRaw(&explicit)
		listMembers(c.Lab, app)
		config := vim.Clone(app.VAppConfig)
		f := configureVApp(config, req.Spec, explicit)
		if f == nil {
			app.VAppConfig = config
		}
		return nil, f
	})
	kernel.Computed(l, "vAppConfig", func(c *kernel.Call, app *mo.VirtualApp) any {
		listMembers(c.Lab, app)
		config := vim.Clone(app.VAppConfig)
		vm.HidePasswords(&config.VmConfigInfo)
		return config
	})
}

// listMembers brings entityConfig in step with the VMs and vApps that are in the vApp. A new member
// starts after the others, with delays of 120 seconds.
func listMembers(l *kernel.Lab, app *mo.VirtualApp) {
	members := slices.DeleteFunc(slices.Concat(app.Vm, app.ResourcePool.ResourcePool), func(r vim.Ref) bool {
		return r.Type == "ResourcePool"
	})
	entries := slices.DeleteFunc(app.VAppConfig.EntityConfig, func(e types.VAppEntityConfigInfo) bool {
		return !slices.Contains(members, *e.Key)
	})
	var last int32
	for _, e := range entries {
		last = max(last, e.StartOrder)
	}
	for _, r := range members {
		if memberIndex(entries, &r) < 0 {
			last++
			entries = append(entries, types.VAppEntityConfigInfo{
				Key: &r, Tag: kernel.Get[mo.Entity](l, r).Entity().Name, StartOrder: last, StartDelay: 120,
				WaitingForGuest: new(false),
				StartAction:     "powerOn", StopDelay: 120, StopAction: "powerOff",
			})
		}
	}
	app.VAppConfig.EntityConfig = entries
}

func memberIndex(entries []types.VAppEntityConfigInfo, member *vim.Ref) int {
	return slices.IndexFunc(entries, func(e types.VAppEntityConfigInfo) bool {
		return vim.OrZero(e.Key) == vim.OrZero(member)
	})
}

// SetMemberConfig gives a new member a complete entry, or the default if that is nil.
func SetMemberConfig(l *kernel.Lab, app *mo.VirtualApp, member vim.Ref, entry *types.VAppEntityConfigInfo) {
	listMembers(l, app)
	if i := memberIndex(app.VAppConfig.EntityConfig, &member); entry != nil && i >= 0 {
		app.VAppConfig.EntityConfig[i] = vim.Clone(*entry)
		app.VAppConfig.EntityConfig[i].Key = &member
	}
}

// configureVApp changes only what is set. It may have done part of that when it fails.
func configureVApp(config *types.VAppConfigInfo, spec types.VAppConfigSpec, explicit explicitVAppSpec) vim.Fault {
	vim.Overlay(config, &types.VAppConfigInfo{
		Annotation: spec.Annotation, InstanceUuid: spec.InstanceUuid, ManagedBy: spec.ManagedBy,
	})
	vim.Assign(&config.Annotation, explicit.Annotation)
	for n, sent := range spec.EntityConfig {
		i := memberIndex(config.EntityConfig, sent.Key)
		if i < 0 {
			return vim.Because(vim.InvalidArgument("spec.entityConfig.key"), "The entity is not a member of the vApp.")
		}
		if memberIndex(spec.EntityConfig, sent.Key) < n {
			return &types.InvalidIndexArgument{
				InvalidArgument: types.InvalidArgument{InvalidProperty: "spec.entityConfig"}, Key: sent.Key.Value,
			}
		}
		e := &config.EntityConfig[i]
		vim.Overlay(e, &sent)
		if n < len(explicit.Members) {
			vim.Assign(&e.StartOrder, explicit.Members[n].StartOrder)
			vim.Assign(&e.StartDelay, explicit.Members[n].StartDelay)
			vim.Assign(&e.StopDelay, explicit.Members[n].StopDelay)
		}
		if min(e.StartOrder, e.StartDelay, e.StopDelay) < 0 ||
			!slices.Contains([]string{"none", "powerOn"}, e.StartAction) ||
			!slices.Contains([]string{"none", "powerOff", "guestShutdown", "suspend"}, e.StopAction) {
			return vim.InvalidArgument("spec.entityConfig")
		}
	}
	return vm.ChangeProperties(&config.VmConfigInfo, &spec.VmConfigSpec,
		vm.ExplicitZeros{Properties: explicit.Properties})
}

// PropertyName is the key in the OVF environment: [class.]id[.instance].
func PropertyName(p types.VAppPropertyInfo) string {
	return strings.Trim(p.ClassId+"."+p.Id+"."+p.InstanceId, ".")
}
