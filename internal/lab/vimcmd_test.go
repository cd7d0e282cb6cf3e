package lab_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func (c *console) disk(key int32) *types.VirtualDisk {
	disk, _ := object.VirtualDeviceList(c.machine(c.golden).Config.Hardware.Device).FindByKey(key).(*types.VirtualDisk)
	return disk
}

func (c *console) host() mo.HostSystem {
	return held[mo.HostSystem](c.site, types.ManagedObjectReference{Type: "HostSystem", Value: "ha-host"})
}

func TestVimCmdOutput(t *testing.T) {
	c := newConsole(t)
	c.ok(`echo 'annotation = "a |22note|22|0A3 more"' >>golden/golden.vmx; vim-cmd vmsvc/reload $G`)
	for command, want := range map[string]string{
		"vim-cmd vmsvc/getallvms": "golden   [datastore1] golden/golden.vmx   ubuntu64Guest   vmx-19    " +
			"a \"note\"\n3 more",
		"vim-cmd vmsvc/get.summary $G": "Listsummary:\n\n(vim.vm.Summary) {\n" +
			"   vm = 'vim.VirtualMachine:" + c.golden + "', \n",
		"vim-cmd vmsvc/get.config $G":                       "   annotation = \"a \"note\"\n3 more\", \n",
		"vim-cmd vmsvc/get.guest $G":                        "\n   ipAddress = <unset>, \n",
		"vim-cmd vmsvc/get.runtime $G":                      `powerState = "poweredOff"`,
		"vim-cmd vmsvc/device.getdevices $G":                "eagerlyScrub = true, \n",
		"vim-cmd vmsvc/message $G":                          "No message.\n",
		"vim-cmd vimsvc/license --show":                     "   vmodl key: esx.hypervisor.",
		"vim-cmd vimsvc/auth/roles":                         `name = "ReadOnly"`,
		"vim-cmd hostsvc/hostsummary":                       `name = "localhost.localdomain"`,
		"vim-cmd hostsvc/autostartmanager/get_autostartseq": "(vim.host.AutoStartManager.AutoPowerInfo) []\n",
		"vmware -v; vmware -l":                              "\nVMware ESXi 8.0 Update 3\n",
	} {
		assert.Contains(t, c.ok(command), want)
	}
	c.fails("vim-cmd vmsvc/power.on 4100", 1, `   msg = "Unable to find a VM corresponding to "4100""`)
	c.fails("vim-cmd vmsvc/power.on", 1, "Insufficient arguments.")
	c.fails("vim-cmd vmsvc/snapshot.create $G -dash", 1, "Invalid option")
	c.fails("vim-cmd vmsvc/fly $G", 1, "Unknown command")
}

func TestVimCmdPowerAndUpgrade(t *testing.T) {
	c := newConsole(t)
	c.ok("vim-cmd vmsvc/power.on $G; vim-cmd vmsvc/power.reset $G; vim-cmd vmsvc/device.connection $G 4000 0")
	assert.False(t,
		object.VirtualDeviceList(c.machine(c.golden).Config.Hardware.Device).FindByKey(
			4000,
		).GetVirtualDevice().Connectable.Connected)
	c.fails("vim-cmd vmsvc/power.on $G", 1, "Power on failed")
	c.fails("vim-cmd vmsvc/upgrade $G vmx-20", 1, "InvalidPowerState")
	c.fails("vim-cmd vmsvc/unregister $G", 1, "InvalidPowerState")
	c.ok(`until vim-cmd vmsvc/power.shutdown $G; do sleep 0.01; done
		until vim-cmd vmsvc/power.getstate $G | grep off; do sleep 0.01; done; vim-cmd vmsvc/upgrade $G vmx-20`)
	assert.Contains(t, c.text(goldenVMX), `virtualHW.version = "20"`)
}

func TestVimCmdDisks(t *testing.T) {
	c := newConsole(t)
	c.ok(`mkdir data; vmkfstools -c 1g -d thin data/d.vmdk; vim-cmd vmsvc/power.on $G
		vim-cmd vmsvc/device.diskaddexisting $G "$PWD/data/d.vmdk" 0 1; vim-cmd vmsvc/device.diskextend $G 2097152 0 1`)
	assert.EqualValues(t, 2<<30, c.disk(2001).CapacityInBytes)
	assert.Regexp(t, `scsi0:1.fileName = "/vmfs/volumes/[-0-9a-f]+/data/d.vmdk"`, c.text(goldenVMX))
	c.fails(`vim-cmd vmsvc/device.diskaddexisting $G "$PWD/data/d.vmdk" 1000 2`, 1, "Reconfigure failed")
	c.fails("rm data/d-flat.vmdk", 1, "busy")

	c.ok("vim-cmd vmsvc/device.diskremove $G 0 1 false; test -f data/d.vmdk")
	assert.Nil(t, c.disk(2001))
	assert.NotContains(t, c.text(goldenVMX), "scsi0:1")

	c.ok(`vim-cmd vmsvc/device.diskaddexisting $G "$PWD/data/d.vmdk" 0 1; touch golden/notes
		vim-cmd vmsvc/power.off $G; vim-cmd vmsvc/destroy $G`)
	assert.Equal(t, "./golden/notes\n", c.ok("find . -type f"), "destroy takes every attached disk")
}

