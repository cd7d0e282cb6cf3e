package lab

import (
	"cmp"
	"os"

	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onWrite(func(c *call, v *vm, _ *types.MarkAsTemplate) (any, fault) {
		if !c.isVCenter() || v.Config.Template || v.ParentVApp != nil {
			return nil, &types.NotSupported{}
		}
		if f := v.need(poweredOff); f != nil {
			return nil, f
		}
		c.setPool(v, nil)
		return nil, c.setTemplate(v, true)
	})
	onWrite(func(c *call, v *vm, req *types.MarkAsVirtualMachine) (any, fault) {
		if !v.Config.Template {
			return nil, &types.NotSupported{}
		}
		places, f := c.placementsNear(v, c.folder(v.Parent), &req.Pool, req.Host)
		if f != nil {
			return nil, f
		}
		c.moveVM(v, places[0])
		return nil, c.setTemplate(v, false)
	})
	onWrite(upgradeVM)
}

func configExtension(isTemplate bool) string {
	if isTemplate {
		return ".vmtx"
	}
	return ".vmx"
}

func (l *Lab) setTemplate(v *vm, isTemplate bool) fault {
	renamed := v.vmx.sibling(configExtension(isTemplate))
	if err := os.Rename(v.vmx.local(), renamed.local()); err != nil {
		return fileFault(v.vmx, err)
	}
	v.vmx, v.Config.Template = renamed, isTemplate
	l.saveVM(v)
	return nil
}

func upgradeVM(c *call, v *vm, req *types.UpgradeVM_Task) (any, fault) {
	version := cmp.Or(req.Version, hardwareName(newestHardware))
	switch {
	case v.Runtime.PowerState != poweredOff:
		return nil, v.need(poweredOff)
	case v.Config.Template:
		return nil, &types.NotSupported{}
	case hardwareNumber(version) == 0:
		return nil, invalidArgument("version")
	case hardwareNumber(version) <= hardwareNumber(v.Config.Version):
		return nil, because(&types.AlreadyUpgraded{}, "Virtual machine compatibility is already up-to-date.")
	}
	v.Config.Version = version
	c.saveVM(v)
	return nil, nil
}
