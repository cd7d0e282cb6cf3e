package recording

import (
	"os"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
)

// addDeviceFiles makes up the disks and images behind devices, and points the devices at them.
func (r *Recording) addDeviceFiles(v *mo.VirtualMachine, devices []machine.Device) error {
	for _, device := range devices {
		var err error
		switch backing := device.GetVirtualDevice().Backing.(type) {
		case *types.VirtualCdromIsoBackingInfo, *types.VirtualFloppyImageBackingInfo:
			err = r.addImage(v, fileOf(backing))
		default:
			if disk, ok := device.(*types.VirtualDisk); ok {
				_, err = r.addDisk(v, fileOf(backing), machine.BackingOf(disk), disk.CapacityInBytes)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fileOf(backing types.BaseVirtualDeviceBackingInfo) *types.VirtualDeviceFileBackingInfo {
	return backing.(types.BaseVirtualDeviceFileBackingInfo).GetVirtualDeviceFileBackingInfo()
}

// relocate gives a backing the name that its file has in the lab.
func (r *Recording) relocate(v *mo.VirtualMachine, backing *types.VirtualDeviceFileBackingInfo) (storage.File, error) {
	f, err := r.locate(v, backing.FileName, backing.Datastore)
	if err != nil {
		return f, err
	}
	if datastore, _ := splitPath(backing.FileName); datastore != f.Datastore.Name && datastore != f.Datastore.UUID {
		backing.FileName = f.String()
	}
	backing.Datastore = new(f.Datastore.Self)
	return f, nil
}

// addImage leaves alone an image that is on no datastore, such as the host's own image of Tools.
func (r *Recording) addImage(v *mo.VirtualMachine, backing *types.VirtualDeviceFileBackingInfo) error {
	datastore, rest := splitPath(backing.FileName)
	isKnown := r.recordedDatastore(kernel.Get[*mo.HostSystem](r.lab, *v.Runtime.Host), datastore) != nil
	if datastore == "" || rest == "" || !isKnown && backing.Datastore == nil {
		return nil
	}
	image, err := r.relocate(v, backing)
	if err != nil {
		return err
	}
	return addFile(image, "")
}

// addDisk makes up an empty disk and its parents, in the recorded format. Their room is counted already.
func (r *Recording) addDisk(
	v *mo.VirtualMachine, file *types.VirtualDeviceFileBackingInfo, backing *machine.FlatBacking, bytes int64,
) (storage.File, error) {
	f, err := r.relocate(v, file)
	if err != nil {
		return f, err
	}
	d := &storage.Disk{
		File: f, Extent: f.Sibling("-flat.vmdk"), Bytes: bytes, Format: machine.FormatOf(backing),
		UUID: descriptorUUID(backing.Uuid), ContentID: strings.ReplaceAll(vim.NewUUID(), "-", ""),
	}
	if parent := backing.Parent; parent != nil {
		parentFile, err := r.addDisk(v, &parent.VirtualDeviceFileBackingInfo, parent, bytes)
		if err != nil {
			return f, err
		}
		d.ParentFile, d.Extent = &parentFile, f.Sibling("-sesparse.vmdk")
	}
	if f.Exists() {
		return f, nil
	}
	if err := addFile(d.Extent, ""); err != nil {
		return f, err
	}
	_ = os.Truncate(d.Extent.Local(), bytes) // the size that counts is the descriptor's, if this one is too large
	return f, vim.AsError(storage.SaveDisk(r.lab, d))
}

// descriptorUUID spells the API's form of a disk's UUID as a descriptor does: "60 00 C2 9a ...-...".
func descriptorUUID(uuid string) string {
	var spelled strings.Builder
	for i, digit := range strings.ReplaceAll(uuid, "-", "") {
		switch {
		case i == 16:
			spelled.WriteByte('-')
		case i > 0 && i%2 == 0:
			spelled.WriteByte(' ')
		}
		spelled.WriteRune(digit)
	}
	return spelled.String()
}

// addFile writes a file and the directories above it, unless it is there.
func addFile(f storage.File, text string) error {
	if f.Exists() {
		return nil
	}
	if err := os.MkdirAll(f.Parent().Local(), 0o750); err != nil {
		return err
	}
	return os.WriteFile(f.Local(), []byte(text), 0o600)
}
