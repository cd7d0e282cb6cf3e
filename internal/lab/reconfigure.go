package lab

import (
	"encoding/xml"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	maxCPUs     = 768
	maxMemoryMB = 24 << 20
)

// edit is an all-or-nothing change to a copy of a VM's configuration.
type edit struct {
	*Lab
	vm       *vm // nil for a VM that does not exist yet
	vmx      file
	host     *mo.HostSystem
	config   *types.VirtualMachineConfigInfo
	explicit explicitZeros
	keys     map[int32]int32 // temporary device keys to real ones
	undo     []func()        // run if the edit fails
	commit   []func()        // run if it succeeds
}

// explicitZeros are the settings for which an empty element differs from none, as govmomi's types cannot show.
type explicitZeros struct {
	Annotation        *string `xml:"annotation"`
	MaxMksConnections *int32  `xml:"maxMksConnections"`
	BootDelay         *int64  `xml:"bootOptions>bootDelay"`
	BootRetryDelay    *int64  `xml:"bootOptions>bootRetryDelay"`
	Properties        []struct {
		Value *string `xml:"info>value"`
	} `xml:"vAppConfig>property"`
}

func init() { onWrite(reconfigure) }

// explicitZeros reads the spec of a reconfiguration, or the one inside that of a clone.
func (c *call) explicitZeros() (spec, inClone explicitZeros) {
	var envelope struct {
		Body struct {
			Call struct {
				Spec struct {
					explicitZeros
					Config explicitZeros `xml:"config"`
				} `xml:"spec"`
			} `xml:",any"`
		}
	}
	c.decodeRaw(&envelope)
	return envelope.Body.Call.Spec.explicitZeros, envelope.Body.Call.Spec.Config
}

// decodeRaw reads the request's envelope again. A call in process has none.
func (c *call) decodeRaw(envelope any) { _ = xml.Unmarshal(c.raw, envelope) }

func (l *Lab) editVM(v *vm) *edit {
	return &edit{Lab: l, vm: v, vmx: v.vmx, host: get[*mo.HostSystem](l, *v.Runtime.Host), config: clone(v.Config)}
}

func (e *edit) isLive() bool { return e.vm != nil && e.vm.Runtime.PowerState != poweredOff }

// end keeps or undoes the edit's work on files, as f says, and passes f on.
func (e *edit) end(f fault) fault {
	steps := e.commit
	if f != nil {
		steps = e.undo
		slices.Reverse(steps)
	}
	for _, step := range steps {
		step()
	}
	return f
}

func reconfigure(c *call, v *vm, req *types.ReconfigVM_Task) (any, fault) {
	spec := &req.Spec
	if spec.ChangeVersion != "" && spec.ChangeVersion != v.Config.ChangeVersion {
		return nil, &types.ConcurrentAccess{}
	}
	rest := *spec
	rest.ChangeVersion, rest.Name, rest.Annotation = "", "", ""
	if v.Config.Template && !reflect.ValueOf(rest).IsZero() {
		return nil, because(&types.NotSupported{}, "Only the name and the annotation of a template can change.")
	}
	apply := func() (any, fault) {
		e := c.editVM(v)
		e.explicit, _ = c.explicitZeros()
		if spec.Name != "" {
			name, f := c.freeName(spec.Name, without(c.placementOf(v).siblings(), v.Self))
			if f != nil {
				return nil, f
			}
			e.config.Name = name
		}
		if f := e.end(e.apply(spec)); f != nil {
			return nil, f
		}
		v.Config = e.config
		c.refreshGuestNetwork(v)
		c.saveVM(v)
		return nil, nil
	}
	if c.ejectsLockedMedium(v, spec) {
		return v.askToOverrideLock(apply), nil
	}
	return apply()
}

