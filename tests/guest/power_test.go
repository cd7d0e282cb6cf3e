package guest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func TestEveryState(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const on = `state: powered-on, wait_for_ip_address: true`
		r.Must(guest, web(cloned))
		r.Refused(guest, web(`state: suspended`), "only a running VM")
		r.Refused(guest, web(`state: rebootguest`), "needs the VM running")
		r.Converge(guest, web(on))
		r.Refused(guest, web(`state: absent`), "force")
		r.Change(guest, web(`state: rebootguest`))
		require.Equal(t, 2, boots(r))
		r.Change(guest, web(`state: restarted`))
		require.Equal(t, 3, boots(r))
		r.Converge(guest, web(`state: suspended`))
		require.Equal(t, types.VirtualMachinePowerStateSuspended, r.VM("web").Runtime.PowerState)
		r.Refused(guest, web(`hardware: {num_cpus: 2}, allow_power_cycling: true`), "suspended", "hardware.num_cpus")
		r.Converge(guest, web(on))
		r.Converge(guest, web(`state: shutdown-guest, hardware: {num_cpus: 2}`))
		require.False(t, r.VM("web").Running())
		r.Converge(guest, web(on+`, hardware: {num_cpus: 3}`))
		require.Equal(t, false, r.Converge(guest,
			web(`state: PoweredOff, hardware: {num_cpus: 1}`)).Get("power_cycled"))
		require.False(t, r.VM("web").Running())
		requireWarning(t, r.Unchanged(guest, web(`wait_for_ip_address: true`)), "no guest to wait for")
		r.Converge(guest, web(`state: absent`))
	})
}

func TestHotAddMakesNoPowerCall(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(running+`hardware: {num_cpus: 2, hotadd_cpu: true, hotadd_memory: true}`))
		result := r.Converge(guest, web(`allow_power_cycling: true, `+
			`hardware: {num_cpus: "4", memory_mb: 2048, cpu_limit: 900, mem_shares: 50}, `+
			`advanced_settings: {guestinfo.role: db}`))
		require.Equal(t, []string{"ReconfigVM_Task"}, result.Writes())
		require.Equal(t, 1, boots(r))
		require.EqualValues(t, 4, r.VM("web").Config.Hardware.NumCPU)
		require.Equal(t, "db", r.VM("web").Setting("guestinfo.role"))
		r.Refused(guest, web(`hardware: {memory_mb: 1024}`), "never shrinks live")
		r.Refused(guest, web(`hardware: {num_cpus: 2}`), "hot remove is off")
		r.Refused(guest, web(`hardware: {memory_mb: 65536}`), "hot add ends at")
	}, withAPI...)
}

const resize = `allow_power_cycling: true, hardware: {num_cpus: 2}`

func TestRestartNeedsConsentAndHappensOnce(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(running))
		r.Refused(guest, web(`annotation: x, hardware: {num_cpus: 2}`), "hardware.num_cpus (CPU hot add is off)",
			"allow_power_cycling")
		task := web(resize + `, guest_id: debian12_64Guest, disk: [{size_gb: 9}]`)
		dry := r.DryRun(guest, task)
		require.Equal(t, true, dry.Get("power_cycled"))
		require.Contains(t, dry.Get("diff.0.after"), "# needs a restart: hardware.num_cpus (CPU hot add is off)")
		result := r.Converge(guest, task)
		require.Equal(t, true, result.Get("power_cycled"))
		require.Empty(t, rig.Sent[types.PowerOffVM_Task](result))
		require.Equal(t, 2, boots(r))
		require.True(t, r.VM("web").Running())
		require.Equal(t, []string{"9 eagerzeroedthick"}, r.VM("web").DiskShapes())
	})
}

func TestPowerIsCutOnlyWithForce(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Lab.SetGuest("web", lab.Guest{IgnoresShutdown: true})
		r.Must(guest, web(running))
		result := r.Run(guest, web(resize+`, shutdown_timeout: 1`))
		require.Contains(t, result.Msg, "still running after 1s")
		require.Empty(t, result.Changes)
		require.Equal(t, 1, boots(r))
		require.True(t, r.VM("web").Running())

		r.Converge(guest, web(resize+`, shutdown_timeout: 1, force: true`))
		require.Equal(t, 2, boots(r))
		require.Empty(t, r.VM("web").Marks())
	})
}

