package lab

import (
	"os"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

const maxFreeCPUs = 8

func init() {
	onWrite(powerOnVM)
	onWrite(func(c *call, v *vm, _ *types.PowerOffVM_Task) (any, fault) { return nil, c.powerOff(v) })
	onWrite(func(c *call, v *vm, _ *types.SuspendVM_Task) (any, fault) {
		return nil, ifRunning(v, func() { c.halt(v, suspended) })
	})
	onWrite(func(c *call, v *vm, _ *types.ResetVM_Task) (any, fault) {
		return nil, ifRunning(v, func() { c.boot(v) })
	})
	onWrite(func(c *call, v *vm, _ *types.RebootGuest) (any, fault) {
		return nil, ifToolsRun(v, func() { c.boot(v) })
	})
	onWrite(func(c *call, v *vm, _ *types.ShutdownGuest) (any, fault) {
		return nil, ifToolsRun(v, func() {
			if !c.guestOf(v).IgnoresShutdown {
				c.inGuest(v, func() { c.halt(v, poweredOff) })
			}
		})
	})
	onWrite(func(c *call, v *vm, _ *types.StandbyGuest) (any, fault) {
		return nil, ifToolsRun(v, func() { c.inGuest(v, func() { c.halt(v, suspended) }) })
	})
}

func ifRunning(v *vm, act func()) fault {
	f := v.need(poweredOn)
	if f == nil {
		act()
	}
	return f
}

func ifToolsRun(v *vm, act func()) fault {
	if v.isRunning() && v.Guest.ToolsRunningStatus != toolsRunning {
		return because(&types.ToolsUnavailable{}, "Cannot complete operation because VMware Tools is not running in this virtual machine.")
	}
	return ifRunning(v, act)
}

func (c *call) powerOn(v *vm) fault {
	if f := c.checkPowerOn(v); f != nil {
		return f
	}
	resumes := v.Runtime.PowerState == suspended
	v.Runtime.PowerState, v.Runtime.SuspendTime = poweredOn, nil
	if resumes {
		c.startTools(v)
	} else {
		v.Runtime.BootTime = new(time.Now())
		c.plug(v)
		c.boot(v)
	}
	c.postEvent(v, &types.VmPoweredOnEvent{}, "is powered on")
	c.saveVM(v)
	return nil
}

func (l *Lab) checkPowerOn(v *vm) fault {
	switch {
	case v.Config.Template:
		return because(&types.NotSupported{}, "A template cannot be powered on.")
	case v.isRunning():
		return &types.InvalidPowerState{RequestedState: poweredOn, ExistingState: poweredOn}
	case l.opts.Mode == Free && v.Config.Hardware.NumCPU > maxFreeCPUs:
		return because(&types.NotEnoughLicenses{}, "The licence allows at most %d virtual CPUs.", maxFreeCPUs)
	}
	for _, disk := range devicesOf[*types.VirtualDisk](v.devices()) {
		top, f := l.resolve(backingOf(disk).FileName)
		if f == nil {
			f = l.loadDisk(disk, top)
		}
		if f == nil {
			f = l.checkDiskLock(v, disk)
		}
		if f != nil {
			return f
		}
	}
	return nil
}

// plug does what a host does to the hardware at power-on.
func (l *Lab) plug(v *vm) {
	assignPCISlots(v.devices())
	setHotPlugLimits(v.Config)
	for _, nic := range nicsOf(v.devices()) {
		if nic.MacAddress == "" {
			l.automaticMAC(nic, true)
		}
	}
	for _, d := range v.devices() {
		if state := d.GetVirtualDevice().Connectable; state != nil {
			state.Connected, state.Status = state.StartConnected, "ok"
			if image, bad := l.resolve(mountedImage(d)); bad == nil && !image.exists() {
				state.Connected = false
			}
		}
	}
	if nvram := v.vmx.sibling(".nvram"); !nvram.exists() {
		_ = os.WriteFile(nvram.local(), []byte("MRVN"+v.Config.Uuid), 0o600)
	}
}

func unplug(config *types.VirtualMachineConfigInfo) {
	config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = 0, 0
	for _, d := range config.Hardware.Device {
		if state := d.GetVirtualDevice().Connectable; state != nil {
			state.Connected, state.Status = false, "untried"
		}
	}
}

func (l *Lab) powerOff(v *vm) fault {
	if v.Runtime.PowerState == poweredOff {
		return &types.InvalidPowerState{RequestedState: poweredOn, ExistingState: poweredOff}
	}
	l.halt(v, poweredOff)
	return nil
}

func (l *Lab) halt(v *vm, state types.VirtualMachinePowerState) {
	v.Runtime.PowerState = state
	v.stopTools()
	if state == suspended {
		v.Runtime.SuspendTime = new(time.Now())
	} else {
		v.Runtime.BootTime = nil
		unplug(v.Config)
		l.postEvent(v, &types.VmPoweredOffEvent{}, "is powered off")
	}
	l.saveVM(v)
}
