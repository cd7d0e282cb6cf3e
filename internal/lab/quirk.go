package lab

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// Guest is how a guest system behaves. The zero value has Tools and does as it is asked.
type Guest struct {
	NoTools            bool
	IgnoresShutdown    bool
	LocksCD            bool          // ejecting a connected ISO raises a question, and the task waits for AnswerVM
	BlanksUserData     bool          // as cloud-init can: guestinfo.userdata and vendordata read "---" after boot
	DockerBridge       bool          // 172.17.0.1, which belongs to no NIC, is reported first and as the main address
	NoDHCP             bool          // a NIC without a static address has only a link-local one
	CustomizationError string        // customization fails with this reason, and leaves the NICs disconnected
	Delay              time.Duration // replaces Options.GuestTime, and holds for calls through Admin too
}

type quirks struct {
	guests     map[string]Guest
	thinClones bool
	shuffled   bool
	distort    func(*types.ObjectContent)
}

func init() {
	computed("config", func(c *call, v *vm) any {
		if v.Config == nil {
			return v.Config
		}
		config := *v.Config
		if config.VAppConfig = clone(config.VAppConfig); config.VAppConfig != nil {
			hidePasswords(config.VAppConfig.GetVmConfigInfo())
		}
		if !state[quirks](c.Lab).shuffled {
			return &config
		}
		devices := slices.Clone(config.Hardware.Device)
		rand.New(rand.NewPCG(uint64(len(devices)), 1)).Shuffle(len(devices), func(i, j int) { devices[i], devices[j] = devices[j], devices[i] })
		config.Hardware.Device = devices
		return &config
	})
}

// SetGuest sets the behaviour of the VMs with a name, present or future. The empty name stands for
// all others. Set it before the VM boots.
func (l *Lab) SetGuest(vmName string, guest Guest) {
	defer l.lock()()
	q := state[quirks](l)
	if q.guests == nil {
		q.guests = map[string]Guest{}
	}
	q.guests[vmName] = guest
}

func (l *Lab) guestOf(v *vm) Guest {
	guests := state[quirks](l).guests
	if guest, ok := guests[unescapeName(v.Name)]; ok {
		return guest
	}
	return guests[""]
}

// ThinClones makes a clone's eager-zeroed disks come out thin, whatever the request says.
func (l *Lab) ThinClones(on bool) {
	defer l.lock()()
	state[quirks](l).thinClones = on
}

// Distort edits a copy of each object that clients other than Admin read, to show them what the lab
// cannot hold, such as a raw device or an object that the account may not see. It may not use the lab.
func (l *Lab) Distort(edit func(*types.ObjectContent)) {
	defer l.lock()()
	state[quirks](l).distort = edit
}

// ShuffleDevices makes VMs list their devices in a fixed order that is not that of their keys.
func (l *Lab) ShuffleDevices(on bool) {
	defer l.lock()()
	state[quirks](l).shuffled = on
}

// Boots counts how often a VM's guest has started, by power-on, reset or reboot.
func (l *Lab) Boots(vmName string) (int, error) {
	defer l.lock()()
	v, err := l.vmNamed(vmName)
	if err != nil {
		return 0, err
	}
	return v.boots, nil
}

// Orphan takes a VM's configuration away, as when its host has lost it.
func (l *Lab) Orphan(vmName string) error {
	defer l.lock()()
	v, err := l.vmNamed(vmName)
	if err != nil {
		return err
	}
	v.Config, v.Runtime.PowerState = nil, poweredOff
	v.stopTools()
	l.syncVM(v)
	v.Runtime.ConnectionState = types.VirtualMachineConnectionStateOrphaned
	return nil
}

// Busy starts someone else's task on a VM. Until release is called, writes meet TaskInProgress.
func (l *Lab) Busy(vmName string) (release func(), err error) {
	defer l.lock()()
	v, err := l.vmNamed(vmName)
	if err != nil {
		return nil, err
	}
	task := l.newTask("ConsolidateVMDisks_Task", v.Self)
	v.busyWith = &task.Self
	return func() {
		defer l.lock()()
		v.busyWith = nil
		finishTask(task, nil, nil)
	}, nil
}