func TestShutdownThatBreaksOffIsReported(t *testing.T) {
	breakOff := func(r *rig.Rig) rig.Result {
		r.Must(guest, web(running))
		r.Lab.Inject(lab.Fault{Method: "ShutdownGuest", After: func() {
			r.Lab.Inject(lab.Fault{Method: "RetrievePropertiesEx", Nth: 1, Fail: &types.InvalidRequest{}})
		}})
		result := r.Run(guest, web(`state: shutdownguest`))
		require.True(r.T, result.Failed)
		require.True(r.T, result.Changed)
		require.Equal(r.T, []string{"ShutdownGuest"}, result.Writes())
		return result
	}
	t.Run("the guest stops", func(t *testing.T) {
		r := vCenter(t)
		require.Equal(t, []string{"state"}, breakOff(r).Paths())
		require.False(t, r.VM("web").Running())
	})
	t.Run("the guest is slow", func(t *testing.T) {
		r := vCenter(t)
		r.Lab.SetGuest("web", lab.Guest{IgnoresShutdown: true})
		result := breakOff(r)
		require.Contains(t, result.Msg, "was asked to shut down, and may yet stop")
		require.Empty(t, result.Changes)
		require.True(t, r.VM("web").Running())
	})
}

func TestGuestWithoutTools(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Lab.SetGuest("web", lab.Guest{NoTools: true})
		require.Nil(t, r.Converge(guest, web(cloned+`state: poweredon`)).Get("instance.ipv4"))
		r.Refused(guest, web(resize), "VMware Tools is not running", "force")
		r.Refused(guest, web(`state: shutdownguest`), "VMware Tools is not running")
		require.Contains(t, r.Run(guest, web(`wait_for_ip_address: true, wait_for_ip_address_timeout: 0`)).Msg,
			"guestToolsNotRunning")
		r.Converge(guest, web(`state: absent, force: true`))
	})
}

func TestAGuestThatIsStillBootingIsWaitedFor(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Lab.SetGuest("web", lab.Guest{Delay: 500 * time.Millisecond})
		r.Must(guest, web(cloned+`state: poweredon`))
		for _, task := range []string{
			resize, `allow_power_cycling: true, force: true, hardware: {num_cpus: 1}`,
			`state: rebootguest`, `state: shutdownguest`,
		} {
			for _, write := range r.Must(guest, web(task)).Writes() {
				require.NotRegexp(t, `PowerOffVM_Task|power\.off`, write)
			}
		}
		require.Equal(t, 4, boots(r))
		require.False(t, r.VM("web").Running())
	})
}

func TestToolsThatNeverStart(t *testing.T) {
	r := vCenter(t)
	r.Lab.SetGuest("web", lab.Guest{ToolsStopped: true})
	r.Must(guest, web(cloned+`state: poweredon`))
	result := r.Run(guest, web(resize+`, shutdown_timeout: 1`))
	require.Contains(t, result.Msg, "VMware Tools is not running")
	require.Empty(t, result.Writes())

	r.Lab.SetGuest("web", lab.Guest{ToolsStopped: true, Uptime: time.Hour})
	r.Refused(guest, web(resize), "VMware Tools is not running", "force")
	require.Len(t, rig.Sent[types.PowerOffVM_Task](r.Converge(guest,
		web(resize+`, shutdown_timeout: 1, force: true`))), 1)
	require.True(t, r.VM("web").Running())
}

func TestAChangeToASuspendedVMSaysSo(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(running+`annotation: old`))
		r.Must(guest, web(`state: suspended`))
		tasks := []string{
			resize, `state: shutdownguest`, `state: rebootguest`, `disk: [{size_gb: 9}]`, `advanced_settings: {a: b}`,
			`disk: [{unit_number: 1, size_gb: 1}]`, `cdrom: [{controller_type: sata, unit_number: 2}]`,
			`networks: [{start_connected: false}]`, `state: poweredon, hardware: {memory_mb: 512}`,
		}
		if r.Mode == lab.Free {
			tasks = append(tasks, `annotation: new`, `annotation: ""`)
		}
		for _, task := range tasks {
			// One cause, and none of the reasons in brackets that hold for a running VM.
			require.Regexp(t, `^[^\n]*it is suspended[^\n(]*$`, r.Refused(guest, web(task)).Msg, task)
		}
	}, lab.VCenter, lab.Free)
}