func TestVimCmdSnapshots(t *testing.T) {
	c := newConsole(t)
	assert.Equal(t, "Get Snapshot:\n", c.ok("vim-cmd vmsvc/snapshot.get $G"))
	c.ok(
		`vim-cmd vmsvc/snapshot.create $G clean 'fresh install' 0 0; vim-cmd vmsvc/power.on $G; ` +
			`vim-cmd vmsvc/snapshot.create $G live '' 1 0`,
	)
	assert.Regexp(t,
		`(?s)^Get Snapshot:\n\|-ROOT\n--Snapshot Name +: clean\n.*Desciption +: fresh install\n.*\n--\|`+
			`-CHILD\n----Snapshot Name +: live\n`,
		c.ok("vim-cmd vmsvc/snapshot.get $G"))
	assert.Contains(t, c.text(goldenVMX), "golden-000002.vmdk")
	c.ok("vim-cmd vmsvc/snapshot.revert $G 2 0")
	assert.EqualValues(t, "poweredOn", c.machine(c.golden).Runtime.PowerState)
	c.ok("vim-cmd vmsvc/snapshot.revert $G 1 0")

	c.golden = strings.TrimSpace(c.ok(`vim-cmd vmsvc/unregister $G; vim-cmd solo/registervm "$PWD/golden/golden.vmx"`))
	c.ok("vim-cmd vmsvc/snapshot.remove $G 1 1")
	assert.Equal(t, "live", c.machine(c.golden).Snapshot.RootSnapshotList[0].Name,
		"children stay, even when asked to go")
	c.ok("vim-cmd vmsvc/snapshot.removeall $G")
	assert.Contains(t, c.text(goldenVMX), `"golden.vmdk"`)
}

func TestVimCmdPools(t *testing.T) {
	c := newConsole(t)
	c.fails("vim-cmd hostsvc/rsrc/create ha-root-pool lab", 1, "InvalidArgument")
	created := c.ok(`vim-cmd hostsvc/rsrc/create --cpu-min-expandable=true --cpu-shares=high --cpu-max=900 \
		--mem-min-expandable=false --mem-shares=50 ha-root-pool lab`)
	pool := c.find("ResourcePool", "lab")
	require.Equal(t, "'vim.ResourcePool:"+pool.Value+"'\n", created)
	c.ok("P=" + pool.Value +
		`; vim-cmd hostsvc/rsrc/pool_config_set --mem-min=64 $P; vim-cmd hostsvc/rsrc/rename $P 'a&b'
		vim-cmd vmsvc/unregister $G; vim-cmd solo/registervm "$PWD/golden/golden.vmx" golden $P`)
	got := held[mo.ResourcePool](c.site, pool)
	assert.Equal(t, []int64{900, 64}, []int64{
		*got.Config.CpuAllocation.Limit, *got.Config.MemoryAllocation.Reservation,
	})
	assert.Len(t, got.Vm, 1)
	assert.Regexp(t, `<name>a&amp;b</name>\s+<objID>pool\d+</objID>\s+<path>host/user/pool\d+</path>`,
		c.ok("cat /etc/vmware/hostd/pools.xml"))
	c.ok("vim-cmd hostsvc/rsrc/destroy " + pool.Value)
	c.fails("vim-cmd hostsvc/rsrc/pool_config_get "+pool.Value, 1, "deleted")
}

func TestShellPermissions(t *testing.T) {
	c := newConsole(t)
	c.ok(`vim-cmd vimsvc/auth/role_add Starter VirtualMachine.Interact.PowerOn
		vim-cmd vimsvc/auth/entity_permission_add vim.VirtualMachine:$G ops false Starter true`)
	assert.Equal(t, "ops", c.machine(c.golden).Permission[0].Principal)
	assert.Contains(t, c.ok("vim-cmd vimsvc/auth/entity_permissions vim.VirtualMachine:$G"), `principal = "ops", `)
	c.fails("vim-cmd vimsvc/auth/entity_permission_add vim.VirtualMachine:$G ops false Administrator true", 1,
		"Role not found")
	c.ok("vim-cmd vimsvc/auth/entity_permission_remove vim.VirtualMachine:$G ops false")
	assert.Empty(t, c.machine(c.golden).Permission)

	assert.Regexp(t, `\nbackup +false +ReadOnly`,
		c.ok("esxcli system permission set --id=backup --role=ReadOnly; esxcli system permission list"))
	assert.NotContains(t, c.ok("esxcli system permission unset -i backup; esxcli system permission list"), "backup")
}

func TestVimCmdAutostart(t *testing.T) {
	c := newConsole(t)
	const update = "vim-cmd hostsvc/autostartmanager/update_autostartentry "
	c.ok("vim-cmd hostsvc/autostartmanager/enable_autostart true; " + update +
		"$G PowerOn 30 1 systemDefault 40 systemDefault")
	config := c.host().Config.AutoStart
	assert.True(t, *config.Defaults.Enabled)
	assert.Equal(t, []int32{1, 30, 40}, []int32{
		config.PowerInfo[0].StartOrder, config.PowerInfo[0].StartDelay, config.PowerInfo[0].StopDelay,
	})

	const disable = "$G PowerOff 1 -1 guestShutdown systemDefault systemDefault"
	c.fails(update+disable, 1, "Invalid option '-1'")
	c.ok(update + "-- " + disable)
	assert.Equal(t, "PowerOff", c.host().Config.AutoStart.PowerInfo[0].StartAction)

	c.ok(update + "$G PowerOn 30 5 systemDefault 30 systemDefault")
	assert.Empty(t, c.host().Config.AutoStart.PowerInfo)
	c.violations = 1
}