// apply takes all of a spec but its name, version and files.
func (e *edit) apply(spec *types.VirtualMachineConfigSpec) fault {
	if spec.MemoryMB < 0 || spec.MemoryMB > maxMemoryMB {
		return invalidArgument("configSpec.memoryMB")
	}
	e.copySettings(spec)
	e.copyHardware(spec)
	for _, step := range []func(*types.VirtualMachineConfigSpec) fault{
		e.changeDevices, e.changeBootOrder, e.changeExtraConfig, e.changeVAppConfig,
	} {
		if f := step(spec); f != nil {
			return f
		}
	}
	if e.isLive() {
		if f := checkLiveChange(e.vm, e.config); f != nil {
			return f
		}
	}
	return checkConfig(e.config)
}

// copySettings copies each field that the spec sets and the configuration has too.
func (e *edit) copySettings(spec *types.VirtualMachineConfigSpec) {
	plain, config := *spec, e.config
	plain.ChangeVersion, plain.Name, plain.Version, plain.ExtraConfig = "", "", "", nil
	plain.Tools, plain.BootOptions, plain.CpuAllocation, plain.MemoryAllocation = nil, nil, nil, nil
	from, to := reflect.ValueOf(plain), reflect.ValueOf(config).Elem()
	for i := range from.NumField() {
		if value := from.Field(i); !value.IsZero() {
			if field := to.FieldByName(from.Type().Field(i).Name); field.IsValid() && field.Type() == value.Type() {
				field.Set(value)
			}
		}
	}
	overlay(config.Tools, spec.Tools)
	overlay(&config.Flags, spec.Flags)
	overlay(&config.DefaultPowerOps, spec.PowerOpInfo)
	overlay(config.BootOptions, spec.BootOptions)
	overlay(config.CpuAllocation, spec.CpuAllocation)
	overlay(config.MemoryAllocation, spec.MemoryAllocation)
	assign(&config.Annotation, e.explicit.Annotation)
	assign(&config.MaxMksConnections, e.explicit.MaxMksConnections)
	assign(&config.BootOptions.BootDelay, e.explicit.BootDelay)
	assign(&config.BootOptions.BootRetryDelay, e.explicit.BootRetryDelay)
}

func assign[T any](dst, src *T) {
	if src != nil {
		*dst = *src
	}
}

func (e *edit) copyHardware(spec *types.VirtualMachineConfigSpec) {
	hardware := &e.config.Hardware
	overlay(hardware, &types.VirtualHardware{
		NumCPU: spec.NumCPUs, MemoryMB: int32(spec.MemoryMB), SimultaneousThreads: spec.SimultaneousThreads,
		VirtualICH7MPresent: spec.VirtualICH7MPresent, VirtualSMCPresent: spec.VirtualSMCPresent, MotherboardLayout: spec.MotherboardLayout,
	})
	if cores := spec.NumCoresPerSocket; cores != nil {
		hardware.NumCoresPerSocket, hardware.AutoCoresPerSocket = cores, new(*cores == 0)
		if *cores == 0 {
			hardware.NumCoresPerSocket = new(int32(1))
		}
	}
}

// changeBootOrder drops the entries of removed devices, and the bare entry that stands for "no order".
func (e *edit) changeBootOrder(spec *types.VirtualMachineConfigSpec) fault {
	options := e.config.BootOptions
	var order []types.BaseVirtualMachineBootOptionsBootableDevice
	for _, entry := range options.BootOrder {
		exists := true
		switch entry := entry.(type) {
		case nil, *types.VirtualMachineBootOptionsBootableDevice:
			continue
		case *types.VirtualMachineBootOptionsBootableDiskDevice:
			_, exists = e.devices().FindByKey(entry.DeviceKey).(*types.VirtualDisk)
		case *types.VirtualMachineBootOptionsBootableEthernetDevice:
			_, exists = e.devices().FindByKey(entry.DeviceKey).(types.BaseVirtualEthernetCard)
		}
		if exists {
			order = append(order, entry)
		} else if spec.BootOptions != nil && len(spec.BootOptions.BootOrder) > 0 {
			return invalidArgument("configSpec.bootOptions.bootOrder")
		}
	}
	options.BootOrder = order
	return nil
}
