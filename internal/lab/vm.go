package lab

import (
	"fmt"
	"slices"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	poweredOn  = types.VirtualMachinePowerStatePoweredOn
	poweredOff = types.VirtualMachinePowerStatePoweredOff
	suspended  = types.VirtualMachinePowerStateSuspended

	oldestHardware = 4
	newestHardware = 21
)

// vm is a virtual machine. Config is the truth; syncVM derives the rest from it.
type vm struct {
	mo.VirtualMachine
	vmx           file
	busyWith      *ref // the task that keeps others out
	onAnswer      func(choice string)
	boots         int
	epoch         int // moves on with each power change, which voids the guest's timers
	customization *types.CustomizationSpec
	heldNICs      []int32 // keys of the NICs that the customization has disconnected
	identity      guestIdentity
	snapshots     []*snapshot
	current       *snapshot
	lastSnapshot  int32
}

// Other files append to these from init.
var (
	vmChanged []func(*Lab, *vm) // after creation, and any change of configuration, power or snapshots
	vmRemoved []func(*Lab, *vm) // before a VM leaves the inventory
)

func (v *vm) devices() object.VirtualDeviceList {
	if v.Config == nil {
		return nil
	}
	return v.Config.Hardware.Device
}

func (v *vm) isRunning() bool { return v.Runtime.PowerState == poweredOn }

// need refuses a VM that is not in the given power state.
func (v *vm) need(state types.VirtualMachinePowerState) fault {
	if v.Runtime.PowerState != state {
		return &types.InvalidPowerState{RequestedState: state, ExistingState: v.Runtime.PowerState}
	}
	return nil
}

// admit refuses a write to a VM that is busy or has no configuration.
func (v *vm) admit(method string) fault {
	if v.busyWith != nil && method != "AnswerVM" {
		return &types.TaskInProgress{Task: *v.busyWith}
	}
	if v.Runtime.ConnectionState == types.VirtualMachineConnectionStateDisconnected {
		return hostNotConnected()
	}
	if v.Config == nil && !slices.Contains([]string{"UnregisterVM", "Destroy_Task", "Reload"}, method) {
		return because(&types.InvalidState{}, "The operation is not allowed in the current state: the VM is %s.", v.Runtime.ConnectionState)
	}
	return nil
}

// newConfig is the configuration of a VM for which nothing has been specified.
func newConfig(name string) *types.VirtualMachineConfigInfo {
	allocation := func() *types.ResourceAllocationInfo {
		return &types.ResourceAllocationInfo{
			Reservation: new(int64(0)), Limit: new(int64(-1)), ExpandableReservation: new(false),
			Shares: &types.SharesInfo{Level: types.SharesLevelNormal},
		}
	}
	return &types.VirtualMachineConfigInfo{
		Name: name, Version: hardwareName(newestHardware), Uuid: newUUID(), InstanceUuid: newUUID(), CreateDate: new(time.Now()),
		GuestId: "otherGuest", Firmware: "bios", SwapPlacement: "inherit", MaxMksConnections: 40,
		MigrateEncryption: "opportunistic", FtEncryptionMode: "ftEncryptionOpportunistic",
		Hardware: types.VirtualHardware{
			NumCPU: 1, NumCoresPerSocket: new(int32(1)), AutoCoresPerSocket: new(false), MemoryMB: 32, Device: builtInDevices(),
		},
		CpuAllocation: allocation(), MemoryAllocation: allocation(),
		LatencySensitivity: &types.LatencySensitivity{Level: types.LatencySensitivitySensitivityLevelNormal},
		CpuHotAddEnabled:   new(false), CpuHotRemoveEnabled: new(false), MemoryHotAddEnabled: new(false),
		MemoryReservationLockedToMax: new(false), NestedHVEnabled: new(false), VPMCEnabled: new(false), ChangeTrackingEnabled: new(false),
		BootOptions: &types.VirtualMachineBootOptions{
			EnterBIOSSetup: new(false), EfiSecureBootEnabled: new(false), BootRetryEnabled: new(false),
			BootRetryDelay: 10000, NetworkBootProtocol: "ipv4",
		},
		Flags: types.VirtualMachineFlagInfo{
			EnableLogging: new(true), DiskUuidEnabled: new(false), VvtdEnabled: new(false), VbsEnabled: new(false),
			MonitorType: "release", SnapshotPowerOffBehavior: "powerOff",
		},
		Tools: &types.ToolsConfigInfo{
			AfterPowerOn: new(true), AfterResume: new(true), BeforeGuestStandby: new(true), BeforeGuestShutdown: new(true),
			ToolsUpgradePolicy: "manual", SyncTimeWithHostAllowed: new(true), SyncTimeWithHost: new(false),
		},
		DefaultPowerOps: types.VirtualMachineDefaultPowerOpInfo{PowerOffType: "soft", SuspendType: "hard", ResetType: "soft"},
	}
}

