package lab_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

// copyGolden makes copy/copy.vmx from golden's lines, less those that match a pattern.
func (c *console) copyGolden(dropped string) (id string) {
	c.t.Helper()
	return strings.TrimSpace(c.ok(`mkdir copy; vmkfstools -i golden/golden.vmdk copy/golden.vmdk -d thin >/dev/null
		grep -Eiv '^(` + dropped +
		`)' golden/golden.vmx >copy/copy.vmx; vim-cmd solo/registervm "$PWD/copy/copy.vmx" copy`))
}

func macOf(config *types.VirtualMachineConfigInfo) string {
	return object.VirtualDeviceList(config.Hardware.Device).PrimaryMacAddress()
}

func TestReloadOfAnUneditedFileChangesNothing(t *testing.T) {
	c := newConsole(t)
	text, before := c.text(goldenVMX), c.machine(c.golden).Config
	assert.NotContains(t, text, "numvcpus")
	c.ok("vim-cmd vmsvc/reload $G")
	after := c.machine(c.golden).Config
	after.ChangeVersion = before.ChangeVersion
	assert.Equal(t, before, after)
	assert.Equal(t, text, c.text(goldenVMX))
}

func TestEditsCountAfterReloadAndAreLostWhileRunning(t *testing.T) {
	c := newConsole(t)
	c.ok(`echo 'NumVCPUs = "2"' >>golden/golden.vmx`)
	assert.EqualValues(t, 1, c.machine(c.golden).Config.Hardware.NumCPU)
	c.ok("vim-cmd vmsvc/reload $G")
	assert.EqualValues(t, 2, c.machine(c.golden).Config.Hardware.NumCPU)

	c.ok(
		`vim-cmd vmsvc/power.on $G; echo 'annotation = "lost"' >>golden/golden.vmx; vim-cmd vmsvc/power.off $G; ` +
			`vim-cmd vmsvc/reload $G`,
	)
	assert.NotContains(t, c.text(goldenVMX), "lost")
	assert.Empty(t, c.machine(c.golden).Config.Annotation)
}

func TestAPIEditsRewriteTheFile(t *testing.T) {
	c := newConsole(t)
	machine := object.NewVirtualMachine(c.Admin(), c.machine(c.golden).Self)
	require.NoError(t, c.outcome(machine.Reconfigure(c.ctx, types.VirtualMachineConfigSpec{
		NumCPUs: 4, Annotation: "a\n\"b\"", ExtraConfig: []types.BaseOptionValue{
			&types.OptionValue{Key: "disk.EnableUUID", Value: "TRUE"},
		},
	})))
	assert.Subset(t, strings.Split(c.text(goldenVMX), "\n"), []string{
		`numvcpus = "4"`, `annotation = "a|0A|22b|22"`, `disk.EnableUUID = "TRUE"`,
	})
	assert.True(t, *c.machine(c.golden).Config.Flags.DiskUuidEnabled)
}

func TestABrokenFileMakesAnInvalidVM(t *testing.T) {
	c := newConsole(t)
	c.ok(`echo 'MEMSIZE = "64"' >>golden/golden.vmx; vim-cmd vmsvc/reload $G`)
	assert.EqualValues(t, "invalid", c.machine(c.golden).Runtime.ConnectionState)
	assert.Contains(t, c.ok("vim-cmd vmsvc/getallvms"), "Skipping invalid VM '"+c.golden+"'")
	c.fails(`vim-cmd solo/registervm "$PWD/golden/golden.vmx"`, 1, "vim.fault.AlreadyExists")
	c.fails(`vim-cmd solo/registervm "$PWD/none.vmx"`, 1, "vim.fault.NotFound")
	c.ok(`sed -i /MEMSIZE/d golden/golden.vmx; vim-cmd vmsvc/reload $G`)
	assert.EqualValues(t, 1024, c.machine(c.golden).Config.Hardware.MemoryMB)
}

