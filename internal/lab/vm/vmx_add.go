package vm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

// AddVMX puts a VM on a lone host from the text of its .vmx, at a path such as
// "[datastore1] web/web.vmx". It creates the NVRAM file and, as thin disks of 1 GiB, the missing
// disks that the text names. The VM counts as having always been there, so it asks no question.
func AddVMX(l *kernel.Lab, datastorePath, text string) (types.ManagedObjectReference, error) {
	defer l.Lock()()
	v, err := addVMX(l, datastorePath, text)
	if err != nil {
		return vim.Ref{}, fmt.Errorf("add a VM from %s: %w", datastorePath, err)
	}
	return v.Self, nil
}

func addVMX(l *kernel.Lab, datastorePath, text string) (*machine.VM, error) {
	vmx, f := storage.Resolve(l, datastorePath)
	switch {
	case l.IsVCenter():
		return nil, errors.New("only the modes esxi and free read .vmx files")
	case f != nil:
		return nil, vim.AsError(f)
	case vmx.Exists():
		return nil, os.ErrExist
	}
	if err := errors.Join(os.MkdirAll(vmx.Parent().Local(), 0o750),
		os.WriteFile(vmx.Local(), []byte(text), 0o600)); err != nil {
		return nil, err
	}
	config, err := parseVMX(l, vmx)
	if err != nil {
		return nil, err
	}
	if err := createNamedFiles(l, vmx, config); err != nil {
		return nil, err
	}
	registered, f := l.Do(&types.RegisterVM_Task{
		This: l.Datacenter.VmFolder, Path: datastorePath, Pool: l.Compute.ResourcePool,
	})
	if f != nil {
		return nil, vim.AsError(f)
	}
	v := kernel.Get[*machine.VM](l, registered.(vim.Ref))
	heldVMXs(l)[vmx].adopted = v.Config.LocationId
	return v, nil
}

func createNamedFiles(l *kernel.Lab, vmx storage.File, config *types.VirtualMachineConfigInfo) error {
	for _, disk := range machine.DevicesOf[*types.VirtualDisk](config.Hardware.Device) {
		if target := machine.DiskFile(l, disk); !target.Exists() {
			if err := os.MkdirAll(target.Parent().Local(), 0o750); err != nil {
				return err
			}
			if _, f := storage.CreateDisk(l, target, 1<<30, storage.ThinFormat); f != nil {
				return vim.AsError(f)
			}
		}
	}
	nvram := cmp.Or(heldVMXs(l)[vmx].Get("nvram"), vmx.Sibling(".nvram").Base())
	return os.WriteFile(vmx.Parent().Join(path.Base(nvram)).Local(), []byte("MRVN"+config.Uuid), 0o600)
}
