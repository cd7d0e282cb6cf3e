package lab

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

var (
	linuxHostName   = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$`)
	windowsHostName = regexp.MustCompile(`^[A-Za-z0-9-]*[A-Za-z-][A-Za-z0-9-]*$`)
)

type namedSpecs struct{ items []types.CustomizationSpecItem }

func init() {
	fixture(10, addNamedSpec, VCenter)
	onWrite(customizeVM)
	onRead(func(_ *call, v *vm, req *types.CheckCustomizationSpec) (any, fault) {
		return nil, checkCustomization(v.Config, &req.Spec)
	})
	onRead(func(c *call, _ *mo.CustomizationSpecManager, req *types.DoesCustomizationSpecExist) (any, fault) {
		return new(c.namedSpec(req.Name) != nil), nil
	})
	onRead(func(c *call, _ *mo.CustomizationSpecManager, req *types.GetCustomizationSpec) (any, fault) {
		if item := c.namedSpec(req.Name); item != nil {
			return item, nil
		}
		return nil, because(&types.NotFound{}, "The object or item referred to could not be found.")
	})
	onWrite(func(c *call, _ *mo.CustomizationSpecManager, req *types.CreateCustomizationSpec) (any, fault) {
		if c.namedSpec(req.Item.Info.Name) != nil {
			return nil, &types.AlreadyExists{Name: req.Item.Info.Name}
		}
		specs, manager := state[namedSpecs](c.Lab), get[*mo.CustomizationSpecManager](c.Lab, req.This)
		specs.items, manager.Info = append(specs.items, req.Item), append(manager.Info, req.Item.Info)
		return nil, nil
	})
}

func addNamedSpec(l *Lab) error {
	_, f := l.do(&types.CreateCustomizationSpec{This: *l.content.CustomizationSpecManager, Item: types.CustomizationSpecItem{
		Info: types.CustomizationSpecInfo{Name: "linux-dhcp", Type: "Linux", ChangeVersion: "1"},
		Spec: types.CustomizationSpec{
			Identity:      &types.CustomizationLinuxPrep{HostName: &types.CustomizationVirtualMachineName{}, Domain: "lab.example"},
			NicSettingMap: []types.CustomizationAdapterMapping{{Adapter: types.CustomizationIPSettings{Ip: &types.CustomizationDhcpIpGenerator{}}}},
		},
	}})
	return asError(f)
}

func (l *Lab) namedSpec(name string) *types.CustomizationSpecItem {
	for _, item := range state[namedSpecs](l).items {
		if item.Info.Name == name {
			return &item
		}
	}
	return nil
}

func customizeVM(c *call, v *vm, req *types.CustomizeVM_Task) (any, fault) {
	if !c.isVCenter() || v.Config.Template {
		return nil, &types.NotSupported{}
	}
	if f := cmp.Or(v.need(poweredOff), checkCustomization(v.Config, &req.Spec)); f != nil {
		return nil, f
	}
	if v.customization != nil {
		return nil, because(&types.CustomizationPending{}, "The virtual machine has a pending customization.")
	}
	v.stageCustomization(&req.Spec)
	c.saveVM(v)
	return nil, nil
}

func (v *vm) stageCustomization(spec *types.CustomizationSpec) {
	v.customization, v.Config.Tools.PendingCustomization = spec, "imcf-"+newUUID()[:6]
	v.Guest.CustomizationInfo = &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_PENDING"}
	// The guest must not reach the network under its old identity.
	v.heldNICs = nil
	for _, nic := range nicsOf(v.devices()) {
		if nic.Connectable.StartConnected {
			nic.Connectable.StartConnected, v.heldNICs = false, append(v.heldNICs, nic.Key)
		}
	}
}

func checkCustomization(config *types.VirtualMachineConfigInfo, spec *types.CustomizationSpec) fault {
	if f := checkIdentity(guestFamily(config.GuestId), spec.Identity); f != nil {
		return f
	}
	if _, isCloudInit := spec.Identity.(*types.CustomizationCloudinitPrep); isCloudInit {
		return nil
	}
	_, f := staticAddresses(config, spec)
	return f
}

func checkIdentity(family string, identity types.BaseCustomizationIdentitySettings) fault {
	wanted := linuxFamily
	var f fault
	switch identity := identity.(type) {
	case nil:
		return invalidArgument("spec.identity")
	case *types.CustomizationLinuxPrep:
		if f = checkHostName(identity.HostName, linuxHostName, "hostName"); identity.Domain == "" {
			f = invalidArgument("spec.identity.domain")
		}
	case *types.CustomizationSysprep:
		wanted, f = windowsFamily, checkSysprep(identity)
	case *types.CustomizationSysprepText:
		wanted = windowsFamily
	}
	if family != wanted {
		return because(&types.UncustomizableGuest{UncustomizableGuestOS: family}, "A %s cannot customize this guest operating system.", typeName(identity))
	}
	return f
}

func checkHostName(name types.BaseCustomizationName, valid *regexp.Regexp, property string) fault {
	if fixed, ok := name.(*types.CustomizationFixedName); name == nil || ok && !valid.MatchString(fixed.Name) {
		return invalidArgument("spec.identity." + property)
	}
	return nil
}

func checkSysprep(s *types.CustomizationSysprep) fault {
	join := s.Identification
	switch {
	case s.UserData.FullName == "" || s.UserData.OrgName == "":
		return invalidArgument("spec.identity.userData")
	case join.JoinDomain != "" && (join.JoinWorkgroup != "" || join.DomainAdmin == "" || join.DomainAdminPassword == nil):
		return invalidArgument("spec.identity.identification")
	case s.GuiUnattended.AutoLogon && s.GuiUnattended.Password == nil:
		return invalidArgument("spec.identity.guiUnattended.password")
	}
	return checkHostName(s.UserData.ComputerName, windowsHostName, "userData.computerName")
}

// staticAddresses matches a spec's entries to NICs, by MAC or else in PCI slot order.
func staticAddresses(config *types.VirtualMachineConfigInfo, spec *types.CustomizationSpec) (map[string][]netip.Prefix, fault) {
	devices := clone(config.Hardware.Device)
	assignPCISlots(devices)
	inOrder, nics := nicsOf(devices), nicsOf(config.Hardware.Device)
	if len(spec.NicSettingMap) != len(nics) {
		mismatch := &types.NicSettingMismatch{NumberOfNicsInSpec: int32(len(spec.NicSettingMap)), NumberOfNicsInVM: int32(len(nics))}
		return nil, because(mismatch, "The spec has %d network adapter settings, and the VM %d adapters.", len(spec.NicSettingMap), len(nics))
	}
	slices.SortFunc(inOrder, func(a, b *types.VirtualEthernetCard) int {
		return int(pciSlot(&a.VirtualDevice) - pciSlot(&b.VirtualDevice))
	})
	addresses, lastSlot := map[string][]netip.Prefix{}, int32(0)
	for i, entry := range spec.NicSettingMap {
		mac := strings.ToLower(cmp.Or(entry.MacAddress, inOrder[i].MacAddress))
		n := slices.IndexFunc(nics, func(nic *types.VirtualEthernetCard) bool { return nic.MacAddress == mac })
		if _, repeated := addresses[mac]; n < 0 || repeated {
			return nil, because(&types.CustomizationFault{}, "No further network adapter has the MAC address %s.", mac)
		}
		slot := pciSlot(&nics[n].VirtualDevice)
		if slot != 0 && slot < lastSlot {
			return nil, because(&types.CustomizationFault{}, "The network adapter settings are not in the order of the PCI slots.")
		}
		lastSlot = max(lastSlot, slot)
		var ok bool
		if addresses[mac], ok = adapterAddresses(entry.Adapter); !ok {
			return nil, invalidArgument("spec.nicSettingMap.adapter.ip")
		}
	}
	return addresses, nil
}

func adapterAddresses(adapter types.CustomizationIPSettings) (addresses []netip.Prefix, ok bool) {
	if fixed, ok := adapter.Ip.(*types.CustomizationFixedIp); ok {
		address, _ := netip.ParseAddr(fixed.IpAddress)
		ones, bits := net.IPMask(net.ParseIP(adapter.SubnetMask).To4()).Size()
		if !address.Is4() || bits == 0 {
			return nil, false
		}
		addresses = append(addresses, netip.PrefixFrom(address, ones))
	}
	for _, generator := range cmp.Or(adapter.IpV6Spec, &types.CustomizationIPSettingsIpV6AddressSpec{}).Ip {
		if fixed, ok := generator.(*types.CustomizationFixedIpV6); ok {
			address, _ := netip.ParseAddr(fixed.IpAddress)
			if addresses = append(addresses, netip.PrefixFrom(address, int(fixed.SubnetMask))); !address.Is6() {
				return nil, false
			}
		}
	}
	_, isUnknown := adapter.Ip.(*types.CustomizationUnknownIpGenerator)
	return addresses, adapter.Ip != nil && !isUnknown
}

// customizeGuest runs the staged spec. Until it ends, the guest shows the addresses that it had.
func (c *call) customizeGuest(v *vm) {
	spec := v.customization
	v.customization, v.Config.Tools.PendingCustomization = nil, ""
	info := &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_RUNNING", StartTime: new(time.Now())}
	v.Guest.CustomizationInfo = info
	c.postEvent(v, &types.CustomizationStartedEvent{}, "has started its customization")
	c.inGuest(v, func() {
		info.EndTime = new(time.Now())
		if reason := c.guestOf(v).CustomizationError; reason != "" {
			info.CustomizationStatus, info.ErrorMsg = "TOOLSDEPLOYPKG_FAILED", reason
			for _, nic := range nicsOf(v.devices()) {
				nic.Connectable.Connected = false
			}
			c.postEvent(v, &types.CustomizationUnknownFailure{CustomizationFailed: types.CustomizationFailed{Reason: reason}}, "failed its customization: "+reason)
		} else {
			info.CustomizationStatus = "TOOLSDEPLOYPKG_SUCCEEDED"
			for _, nic := range nicsOf(v.devices()) {
				if slices.Contains(v.heldNICs, nic.Key) {
					nic.Connectable.StartConnected, nic.Connectable.Connected = true, true
				}
			}
			v.identity.hostName = customHostName(v, spec.Identity)
			v.identity.addresses, _ = staticAddresses(v.Config, spec)
			setExtra(v.Config, "guestinfo.gc.status", "Successful")
			c.postEvent(v, &types.CustomizationSucceeded{}, "was customized")
		}
		c.refreshGuestNetwork(v)
		c.saveVM(v)
	})
}

func customHostName(v *vm, identity types.BaseCustomizationIdentitySettings) string {
	name, longest := types.BaseCustomizationName(nil), 63
	switch identity := identity.(type) {
	case *types.CustomizationLinuxPrep:
		name = identity.HostName
	case *types.CustomizationSysprep:
		name, longest = identity.UserData.ComputerName, 15
	}
	text := v.Name
	if fixed, ok := name.(*types.CustomizationFixedName); ok {
		text = fixed.Name
	}
	return text[:min(len(text), longest)]
}
