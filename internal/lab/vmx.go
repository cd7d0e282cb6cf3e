package lab

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/shell"
	"plumb.vmware/internal/lab/vmxfile"
)

const maxVMXSize = 1 << 20

// heldVMX is the host's own copy of a VM's file. The host writes it back whole, and so undoes any
// edit that it has not reloaded.
type heldVMX struct {
	*vmxfile.Dictionary
	described vmxfile.Description // the configuration when it was last read or written
	onDisk    string              // the file's text at that time
	wasLive   bool
	adopted   string // a uuid.location from another host that counts as this one's
}

type heldVMXs struct{ byFile map[file]*heldVMX }

func init() {
	vmChanged = append(vmChanged, saveVMX)
	vmRemoved = append(vmRemoved, func(l *Lab, v *vm) { delete(l.heldVMXs(), v.vmx) })
}

func (l *Lab) heldVMXs() map[file]*heldVMX {
	held := state[heldVMXs](l)
	if held.byFile == nil {
		held.byFile = map[file]*heldVMX{}
	}
	return held.byFile
}

// vmxPaths converts the file names inside one .vmx.
type vmxPaths struct {
	lab  *Lab
	home file
}

func (p vmxPaths) ToAPI(name string) string {
	if name != "" && !path.IsAbs(name) {
		return p.home.join(name).String()
	}
	if f, bad := p.lab.resolve(name); bad == nil {
		return f.String()
	}
	return "[] " + name
}

func (p vmxPaths) ToFile(datastorePath string) string {
	f, bad := p.lab.resolve(datastorePath)
	switch {
	case bad != nil:
		return strings.TrimPrefix(datastorePath, "[] ")
	case f.parent() == p.home:
		return f.base()
	}
	return f.onHost()
}

// onHost is the name under which the host itself knows a file.
func (f file) onHost() string { return path.Join(shell.VolumesDir, f.ds.uuid, f.path) }

func (l *Lab) parseVMX(vmx file) (*types.VirtualMachineConfigInfo, error) {
	if vmx.size() > maxVMXSize {
		return nil, fmt.Errorf("the file is larger than %d bytes", maxVMXSize)
	}
	text, err := os.ReadFile(vmx.local())
	if err != nil {
		return nil, err
	}
	dictionary, err := vmxfile.Parse(string(text))
	if err != nil {
		return nil, err
	}
	config, paths := newConfig(""), vmxPaths{l, vmx.parent()}
	if v := l.vmAt(vmx); v != nil && v.Config != nil {
		config = clone(v.Config)
	}
	if err := vmxfile.Read(dictionary, paths, config); err != nil {
		return nil, err
	}
	if hardwareNumber(config.Version) == 0 {
		return nil, fmt.Errorf("the host cannot run %s", config.Version)
	}
	if f := l.resolveBackings(config); f != nil {
		return nil, asError(f)
	}
	config.Name = escapeName(cmp.Or(config.Name, vmx.sibling("").base()))
	held := &heldVMX{Dictionary: dictionary, described: vmxfile.Describe(config, paths), onDisk: string(text)}
	if old := l.heldVMXs()[vmx]; old != nil {
		held.adopted = old.adopted
	}
	l.heldVMXs()[vmx] = held
	config.Uuid, config.InstanceUuid = cmp.Or(config.Uuid, "564d"+newUUID()[4:]), cmp.Or(config.InstanceUuid, "52"+newUUID()[2:])
	l.storeVMX(vmx, held, config, false)
	return config, nil
}

// resolveBackings adds what the host knows of the disks, images and networks that a file names.
func (l *Lab) resolveBackings(config *types.VirtualMachineConfigInfo) fault {
	for _, d := range config.Hardware.Device {
		switch backing := d.GetVirtualDevice().Backing.(type) {
		case *flatBacking:
			top, f := l.resolve(backing.FileName)
			if f != nil {
				return f
			}
			_ = l.loadDisk(d.(*types.VirtualDisk), top) // a missing disk shows at power-on
		case *types.VirtualCdromIsoBackingInfo:
			if image, bad := l.resolve(backing.FileName); bad == nil {
				backing.Datastore = new(image.ds.Self)
			}
		case *types.VirtualEthernetCardNetworkBackingInfo:
			if network := l.networkOf(l.hosts[0], backing); network != nil {
				backing.Network, backing.UseAutoDetect = new(network.Self), new(false)
			}
		}
	}
	unplug(config)
	return nil
}

func saveVMX(l *Lab, v *vm) {
	if l.isVCenter() || v.Config == nil {
		return
	}
	held := l.heldVMXs()[v.vmx]
	if held == nil {
		held = &heldVMX{Dictionary: vmxfile.New(v.vmx.sibling(".nvram").base())}
		l.heldVMXs()[v.vmx] = held
		v.Config.LocationId = locationOf(v.vmx)
	}
	isLive := v.Runtime.PowerState != poweredOff
	l.storeVMX(v.vmx, held, v.Config, isLive || held.wasLive)
	held.wasLive = isLive
}

// storeVMX writes the file if the configuration has changed, or regardless.
func (l *Lab) storeVMX(vmx file, held *heldVMX, config *types.VirtualMachineConfigInfo, regardless bool) {
	before := held.String()
	held.described = held.Update(held.described, config, vmxPaths{l, vmx.parent()})
	if text := held.String(); regardless || text != before {
		held.onDisk = text
		_ = os.WriteFile(vmx.local(), []byte(text), 0o600) // its directory may be gone, which stops no VM
	}
}
