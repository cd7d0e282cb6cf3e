package lab

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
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

func init() {
	onWrite(func(c *call, app *mo.VirtualApp, req *types.UpdateVAppConfig) (any, fault) {
		var explicit explicitVAppSpec
		c.decodeRaw(&explicit)
		c.listMembers(app)
		config := clone(app.VAppConfig)
		f := configureVApp(config, req.Spec, explicit)
		if f == nil {
			app.VAppConfig = config
		}
		return nil, f
	})
	computed("vAppConfig", func(c *call, app *mo.VirtualApp) any {
		c.listMembers(app)
		config := clone(app.VAppConfig)
		hidePasswords(&config.VmConfigInfo)
		return config
	})
}

// listMembers brings entityConfig in step with the VMs and vApps that are in the vApp. A new member
// starts after the others, with delays of 120 seconds.
func (l *Lab) listMembers(app *mo.VirtualApp) {
	members := slices.DeleteFunc(slices.Concat(app.Vm, app.ResourcePool.ResourcePool), func(r ref) bool { return r.Type == "ResourcePool" })
	entries := slices.DeleteFunc(app.VAppConfig.EntityConfig, func(e types.VAppEntityConfigInfo) bool { return !slices.Contains(members, *e.Key) })
	var last int32
	for _, e := range entries {
		last = max(last, e.StartOrder)
	}
	for _, r := range members {
		if memberIndex(entries, &r) < 0 {
			last++
			entries = append(entries, types.VAppEntityConfigInfo{
				Key: &r, Tag: get[mo.Entity](l, r).Entity().Name, StartOrder: last, StartDelay: 120, WaitingForGuest: new(false),
				StartAction: "powerOn", StopDelay: 120, StopAction: "powerOff",
			})
		}
	}
	app.VAppConfig.EntityConfig = entries
}

func memberIndex(entries []types.VAppEntityConfigInfo, member *ref) int {
	return slices.IndexFunc(entries, func(e types.VAppEntityConfigInfo) bool { return orZero(e.Key) == orZero(member) })
}

// setMemberConfig gives a new member a complete entry, or the default if that is nil.
func (l *Lab) setMemberConfig(app *mo.VirtualApp, member ref, entry *types.VAppEntityConfigInfo) {
	l.listMembers(app)
	if i := memberIndex(app.VAppConfig.EntityConfig, &member); entry != nil && i >= 0 {
		app.VAppConfig.EntityConfig[i] = clone(*entry)
		app.VAppConfig.EntityConfig[i].Key = &member
	}
}

// configureVApp changes only what is set. It may have done part of that when it fails.
func configureVApp(config *types.VAppConfigInfo, spec types.VAppConfigSpec, explicit explicitVAppSpec) fault {
	overlay(config, &types.VAppConfigInfo{Annotation: spec.Annotation, InstanceUuid: spec.InstanceUuid, ManagedBy: spec.ManagedBy})
	assign(&config.Annotation, explicit.Annotation)
	for n, sent := range spec.EntityConfig {
		i := memberIndex(config.EntityConfig, sent.Key)
		if i < 0 {
			return because(invalidArgument("spec.entityConfig.key"), "The entity is not a member of the vApp.")
		}
		if memberIndex(spec.EntityConfig, sent.Key) < n {
			return &types.InvalidIndexArgument{InvalidArgument: types.InvalidArgument{InvalidProperty: "spec.entityConfig"}, Key: sent.Key.Value}
		}
		e := &config.EntityConfig[i]
		overlay(e, &sent)
		if n < len(explicit.Members) {
			assign(&e.StartOrder, explicit.Members[n].StartOrder)
			assign(&e.StartDelay, explicit.Members[n].StartDelay)
			assign(&e.StopDelay, explicit.Members[n].StopDelay)
		}
		if min(e.StartOrder, e.StartDelay, e.StopDelay) < 0 ||
			!slices.Contains([]string{"none", "powerOn"}, e.StartAction) ||
			!slices.Contains([]string{"none", "powerOff", "guestShutdown", "suspend"}, e.StopAction) {
			return invalidArgument("spec.entityConfig")
		}
	}
	return changeProperties(&config.VmConfigInfo, &spec.VmConfigSpec, explicitZeros{Properties: explicit.Properties})
}

// hidePasswords blanks the properties that are write-only.
func hidePasswords(config *types.VmConfigInfo) {
	for i := range config.Property {
		if p := &config.Property[i]; strings.HasPrefix(p.Type, "password") {
			p.Value, p.DefaultValue = "", ""
		}
	}
}
