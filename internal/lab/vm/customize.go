package vm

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

	"plumb.vmware/internal/lab/event"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

var (
	linuxHostName   = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$`)
	windowsHostName = regexp.MustCompile(`^[A-Za-z0-9-]*[A-Za-z-][A-Za-z0-9-]*$`)
)

type namedSpecs struct{ items []types.CustomizationSpecItem }

func installCustomize(l *kernel.Lab) {
	kernel.OnWrite(l, customizeVM)
	kernel.OnRead(l, func(_ *kernel.Call, v *machine.VM, req *types.CheckCustomizationSpec) (any, vim.Fault) {
		return nil, checkCustomization(v.Config, &req.Spec)
	})
	kernel.OnRead(l, func(
		c *kernel.Call, _ *mo.CustomizationSpecManager, req *types.DoesCustomizationSpecExist,
	) (any, vim.Fault) {
		return new(namedSpec(c.Lab, req.Name) != nil), nil
	})
	kernel.OnRead(l, func(
		c *kernel.Call, _ *mo.CustomizationSpecManager, req *types.GetCustomizationSpec,
	) (any, vim.Fault) {
		if item := namedSpec(c.Lab, req.Name); item != nil {
			return item, nil
		}
		return nil, vim.Because(&types.NotFound{}, "The object or item referred to could not be found.")
	})
	kernel.OnWrite(l, func(
		c *kernel.Call, _ *mo.CustomizationSpecManager, req *types.CreateCustomizationSpec,
	) (any, vim.Fault) {
		if namedSpec(c.Lab, req.Item.Info.Name) != nil {
			return nil, &types.AlreadyExists{Name: req.Item.Info.Name}
		}
		specs, manager := kernel.State[namedSpecs](c.Lab), kernel.Get[*mo.CustomizationSpecManager](c.Lab, req.This)
		specs.items, manager.Info = append(specs.items, req.Item), append(manager.Info, req.Item.Info)
		return nil, nil
	})
}

func namedSpec(l *kernel.Lab, name string) *types.CustomizationSpecItem {
	for _, item := range kernel.State[namedSpecs](l).items {
		if item.Info.Name == name {
			return &item
		}
	}
	return nil
}

func customizeVM(c *kernel.Call, v *machine.VM, req *types.CustomizeVM_Task) (any, vim.Fault) {
	if !c.IsVCenter() || v.Config.Template {
		return nil, &types.NotSupported{}
	}
	if f := cmp.Or(v.Need(machine.PoweredOff), checkCustomization(v.Config, &req.Spec)); f != nil {
		return nil, f
	}
	if v.Customization != nil {
		return nil, vim.Because(&types.CustomizationPending{}, "The virtual machine has a pending customization.")
	}
	stageCustomization(v, &req.Spec)
	Save(c.Lab, v)
	return nil, nil
}

func stageCustomization(v *machine.VM, spec *types.CustomizationSpec) {
	v.Customization, v.Config.Tools.PendingCustomization = spec, "imcf-"+vim.NewUUID()[:6]
	v.Guest.CustomizationInfo = &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_PENDING"}
	// The guest must not reach the network under its old identity.
	v.HeldNICs = nil
	for _, nic := range machine.NICsOf(v.Devices()) {
		if nic.Connectable.StartConnected {
			nic.Connectable.StartConnected, v.HeldNICs = false, append(v.HeldNICs, nic.Key)
		}
	}
}

func checkCustomization(config *types.VirtualMachineConfigInfo, spec *types.CustomizationSpec) vim.Fault {
	if f := checkIdentity(guestFamily(config.GuestId), spec.Identity); f != nil {
		return f
	}
	if _, isCloudInit := spec.Identity.(*types.CustomizationCloudinitPrep); isCloudInit {
		return nil
	}
	_, f := staticAddresses(config, spec)
	return f
}

func checkIdentity(family string, identity types.BaseCustomizationIdentitySettings) vim.Fault {
	wanted := linuxFamily
	var f vim.Fault
	switch identity := identity.(type) {
	case nil:
		return vim.InvalidArgument("spec.identity")
	case *types.CustomizationLinuxPrep:
		f = checkHostName(identity.HostName, linuxHostName, "hostName")
		if identity.Domain == "" {
			f = vim.InvalidArgument("spec.identity.domain")
		}
	case *types.CustomizationSysprep:
		wanted, f = windowsFamily, checkSysprep(identity)
	case *types.CustomizationSysprepText:
		wanted = windowsFamily
	}
	if family != wanted {
		return vim.Because(&types.UncustomizableGuest{UncustomizableGuestOS: family},
			"A %s cannot customize this guest operating system.", vim.TypeName(identity))
	}
	return f
}

func checkHostName(name types.BaseCustomizationName, valid *regexp.Regexp, property string) vim.Fault {
	if fixed, ok := name.(*types.CustomizationFixedName); name == nil || ok && !valid.MatchString(fixed.Name) {
		return vim.InvalidArgument("spec.identity." + property)
	}
	return nil
}

func checkSysprep(s *types.CustomizationSysprep) vim.Fault {
	join := s.Identification
	switch {
	case s.UserData.FullName == "" || s.UserData.OrgName == "":
		return vim.InvalidArgument("spec.identity.userData")
	case join.JoinDomain != "" && (join.JoinWorkgroup != "" || join.DomainAdmin == "" ||
		join.DomainAdminPassword == nil):
		return vim.InvalidArgument("spec.identity.identification")
	case s.GuiUnattended.AutoLogon && s.GuiUnattended.Password == nil:
		return vim.InvalidArgument("spec.identity.guiUnattended.password")
	}
	return checkHostName(s.UserData.ComputerName, windowsHostName, "userData.computerName")
}

// staticAddresses matches a spec's entries to NICs, by MAC or else in PCI slot order.
func staticAddresses(
	config *types.VirtualMachineConfigInfo, spec *types.CustomizationSpec,
) (map[string][]netip.Prefix, vim.Fault) {
	devices := vim.Clone(config.Hardware.Device)
	assignPCISlots(devices)
	inOrder, nics := machine.NICsOf(devices), machine.NICsOf(config.Hardware.Device)
	if len(spec.NicSettingMap) != len(nics) {
		mismatch := &types.NicSettingMismatch{
			NumberOfNicsInSpec: int32(len(spec.NicSettingMap)), NumberOfNicsInVM: int32(len(nics)),
		}
		return nil, vim.Because(mismatch, "The spec has %d network adapter settings, and the VM %d adapters.",
			len(spec.NicSettingMap), len(nics))
	}
	slices.SortFunc(inOrder, func(a, b *types.VirtualEthernetCard) int {
		return int(pciSlot(&a.VirtualDevice) - pciSlot(&b.VirtualDevice))
	})
	addresses, lastSlot := map[string][]netip.Prefix{}, int32(0)
	for i, entry := range spec.NicSettingMap {
		mac := strings.ToLower(cmp.Or(entry.MacAddress, inOrder[i].MacAddress))
		n := slices.IndexFunc(nics, func(nic *types.VirtualEthernetCard) bool { return nic.MacAddress == mac })
		if _, repeated := addresses[mac]; n < 0 || repeated {
			return nil, vim.Because(&types.CustomizationFault{}, "No further network adapter has the MAC address %s.",
				mac)
		}
		slot := pciSlot(&nics[n].VirtualDevice)
		if slot != 0 && slot < lastSlot {
			return nil, vim.Because(&types.CustomizationFault{},
				"The network adapter settings are not in the order of the PCI slots.")
		}
		lastSlot = max(lastSlot, slot)
		var ok bool
		addresses[mac], ok = adapterAddresses(entry.Adapter)
		if !ok {
			return nil, vim.InvalidArgument("spec.nicSettingMap.adapter.ip")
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
			addresses = append(addresses, netip.PrefixFrom(address, int(fixed.SubnetMask)))
			if !address.Is6() {
				return nil, false
			}
		}
	}
	_, isUnknown := adapter.Ip.(*types.CustomizationUnknownIpGenerator)
	return addresses, adapter.Ip != nil && !isUnknown
}

// customizeGuest runs the staged spec. Until it ends, the guest shows the addresses that it had.
func customizeGuest(c *kernel.Call, v *machine.VM) {
	spec := v.Customization
	v.Customization, v.Config.Tools.PendingCustomization = nil, ""
	info := &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_RUNNING", StartTime: new(time.Now())}
	v.Guest.CustomizationInfo = info
	event.Post(c.Lab, v, &types.CustomizationStartedEvent{}, "has started its customization")
	inGuest(c, v, func() {
		info.EndTime = new(time.Now())
		if reason := guestOf(c.Lab, v).CustomizationError; reason != "" {
			info.CustomizationStatus, info.ErrorMsg = "TOOLSDEPLOYPKG_FAILED", reason
			for _, nic := range machine.NICsOf(v.Devices()) {
				nic.Connectable.Connected = false
			}
			event.Post(c.Lab, v, &types.CustomizationUnknownFailure{
				CustomizationFailed: types.CustomizationFailed{Reason: reason},
			}, "failed its customization: "+reason)
		} else {
			info.CustomizationStatus = "TOOLSDEPLOYPKG_SUCCEEDED"
			for _, nic := range machine.NICsOf(v.Devices()) {
				if slices.Contains(v.HeldNICs, nic.Key) {
					nic.Connectable.StartConnected, nic.Connectable.Connected = true, true
				}
			}
			v.Identity.HostName = customHostName(v, spec.Identity)
			v.Identity.Addresses, _ = staticAddresses(v.Config, spec)
			setExtra(v.Config, "guestinfo.gc.status", "Successful")
			event.Post(c.Lab, v, &types.CustomizationSucceeded{}, "was customized")
		}
		refreshGuestNetwork(c.Lab, v)
		Save(c.Lab, v)
	})
}

func customHostName(v *machine.VM, identity types.BaseCustomizationIdentitySettings) string {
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