func builtInDevices() []types.BaseVirtualDevice {
	return clone([]types.BaseVirtualDevice(object.VirtualDeviceList(esx.VirtualDevice).Select(func(d types.BaseVirtualDevice) bool {
		return isBuiltIn(d)
	})))
}

func hardwareName(version int) string { return fmt.Sprintf("vmx-%02d", version) }

// hardwareNumber reads "vmx-19". It returns 0 for a version that the lab's hosts cannot run.
func hardwareNumber(name string) int {
	for version := oldestHardware; version <= newestHardware; version++ {
		if version != 5 && version != 6 && version != 12 && version != 16 && name == hardwareName(version) {
			return version
		}
	}
	return 0
}

// addVM puts a powered-off VM into the inventory, unchecked. With no config, it is invalid.
func (l *Lab) addVM(name string, vmx file, config *types.VirtualMachineConfigInfo, at placement) *vm {
	v := &vm{vmx: vmx}
	prefix := ""
	if l.isVCenter() {
		prefix = "vm-"
	}
	l.addEntity(v, l.newRef("VirtualMachine", prefix), name, nil)
	v.Config, v.Guest = config, &types.GuestInfo{}
	v.Runtime = types.VirtualMachineRuntimeInfo{
		PowerState: poweredOff, FaultToleranceState: types.VirtualMachineFaultToleranceStateNotConfigured,
		RecordReplayState: types.VirtualMachineRecordReplayStateInactive,
	}
	v.Capability = types.VirtualMachineCapability{
		SnapshotOperationsSupported: true, MultipleSnapshotsSupported: true, PoweredOffSnapshotsSupported: true,
		MemorySnapshotsSupported: true, RevertToSnapshotSupported: true, QuiescedSnapshotsSupported: true,
		BootOptionsSupported: true, MultipleCoresPerSocketSupported: true, NestedHVSupported: true, SecureBootSupported: new(true),
	}
	l.moveVM(v, at)
	v.stopTools()
	l.syncVM(v)
	return v
}

// removeVM takes a VM out of the inventory and leaves its files.
func (l *Lab) removeVM(v *vm) {
	for _, hook := range vmRemoved {
		hook(l, v)
	}
	for _, s := range v.snapshots {
		delete(l.objects, s.Self)
	}
	v.Config = nil
	v.epoch++
	l.syncVM(v)
	l.setPool(v, nil)
	host := get[*mo.HostSystem](l, *v.Runtime.Host)
	host.Vm = without(host.Vm, v.Self)
	l.removeEntity(v)
}

// saveVM follows every change that the server makes to a VM.
func (l *Lab) saveVM(v *vm) {
	l.syncVM(v)
	for _, hook := range vmChanged {
		hook(l, v)
	}
}

