package guest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestCardsStayDownUntilTheGuestIsCustomized(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, `{name: base, `+cloned+`networks: [{start_connected: false}]}`)
	const task = `template: base, state: poweredon, networks: [{ip: 10.0.0.5/24, start_connected: true, ` +
		`connected: true}]`
	r.Lab.SetGuest("web", lab.Guest{Delay: time.Hour})
	r.Converge(guest, web(task))
	require.False(t, r.VM("web").NICs()[0].Connectable.Connected, "it is on the network under the template's address")

	r.Converge(guest, `{name: waited, wait_for_customization: true, `+task+`}`)
	require.True(t, r.VM("waited").NICs()[0].Connectable.Connected)
}

func TestCustomizationTimeoutNamesItsOption(t *testing.T) {
	r := vCenter(t)
	r.Lab.SetGuest("web", lab.Guest{Delay: time.Hour})
	result := r.Run(guest, web(running+`wait_for_ip_address_timeout: 0, customization: {hostname: a}`))
	require.Contains(t, result.Msg, "raise wait_for_ip_address_timeout")
}

func TestAddressesGoOnTopOfAStoredSpecification(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, `{name: win, `+cloned+`guest_id: windows2019srv_64Guest}`)
	store := func(name string, computer types.BaseCustomizationName, ip types.BaseCustomizationIpGenerator) {
		adapter := types.CustomizationIPSettings{
			Ip: ip, SubnetMask: "255.255.255.0", Gateway: []string{"10.0.0.1"}, DnsServerList: []string{"10.0.0.2"},
			DnsDomain: "lab.example",
		}
		require.NoError(t, object.NewCustomizationSpecManager(r.Admin).CreateCustomizationSpec(t.Context(),
			types.CustomizationSpecItem{
				Info: types.CustomizationSpecInfo{Name: name, Type: "Windows"},
				Spec: types.CustomizationSpec{
					Identity: &types.CustomizationSysprep{
						UserData: types.CustomizationUserData{FullName: "a", OrgName: "b", ComputerName: computer},
					},
					NicSettingMap: []types.CustomizationAdapterMapping{{Adapter: adapter}},
				},
			}))
	}
	store("asks", &types.CustomizationVirtualMachineName{}, &types.CustomizationUnknownIpGenerator{})
	store("fixed", &types.CustomizationVirtualMachineName{}, &types.CustomizationFixedIp{IpAddress: "10.0.0.9"})
	store("nameless", &types.CustomizationUnknownName{}, &types.CustomizationDhcpIpGenerator{})
	sent := func(task string) types.CustomizationIPSettings {
		return rig.Sent[types.CustomizeVM_Task](r.Must(guest,
			`{template: win, `+task+`}`))[0].Spec.NicSettingMap[0].Adapter
	}

	adapter := sent(`name: a, customization_spec: asks, networks: [{ip: 10.0.0.5/24}]`)
	require.Equal(t, []any{[]string{"10.0.0.1"}, []string{"10.0.0.2"}, "lab.example"},
		[]any{adapter.Gateway, adapter.DnsServerList, adapter.DnsDomain})
	require.Empty(t, sent(`name: b, customization_spec: asks, networks: [{ip: 10.7.0.5/24}]`).Gateway,
		"the stored one is on another network")
	require.Equal(t, []string{"10.0.0.3"},
		sent(`name: c, customization_spec: fixed, customization: {dns_servers: 10.0.0.3}`).DnsServerList)
	require.Equal(t, &types.CustomizationFixedIp{IpAddress: "10.0.0.9"},
		sent(`name: d, customization_spec: fixed, networks: [{domain: other.example}]`).Ip)
	r.Refused(guest, web(`template: win, customization_spec: nameless`), "leaves the guest's name")
}

func TestCustomizingAnExistingVMResetsNoCardUnasked(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, web(cloned+`networks: [{}, {name: VM Network}]`))
	r.Refused(guest, web(`customization: {existing_vm: true}, networks: [{ip: 10.0.0.5/24}]`), "slot 1", "DHCP")
	r.Refused(guest, web(`customization: {existing_vm: true}`), "customization.existing_vm")
	r.Converge(guest, web(`customization: {existing_vm: true}, networks: [{ip: 10.0.0.5/24}, {type: dhcp}]`))
}

func TestEmptyListsAskForNoCustomization(t *testing.T) {
	r := vCenter(t)
	r.Converge(guest, web(blank+`customization: {dns_servers: [], dns_suffix: [], runonce: [], domain: ""}`))
	r.Converge(guest, `{name: linux, `+cloned+`customization: {hostname: a, runonce: []}}`)
}
