package appliance

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
)

// Machine is the hardware of one VM.
type Machine struct {
	// Config has the controllers and nothing that is plugged into them.
	Config *types.VirtualMachineConfigInfo
	// Versions are the hardware versions that it can run as.
	Versions []hardware.Version
	Drives   []Drive
	Cards    []Card
	NVRAM    string // an href
	// Transports are the ways in which its guest takes the OVF environment.
	Transports []string
	// Foreign names what the descriptor has and Machine has not: only the server's own import builds it.
	// The descriptor calls it all optional, but for what is Essential.
	Foreign, Essential []string
}

func (a *Appliance) machine(c *content, values map[string]string) (*Machine, error) {
	if len(c.Hardware) == 0 {
		return nil, errNoHardware
	}
	forVMware := func(h hardwareSection) bool { return len(versionsOf(h)) > 0 }
	section := c.Hardware[max(0, slices.IndexFunc(c.Hardware, forVMware))]
	m := &Machine{Versions: versionsOf(section), Config: &types.VirtualMachineConfigInfo{
		GuestId: guestOf(c.OS), Annotation: c.Annotation, Firmware: "bios",
		Hardware: types.VirtualHardware{
			NumCPU: 1, NumCoresPerSocket: new(int32(1)), MemoryMB: 32, Device: hardware.BuiltIn(),
		},
	}}
	m.Transports = strings.Fields(section.Transports)
	if len(a.given) > 0 && !hardware.HasTransport(m.Transports) {
		m.Transports = []string{hardware.GuestInfoTransport}
	}
	b := &builder{Appliance: a, Machine: m, values: values, controllers: map[string]hardware.Slot{}}
	// An item may come before its controller.
	for _, it := range slices.DeleteFunc(section.items(a.Option), b.addController) {
		if err := b.add(it); err != nil {
			return nil, err
		}
	}
	b.configure(section.Config)
	return m, b.advanced(section.ExtraConfig)
}

func versionsOf(h hardwareSection) (versions []hardware.Version) {
	for _, family := range alternatives(h.Families) {
		if version := hardware.VersionOf(family); version > 0 && strings.HasPrefix(family, "vmx-") {
			versions = append(versions, version)
		}
	}
	return versions
}

func guestOf(section ovf.OperatingSystemSection) string {
	if id, err := hardware.GuestID(text(section.OSType)); err == nil {
		return id
	}
	return cmp.Or(string(ovf.CIMOSTypeToGuestID(ovf.CIMOSType(section.ID), text(section.Version))), "otherGuest")
}

// builder fills a Machine.
type builder struct {
	*Appliance
	*Machine
	values      map[string]string
	controllers map[string]hardware.Slot // by the item's id
	serialPorts int
}

func (b *builder) add(it item) error {
	if it.kind() == ovf.SerialPort && b.addSerialPort(it) {
		return nil
	}
	switch it.kind() {
	case ovf.Processor:
		b.processor(it)
	case ovf.Memory:
		b.memory(it)
	case ovf.EthernetAdapter:
		b.addCard(it)
	case ovf.DiskDrive, ovf.LogicalDisk:
		return b.addDisk(it)
	case ovf.CdDrive, ovf.DvdDrive:
		return b.addCDROM(it)
	case ovf.UsbController:
		b.addUSBController(it)
	case ovf.Graphics:
		b.leave(it, it.Config)
	default:
		// Every VM has VMCI, and no guest needs a floppy drive with nothing in it.
		if it.subtype() != ovf.ResourceSubTypeVMCI {
			b.foreign(it, core.Or(it.Required, true) && (it.kind() != ovf.FloppyDrive || it.resource() != ""))
		}
		if strings.Contains(it.resource(), "/file/") {
			_, err := b.need(it.resource(), 0)
			return err
		}
	}
	return nil
}

func (b *builder) foreign(it item, essential bool) {
	if essential {
		b.Essential = append(b.Essential, it.String())
	} else {
		b.Foreign = append(b.Foreign, it.String())
	}
}

func (b *builder) processor(it item) {
	b.Config.Hardware.NumCPU = int32(max(1, core.Or(it.VirtualQuantity, 1)))
	if cores := core.Copy(it.CoresPerSocket).Value; cores > 0 {
		b.Config.Hardware.NumCoresPerSocket = &cores
	}
	if reservation := int64(core.Or(it.Reservation, 0)); reservation > 0 {
		units := strings.ReplaceAll(strings.ToLower(text(it.AllocationUnits)), " ", "")
		if units == "gigahertz" || units == "hertz*10^9" {
			reservation *= 1000
		}
		b.Config.CpuAllocation = &types.ResourceAllocationInfo{Reservation: &reservation}
	}
}

func (b *builder) memory(it item) {
	unit := bytesPer(text(it.AllocationUnits), 1<<20)
	reservation := int64(core.Or(it.Reservation, 0))
	b.Config.Hardware.MemoryMB = int32(cmp.Or(int64(core.Or(it.VirtualQuantity, 0)), reservation) * unit >> 20)
	if reservation > 0 {
		b.Config.MemoryAllocation = &types.ResourceAllocationInfo{Reservation: new(reservation * unit >> 20)}
	}
}

var unitWord = regexp.MustCompile(`^([kmgt])(?:ilo|ega|iga|era|ibi|ebi|i)?b(?:ytes?)?$`)

// bytesPer reads MegaBytes as 2^20, which is what exporters mean and govmomi does not.
func bytesPer(units string, otherwise int64) int64 {
	if word := unitWord.FindStringSubmatch(strings.ToLower(units)); word != nil {
		return 1 << (10 + 10*strings.Index("kmgt", word[1]))
	}
	if size := ovf.ParseCapacityAllocationUnits(units); units != "" && size > 0 {
		return size
	}
	return otherwise
}

func numberOr(value *string, otherwise int32) int32 {
	if n, err := strconv.ParseUint(text(value), 10, 16); err == nil {
		return int32(n)
	}
	return otherwise
}

// ChooseVersion gives Config the newest of its versions that a host offers.
func (m *Machine) ChooseVersion(offered []types.VirtualMachineConfigOptionDescriptor) error {
	var newest, best hardware.Version
	for _, option := range offered {
		newest = max(newest, hardware.VersionOf(option.Key))
	}
	for _, version := range m.Versions {
		if version <= newest {
			best = max(best, version)
		}
	}
	if best > 0 {
		m.Config.Version = best.String()
	} else if len(m.Versions) > 0 {
		return fmt.Errorf("the package needs hardware version %s, and the host's newest is %s. "+
			"Use a newer host, or an older image", slices.Min(m.Versions), newest)
	}
	return nil
}
