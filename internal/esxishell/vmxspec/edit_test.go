package vmxspec

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/vmx"
)

type spec = types.VirtualMachineConfigSpec

func edited(t *testing.T, text string, config *types.VirtualMachineConfigInfo, s spec) string {
	doc, err := vmx.Parse([]byte(text))
	require.NoError(t, err)
	edit, err := Translate(config, s)
	require.NoError(t, err)
	require.NoError(t, edit.Apply(doc))
	return string(doc.Bytes())
}

func deviceSpec(operation types.VirtualDeviceConfigSpecOperation, d device) spec {
	change := &types.VirtualDeviceConfigSpec{Operation: operation, Device: d}
	return spec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{change}}
}

// fill gives a field a value other than its zero, if its kind has an obvious one.
func fill(field reflect.Value) bool {
	switch field.Kind() {
	case reflect.String:
		field.SetString("ubuntu64Guest")
	case reflect.Int, reflect.Int32, reflect.Int64:
		field.SetInt(4)
	case reflect.Bool:
		field.SetBool(true)
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return fill(field.Elem())
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		return field.Type().Elem().Kind() != reflect.Interface
	case reflect.Struct:
		filled := false
		for i := range field.NumField() {
			if member := field.Field(i); !filled && member.CanSet() {
				filled = fill(member)
				if !filled {
					member.SetZero()
				}
			}
		}
		return filled
	default:
		return false
	}
	return true
}

func TestEveryFieldOfASpecIsWrittenOrRefusedByName(t *testing.T) {
	tried := 0
	for _, field := range reflect.VisibleFields(reflect.TypeFor[spec]()) {
		var s spec
		if field.Name == "ChangeVersion" || !fill(reflect.ValueOf(&s).Elem().FieldByIndex(field.Index)) {
			continue
		}
		tried++
		if _, err := Translate(nil, s); err != nil {
			require.ErrorContains(t, err, field.Name)
		} else {
			require.NotEmpty(t, edited(t, "", nil, s), "%s was dropped", field.Name)
		}
	}
	require.Greater(t, tried, 60)
}

func TestUnknownFieldIsRefusedOnlyIfItChanges(t *testing.T) {
	config := &types.VirtualMachineConfigInfo{}
	config.Flags.DisableAcceleration = new(true)
	flags := &types.VirtualMachineFlagInfo{DisableAcceleration: new(true), VvtdEnabled: new(false)}
	require.Equal(t, "vvtd.enable = \"FALSE\"\n", edited(t, "", config, spec{Flags: flags}))

	flags.DisableAcceleration = new(false)
	for _, config := range []*types.VirtualMachineConfigInfo{config, nil} {
		_, err := Translate(config, spec{Flags: flags})
		require.ErrorContains(t, err, "Flags.DisableAcceleration")
	}
}

func TestEditedDeviceIsComparedWithTheObservedOne(t *testing.T) {
	card := func(network string) *types.VirtualVmxnet3 {
		nic := &types.VirtualVmxnet3{}
		nic.Key, nic.ExternalId, nic.AddressType, nic.MacAddress = 4001, "theirs", "Generated", "00:0c:29:00:00:01"
		byName := types.VirtualDeviceDeviceBackingInfo{DeviceName: network}
		nic.Backing = &types.VirtualEthernetCardNetworkBackingInfo{VirtualDeviceDeviceBackingInfo: byName}
		return nic
	}
	config := &types.VirtualMachineConfigInfo{Hardware: types.VirtualHardware{Device: []device{card("a")}}}
	after := card("b|c")
	s := deviceSpec("edit", after)
	require.Equal(t, "Ethernet1.present = true\nethernet1.networkName = \"b|7Cc\"\n",
		edited(t, "Ethernet1.present = true\n", config, s))

	after.ExternalId = ""
	_, err := Translate(config, s)
	require.ErrorContains(t, err, "ExternalId of ethernet1")

	after.ExternalId, after.Backing = "theirs", &types.VirtualEthernetCardOpaqueNetworkBackingInfo{OpaqueNetworkId: "x"}
	_, err = Translate(config, s)
	require.ErrorContains(t, err, "OpaqueNetworkId")
}

func TestDevicesWithNoKeysAreRefused(t *testing.T) {
	sriov := &types.VirtualSriovEthernetCard{}
	sriov.UnitNumber = new(int32(7))
	for _, d := range []device{&types.VirtualTPM{}, &types.VirtualHdAudioCard{}, sriov} {
		_, err := Translate(nil, deviceSpec("add", d))
		require.ErrorContains(t, err, typeName(d))
	}
}

func TestAdvancedSettings(t *testing.T) {
	setting := func(key, value string) spec {
		return spec{ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: key, Value: value}}}
	}
	require.Empty(t, edited(t, "GuestInfo.A = \"1\"\n", nil, setting("guestinfo.a", "")))
	require.NotEmpty(t, edited(t, "", nil, setting("guestinfo.a", strings.Repeat("x", maxGuestInfo))))
	for key, value := range map[string]string{
		"a b": "1", "memsize": "4", "scsi0:0.fileName": "x.vmdk", "guestinfo.a": strings.Repeat("x", maxGuestInfo+1),
		"tools.syncTime": "TRUE", "usb.present": "TRUE", "windows.vbs.enabled": "TRUE",
	} {
		_, err := Translate(nil, setting(key, value))
		require.ErrorContains(t, err, key)
	}
}

func TestGuestOS(t *testing.T) {
	for id, want := range map[string]string{
		"ubuntu64Guest": "ubuntu-64", "debian12_64Guest": "debian12-64", "rockylinux_64Guest": "rockylinux-64",
		"otherLinux64Guest": "otherlinux-64", "other5xLinux64Guest": "other5xlinux-64",
		"oracleLinux9_64Guest": "oraclelinux9-64", "otherGuest": "other", "otherGuest64": "other-64",
		"vmwarePhoton64Guest": "vmware-photon-64", "freebsd13_64Guest": "freeBSD13-64", "vmkernel7Guest": "vmkernel7",
		"windows9Server64Guest": "windows9srv-64", "windows2019srvNext_64Guest": "windows2019srvNext-64",
	} {
		require.Equal(t, want, guestOS(id))
	}
}

func TestCopyLosesIdentityAndDisksAndKeepsTheRest(t *testing.T) {
	doc, err := vmx.Parse([]byte(`# kept
UUID.bios = "56 4d"
ethernet0.addressType = "static"
ethernet0.address = "00:50:56:00:00:01"
ethernet0.pciSlotNumber = "192"
scsi0:0.present = "TRUE"
scsi0:0.fileName = "a.vmdk"
scsi0:0.virtualSSD = "1"
ide0:0.deviceType = "cdrom-image"
ide0:0.fileName = "seed.iso"
serial0.fileName = "/vmfs/volumes/x/a/console.log"
guestinfo.ip = "192.0.2.1"
guestinfo.role = "web"
`))
	require.NoError(t, err)
	require.NoError(t, MakeCopy(doc, "/vmfs/volumes/x/a"))
	require.Equal(t, `# kept
ethernet0.addressType = "generated"
ethernet0.pciSlotNumber = "192"
scsi0:0.virtualSSD = "1"
ide0:0.deviceType = "cdrom-image"
ide0:0.fileName = "/vmfs/volumes/x/a/seed.iso"
serial0.fileName = "console.log"
guestinfo.role = "web"
`, string(doc.Bytes()))
}