func TestACleanCopyGetsItsOwnIdentity(t *testing.T) {
	c := newConsole(t)
	id, golden := c.copyGolden(`uuid|vc.uuid|ethernet0.generated`), c.machine(c.golden).Config
	assert.Empty(t, macOf(c.machine(id).Config), "the address comes at power-on")
	c.ok("vim-cmd vmsvc/power.on " + id)
	config := c.machine(id).Config
	assert.NotContains(t, []string{"", golden.Uuid}, config.Uuid)
	assert.NotContains(t, []string{"", golden.InstanceUuid}, config.InstanceUuid)
	assert.NotContains(t, []string{"", macOf(golden)}, macOf(config))
	assert.Contains(t, c.text("[datastore1] copy/copy.vmx"), macOf(config))
}

func TestACopyWithItsUUIDsAsksAQuestion(t *testing.T) {
	for answer, keepsIdentity := range map[string]bool{"1": true, "2": false} {
		t.Run(answer, func(t *testing.T) {
			c := newConsole(t)
			id, done := c.copyGolden("nothing"), make(chan int)
			go func() { _, status := c.send("vim-cmd vmsvc/power.on "+id, nil); done <- status }()
			require.Eventually(t, func() bool {
				return c.machine(id).Runtime.Question != nil
			}, 10*time.Second, time.Millisecond)
			assert.Contains(t, c.ok("vim-cmd vmsvc/message "+id),
				"   2. button.uuid.copiedTheVM (I Copied It) [default]\n")
			c.ok("vim-cmd vmsvc/message " + id + " _vmx1 " + answer)
			assert.Zero(t, <-done)
			golden, config := c.machine(c.golden).Config, c.machine(id).Config
			assert.Equal(t, keepsIdentity, config.Uuid == golden.Uuid)
			assert.Equal(t, keepsIdentity, macOf(config) == macOf(golden))
		})
	}
}

func TestPowerOnHidesItsReason(t *testing.T) {
	for reason, edit := range map[string]string{
		"No PCIe slot available for SCSI0": `sed -i /pciBridge/d $F`,
		"not an allowed static": `sed -i 's/"generated"/"static"/' $F; ` +
			`echo 'ethernet0.address = "02:00:00:00:00:01"' >>$F`,
		"was not found": `rm golden/golden-flat.vmdk`,
		"at most 8":     `echo 'numvcpus = "9"' >>$F`,
	} {
		t.Run(reason, func(t *testing.T) {
			c := newConsole(t)
			c.ok("F=golden/golden.vmx; " + edit + "; vim-cmd vmsvc/reload $G")
			out, status := c.send("vim-cmd vmsvc/power.on $G", nil)
			assert.Equal(t, []any{"Powering on VM:\nPower on failed\n", 1}, []any{out, status})
			task := c.ok(
				`vim-cmd vimsvc/task_info "$(vim-cmd vmsvc/get.tasklist $G | sed -n "s/.*Task:\(.*\)'.*/\1/p" | ` +
					`tail -1)"`,
			)
			assert.Contains(t, task, reason)
			assert.Contains(t, c.text("[datastore1] golden/vmware.log"), reason)
		})
	}
}

func TestAddVMX(t *testing.T) {
	texts := []string{`config.version = "8"
virtualHW.version = "13"
uuid.location = "56 4d 00 01 02 03 04 05-06 07 08 09 0a 0b 0c 0d"
scsi0.present = "TRUE"
scsi0:0.present = "TRUE"
scsi0:0.fileName = "/vmfs/volumes/Fast SSD 1/data/a b.vmdk"
`}
	// PLUMB_VMX_DIR names a directory of further files to try.
	if dir := os.Getenv("PLUMB_VMX_DIR"); dir != "" {
		names, _ := filepath.Glob(filepath.Join(dir, "*.vmx"))
		for _, name := range names {
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			texts = append(texts, string(text))
		}
	}
	for _, text := range texts {
		t.Run("", func(t *testing.T) {
			c := newConsole(t)
			added, err := c.AddVMX("[datastore1] old/old.vmx", text)
			require.NoError(t, err)
			disks := object.VirtualDeviceList(c.machine(added.Value).Config.Hardware.Device).SelectByType(
				&types.VirtualDisk{},
			)
			require.Len(t, disks, strings.Count(text, `.vmdk"`))
			assert.EqualValues(t, 1<<30, disks[0].(*types.VirtualDisk).CapacityInBytes)
			c.ok("vim-cmd vmsvc/power.on " + added.Value)
		})
	}
}