// syncVM works out all that follows from the configuration, and gives it a new changeVersion.
func (l *Lab) syncVM(v *vm) {
	var datastores, networks []ref
	if v.Config == nil {
		v.Runtime.ConnectionState = types.VirtualMachineConnectionStateInvalid
	} else {
		v.Runtime.ConnectionState = types.VirtualMachineConnectionStateConnected
		v.syncConfig()
		datastores, networks = l.backings(v)
		v.Config.DatastoreUrl = nil
		for _, r := range datastores {
			ds := get[*datastore](l, r)
			v.Config.DatastoreUrl = append(v.Config.DatastoreUrl, types.VirtualMachineConfigInfoDatastoreUrlPair{Name: ds.Name, Url: "/vmfs/volumes/" + ds.uuid})
		}
	}
	relink(v.Self, &v.Datastore, datastores, func(r ref) *[]ref { return &get[*datastore](l, r).Vm })
	relink(v.Self, &v.Network, networks, func(r ref) *[]ref {
		if network := l.network(r); network != nil {
			return &network.Vm
		}
		return new([]ref)
	})
}

func (v *vm) syncConfig() {
	config, home := v.Config, v.vmx.parent().String()+"/"
	setName(v, config.Name)
	config.Modified = time.Unix(0, 0).UTC()
	config.ChangeVersion = time.Now().UTC().Format("2006-01-02T15:04:05.000000000Z")
	config.GuestFullName = guestFullName(config.GuestId)
	config.Files = types.VirtualMachineFileInfo{VmPathName: v.vmx.String(), SnapshotDirectory: home, SuspendDirectory: home, LogDirectory: home}
	if isTrue(config.MemoryReservationLockedToMax) {
		config.MemoryAllocation.Reservation = new(int64(config.Hardware.MemoryMB))
	}
	presetShares(config.CpuAllocation.Shares, 1000*config.Hardware.NumCPU)
	presetShares(config.MemoryAllocation.Shares, 10*config.Hardware.MemoryMB)
	v.ResourceConfig = &types.ResourceConfigSpec{Entity: new(v.Self), CpuAllocation: *config.CpuAllocation, MemoryAllocation: *config.MemoryAllocation}
	arrangeDevices(config.Hardware.Device)
}

// presetShares fills in the number that a named level stands for.
func presetShares(shares *types.SharesInfo, normal int32) {
	if halves, ok := map[types.SharesLevel]int32{"low": 1, "normal": 2, "high": 4}[shares.Level]; ok {
		shares.Shares = normal / 2 * halves
	}
}

// backings lists the datastores and networks that a VM uses.
func (l *Lab) backings(v *vm) (datastores, networks []ref) {
	datastores = []ref{v.vmx.ds.Self}
	for _, name := range backingFiles(v.devices()) {
		if f, bad := l.resolve(name); bad == nil {
			datastores = with(datastores, f.ds.Self)
		}
	}
	host := get[*mo.HostSystem](l, *v.Runtime.Host)
	for _, nic := range devicesOf[types.BaseVirtualEthernetCard](v.devices()) {
		if network := l.networkOf(host, nic.GetVirtualEthernetCard().Backing); network != nil {
			networks = with(networks, network.Self)
		}
	}
	return datastores, networks
}

// relink sets one side of a two-way relation, and mends the other.
func relink(self ref, links *[]ref, wanted []ref, backLinks func(ref) *[]ref) {
	for _, r := range *links {
		if !slices.Contains(wanted, r) {
			*backLinks(r) = without(*backLinks(r), self)
		}
	}
	for _, r := range wanted {
		if !slices.Contains(*links, r) {
			*backLinks(r) = append(*backLinks(r), self)
		}
	}
	*links = wanted
}

// vmNamed finds the one VM with a name, for the methods that tests call.
func (l *Lab) vmNamed(name string) (*vm, error) {
	found := slices.DeleteFunc(all[*vm](l), func(v *vm) bool { return unescapeName(v.Name) != name })
	if len(found) != 1 {
		return nil, fmt.Errorf("the lab has %d VMs named %q", len(found), name)
	}
	return found[0], nil
}
