package lab_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/event"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestGuestBootsAndShutsDownInItsOwnTime(t *testing.T) {
	s := newSite(t, lab.VCenter)
	s.SetGuest("web", lab.Guest{Delay: time.Millisecond, DockerBridge: true, BlanksUserData: true})
	m := s.newMachine("web")
	m.set(configSpec{
		ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "guestinfo.userdata", Value: "secret"}},
	})
	m.start()
	address, err := m.WaitForIP(s.ctx)
	require.NoError(t, err)
	assert.Equal(t, "172.17.0.1", address)
	assert.Equal(t, m.nic(4000).MacAddress, m.state().Guest.Net[1].MacAddress)
	assert.NotNil(t, m.extra("guestinfo.appInfo"))
	assert.Equal(t, "---", m.extra("guestinfo.userdata"))
	require.NoError(t, m.ShutdownGuest(s.ctx))
	require.NoError(t, m.WaitForPowerState(s.ctx, types.VirtualMachinePowerStatePoweredOff))
	assert.Empty(t, m.state().Guest.IpAddress)
}

func TestUnhelpfulGuests(t *testing.T) {
	s := newSite(t, lab.VCenter)
	s.SetGuest("bare", lab.Guest{NoTools: true})
	s.SetGuest("", lab.Guest{IgnoresShutdown: true})
	bare, deaf := s.newMachine("bare"), s.newMachine("deaf")
	bare.start()
	deaf.start()
	s.refused(&types.ToolsUnavailable{}, bare.ShutdownGuest(s.ctx))
	require.NoError(t, deaf.ShutdownGuest(s.ctx))
	require.NoError(t, deaf.RebootGuest(s.ctx))
	require.NoError(t, s.outcome(deaf.Suspend(s.ctx)))
	deaf.start()
	boots, err := s.Boots("deaf")
	require.NoError(t, err)
	assert.Equal(t, 2, boots, "resuming is not booting")
}

func TestLockedCDRaisesAQuestion(t *testing.T) {
	s := newSite(t, lab.VCenter)
	s.SetGuest("web", lab.Guest{LocksCD: true})
	require.NoError(t, os.WriteFile(s.File("[nfs1] a.iso"), nil, 0o600))
	m := s.newMachine("web")
	iso := &types.VirtualCdromIsoBackingInfo{}
	iso.FileName = "[nfs1] a.iso"
	m.set(changing(adding(&types.VirtualCdrom{VirtualDevice: types.VirtualDevice{
		ControllerKey: 200, Backing: iso, Connectable: &types.VirtualDeviceConnectInfo{StartConnected: true},
	}})))
	m.start()
	for _, answer := range []string{"1", "0"} {
		drive := m.hardware().FindByKey(3000)
		require.True(t, drive.GetVirtualDevice().Connectable.Connected)
		drive.GetVirtualDevice().Connectable.Connected = false
		task, err := m.Reconfigure(s.ctx, changing(editing(drive)))
		require.NoError(t, err)
		require.NoError(t, m.Answer(s.ctx, m.state().Runtime.Question.Id, answer))
		assert.Equal(t, answer == "0", task.Wait(s.ctx) == nil)
	}
	assert.False(t, m.hardware().FindByKey(3000).GetVirtualDevice().Connectable.Connected)
}

func linuxCustomization(macs ...string) types.CustomizationSpec {
	spec := types.CustomizationSpec{
		Identity: &types.CustomizationLinuxPrep{
			HostName: &types.CustomizationFixedName{Name: "web"}, Domain: "lab.example",
		},
	}
	for i, mac := range macs {
		spec.NicSettingMap = append(spec.NicSettingMap,
			types.CustomizationAdapterMapping{MacAddress: mac, Adapter: types.CustomizationIPSettings{
				Ip: &types.CustomizationFixedIp{IpAddress: fmt.Sprint("192.0.2.", i+1)}, SubnetMask: "255.255.255.0",
			}})
	}
	return spec
}

func (m machine) events(kinds ...string) []types.BaseEvent {
	found, err := event.NewManager(m.s.Admin()).QueryEvents(m.s.ctx, types.EventFilterSpec{
		Entity: &types.EventFilterSpecByEntity{Entity: m.Reference(), Recursion: "self"}, EventTypeId: kinds,
	})
	require.NoError(m.s.t, err)
	return found
}

func TestCustomizationGoesByMACInSlotOrder(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	m.start()
	m.set(changing(adding(nicOn("VM Network"))))
	first, second := m.nic(4000).MacAddress, m.nic(4001).MacAddress
	s.refused(&types.InvalidPowerState{}, s.outcome(m.Customize(s.ctx, linuxCustomization(first, second))))
	require.NoError(t, s.outcome(m.PowerOff(s.ctx)))
	s.refused(&types.NicSettingMismatch{}, s.outcome(m.Customize(s.ctx, linuxCustomization(first))))
	s.refused(&types.CustomizationFault{}, s.outcome(m.Customize(s.ctx, linuxCustomization(second, first))))
	s.refused(&types.UncustomizableGuest{}, s.outcome(m.Customize(s.ctx, types.CustomizationSpec{
		Identity: &types.CustomizationSysprep{},
	})))
	require.NoError(t, s.outcome(m.Customize(s.ctx, linuxCustomization(first, second))))
	assert.NotEmpty(t, m.state().Config.Tools.PendingCustomization)
	s.refused(&types.CustomizationPending{}, s.outcome(m.Customize(s.ctx, linuxCustomization(first, second))))

	s.SetGuest("web", lab.Guest{Delay: time.Millisecond})
	m.start()
	m.await(func(vm mo.VirtualMachine) bool { return vm.Guest.HostName == "web" })
	assert.Contains(t, m.state().Guest.Net[1].IpAddress, "192.0.2.2")
	assert.Empty(t, m.state().Config.Tools.PendingCustomization)
	assert.Len(t, m.events("CustomizationSucceeded"), 1)
}

func TestFailedCustomizationPostsASubclassEvent(t *testing.T) {
	s := newSite(t, lab.VCenter)
	s.SetGuest("web", lab.Guest{CustomizationError: "no perl"})
	named, err := object.NewCustomizationSpecManager(s.Admin()).GetCustomizationSpec(s.ctx, "linux-dhcp")
	require.NoError(t, err)
	m := s.machineAt(s.made(s.goldenMachine().cloneAs("web", types.VirtualMachineCloneSpec{
		Customization: &named.Spec, PowerOn: true,
	})))
	assert.False(t, m.nic(4000).Connectable.Connected)
	assert.Empty(t, m.events("CustomizationFailed"))

	collector, err := event.NewManager(s.Admin()).CreateCollectorForEvents(s.ctx, types.EventFilterSpec{
		EventTypeId: []string{"CustomizationUnknownFailure"},
	})
	require.NoError(t, err)
	page, err := collector.LatestPage(s.ctx)
	require.NoError(t, err)
	require.Len(t, page, 1)
	assert.Contains(t, page[0].GetEvent().FullFormattedMessage, "no perl")
	unread, err := collector.ReadNextEvents(s.ctx, 10)
	require.NoError(t, err)
	assert.Equal(t, page, unread)
}
