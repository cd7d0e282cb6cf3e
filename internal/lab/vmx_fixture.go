package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/vmware/govmomi/vim25/types"
)

// AddVMX puts a VM on a lone host from the text of its .vmx, at a path such as
// "[datastore1] web/web.vmx". It creates the NVRAM file and, as thin disks of 1 GiB, the missing
// disks that the text names. The VM counts as having always been there, so it asks no question.
func (l *Lab) AddVMX(datastorePath, text string) (types.ManagedObjectReference, error) {
	defer l.lock()()
	v, err := l.addVMX(datastorePath, text)
	if err != nil {
		return ref{}, fmt.Errorf("add a VM from %s: %w", datastorePath, err)
	}
	return v.Self, nil
}

func (l *Lab) addVMX(datastorePath, text string) (*vm, error) {
	vmx, f := l.resolve(datastorePath)
	switch {
	case l.isVCenter():
		return nil, errors.New("only the modes esxi and free read .vmx files")
	case f != nil:
		return nil, asError(f)
	case vmx.exists():
		return nil, os.ErrExist
	}
	if err := errors.Join(os.MkdirAll(vmx.parent().local(), 0o750), os.WriteFile(vmx.local(), []byte(text), 0o600)); err != nil {
		return nil, err
	}
	config, err := l.parseVMX(vmx)
	if err != nil {
		return nil, err
	}
	if err := l.createNamedFiles(vmx, config); err != nil {
		return nil, err
	}
	registered, f := l.do(&types.RegisterVM_Task{This: l.dc.VmFolder, Path: datastorePath, Pool: l.compute.ResourcePool})
	if f != nil {
		return nil, asError(f)
	}
	v := get[*vm](l, registered.(ref))
	l.heldVMXs()[vmx].adopted = v.Config.LocationId
	return v, nil
}

func (l *Lab) createNamedFiles(vmx file, config *types.VirtualMachineConfigInfo) error {
	for _, disk := range devicesOf[*types.VirtualDisk](config.Hardware.Device) {
		if target := l.diskFile(disk); !target.exists() {
			if err := os.MkdirAll(target.parent().local(), 0o750); err != nil {
				return err
			}
			if _, f := l.createDisk(target, 1<<30, thinFormat); f != nil {
				return asError(f)
			}
		}
	}
	nvram := cmp.Or(l.heldVMXs()[vmx].Get("nvram"), vmx.sibling(".nvram").base())
	return os.WriteFile(vmx.parent().join(path.Base(nvram)).local(), []byte("MRVN"+config.Uuid), 0o600)
}