func TestPowerComesBackWhenAStepFails(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, web(running))
	// The first reconfiguration only leaves the note that the VM is to be running.
	r.Lab.Inject(lab.Fault{
		Method: "ReconfigVM_Task", Nth: 2, Fail: &types.InvalidArgument{InvalidProperty: "spec.numCPUs"},
	})
	result := r.Run(guest, web(resize))
	require.Contains(t, result.Msg, "spec.numCPUs")
	require.Empty(t, result.Changes)
	require.Equal(t, true, result.Get("power_cycled"))
	require.True(t, r.VM("web").Running())
	require.Empty(t, r.VM("web").Marks())
}

func TestSettingThatDoesNotStickFailsByName(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, web(cloned))
	r.Lab.Inject(lab.Fault{Method: "ReconfigVM_Task", After: func() {
		r.Reconfigure("web", types.VirtualMachineConfigSpec{
			ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "vmx.odd", Value: ""}},
		})
	}})
	result := r.Run(guest, web(`annotation: kept, advanced_settings: {vmx.odd: 1}`))
	require.True(t, result.Failed)
	require.Contains(t, result.Msg, `advanced_settings[vmx.odd] has not become "1"`)
	require.Equal(t, []string{"annotation"}, result.Paths())
	require.Len(t, result.Writes(), 1)
}

func TestAddressBelongsToACard(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Lab.SetGuest("web", lab.Guest{DockerBridge: true})
		r.Lab.SetGuest("lonely", lab.Guest{DockerBridge: true, NoDHCP: true})
		result := r.Must(guest, web(running))
		require.Equal(t, "172.17.0.1", r.VM("web").Guest.IpAddress)
		require.NotEqual(t, "172.17.0.1", result.Get("instance.ipv4"))
		require.Contains(t, result.Get("instance.hw_eth0.ipaddresses"), result.Get("instance.ipv4"))
		require.Contains(t, r.Run(guest, `{name: lonely, `+running+`wait_for_ip_address_timeout: 1}`).Msg,
			"reported none on its NICs")
	})
}

func TestEjectingALockedCD(t *testing.T) {
	r := vCenter(t)
	putFile(r, "[datastore1] iso/a b.iso")
	r.Lab.SetGuest("web", lab.Guest{LocksCD: true})
	r.Converge(guest, web(running+`cdrom: [{iso_path: "/vmfs/volumes/datastore1/iso/a b.iso"}]`))
	require.True(t, rig.Devices[*types.VirtualCdrom](r.VM("web"))[0].Connectable.Connected)
	require.Equal(t, []string{"ReconfigVM_Task", "AnswerVM"}, r.Converge(guest, web(`cdrom: [{type: none}]`)).Writes())
	require.False(t, rig.Devices[*types.VirtualCdrom](r.VM("web"))[0].Connectable.Connected)
	r.Refused(guest, web(`cdrom: [{controller_number: 1, unit_number: 1}]`), "IDE has no hot plug")
	r.Converge(guest, web(`cdrom: [{controller_type: sata, unit_number: 2}]`))
	r.Converge(guest, web(`cdrom: [{controller_type: sata, unit_number: 2, state: absent}]`))
	require.Equal(t, 1, boots(r))
}

func TestDisconnectedISOIsNotOK(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const loaded = `cdrom: [{iso_path: "[datastore1] a.iso"}]`
		putFile(r, "[datastore1] a.iso")
		r.Converge(guest, web(running+loaded))
		drive := rig.Devices[*types.VirtualCdrom](r.VM("web"))[0]
		drive.Connectable.Connected = false
		r.Reconfigure("web", types.VirtualMachineConfigSpec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{
			&types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: drive},
		}})
		if r.Mode == lab.Free {
			requireWarning(t, r.Unchanged(guest, web(loaded+`, allow_power_cycling: true`)), "disconnected")
			return
		}
		r.Converge(guest, web(loaded))
		require.True(t, rig.Devices[*types.VirtualCdrom](r.VM("web"))[0].Connectable.Connected)
	})
}
