package lab_test

import (
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type (
	configSpec  = types.VirtualMachineConfigSpec
	diskBacking = types.VirtualDiskFlatVer2BackingInfo
	deviceSpec  = types.VirtualDeviceConfigSpec
)

// machine is a VM of a site.
type machine struct {
	*object.VirtualMachine
	s *site
}

func (s *site) machineAt(r types.ManagedObjectReference) machine {
	return machine{object.NewVirtualMachine(s.Admin(), r), s}
}

func (s *site) goldenMachine() machine { return s.machineAt(s.find("VirtualMachine", "golden")) }

// newMachine clones golden.
func (s *site) newMachine(name string) machine {
	s.t.Helper()
	return s.machineAt(s.made(s.goldenMachine().cloneAs(name, types.VirtualMachineCloneSpec{})))
}

func (m machine) cloneAs(name string, spec types.VirtualMachineCloneSpec) (*object.Task, error) {
	spec.Location.Pool = new(m.s.rootPool().Reference())
	return m.Clone(m.s.ctx, m.s.folder("vm"), name, spec)
}

func (m machine) state() mo.VirtualMachine { return held[mo.VirtualMachine](m.s, m.Reference()) }

func (m machine) hardware() object.VirtualDeviceList { return m.state().Config.Hardware.Device }

func (m machine) disk(key int32) (*types.VirtualDisk, *diskBacking) {
	m.s.t.Helper()
	disk, ok := m.hardware().FindByKey(key).(*types.VirtualDisk)
	require.True(m.s.t, ok, "disk %d", key)
	return disk, disk.Backing.(*diskBacking)
}

func (m machine) nic(key int32) *types.VirtualEthernetCard {
	return m.hardware().FindByKey(key).(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
}

func (m machine) extra(key string) any {
	for _, option := range m.state().Config.ExtraConfig {
		if option.GetOptionValue().Key == key {
			return option.GetOptionValue().Value
		}
	}
	return nil
}

func (m machine) try(spec configSpec) error { return m.s.outcome(m.Reconfigure(m.s.ctx, spec)) }

func (m machine) set(spec configSpec) {
	m.s.t.Helper()
	require.NoError(m.s.t, m.try(spec))
}

func (m machine) start() {
	m.s.t.Helper()
	require.NoError(m.s.t, m.s.outcome(m.PowerOn(m.s.ctx)))
}

func (m machine) await(condition func(mo.VirtualMachine) bool) {
	m.s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(m.state()); time.Sleep(2 * time.Millisecond) {
		require.True(m.s.t, time.Now().Before(deadline), "the VM never reached the state")
	}
}

func changing(changes ...types.BaseVirtualDeviceConfigSpec) configSpec {
	return configSpec{DeviceChange: changes}
}

func adding(d types.BaseVirtualDevice) *deviceSpec  { return &deviceSpec{Operation: "add", Device: d} }
func editing(d types.BaseVirtualDevice) *deviceSpec { return &deviceSpec{Operation: "edit", Device: d} }
func removing(d types.BaseVirtualDevice) *deviceSpec {
	return &deviceSpec{Operation: "remove", Device: d}
}

// diskAt creates a lazy-zeroed disk of 1 GiB.
func diskAt(controller, unit int32, fileName string) *deviceSpec {
	backing := &diskBacking{DiskMode: "persistent"}
	backing.FileName = fileName
	return &deviceSpec{Operation: "add", FileOperation: "create", Device: &types.VirtualDisk{
		CapacityInKB: 1 << 20, VirtualDevice: types.VirtualDevice{
			ControllerKey: controller, UnitNumber: &unit, Backing: backing,
		},
	}}
}

func attaching(unit int32, fileName string) *deviceSpec {
	return adding(diskAt(1000, unit, fileName).Device)
}

func nicOn(network string) *types.VirtualVmxnet3 {
	backing := &types.VirtualEthernetCardNetworkBackingInfo{}
	backing.DeviceName = network
	nic := &types.VirtualVmxnet3{}
	nic.Backing = backing
	return nic
}

const farIntoTheDisk = 100 << 20

func (s *site) writeExtent(extent, text string) {
	s.t.Helper()
	f, err := os.OpenFile(s.File(extent), os.O_WRONLY, 0)
	require.NoError(s.t, err)
	defer f.Close()
	_, err = f.WriteAt([]byte(text), farIntoTheDisk)
	require.NoError(s.t, err)
}

func (s *site) readExtent(extent string) string {
	s.t.Helper()
	f, err := os.Open(s.File(extent))
	require.NoError(s.t, err)
	defer f.Close()
	text := make([]byte, 64)
	_, err = f.ReadAt(text, farIntoTheDisk)
	require.NoError(s.t, err)
	return strings.TrimRight(string(text), "\x00")
}

func (s *site) filesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(s.File(dir))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
