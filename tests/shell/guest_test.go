package shell

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const guestModule = "esxi_guest"

func TestAwkwardTextStaysText(t *testing.T) {
	t.Parallel()
	for i, text := range []string{
		"web (a) b", `it's "x"`, "$(touch x) $HOME", "`touch x`; a&b", "a|b|22", "two\nlines", "-rf", "café ☃",
		`50% a/b\c %2f`, "*?[a]", ".hidden", "a failed.fault.b",
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			r := freeHost(t)
			r.Must(poolModule, anyWrite())
			data := "[Fast SSD 1] " + strings.NewReplacer("/", "", `"`, "", "\n", "").Replace(text) + " d/x.vmdk"
			r.Converge("esxi_disk", task{"path": data, "size_gb": 1})
			r.Converge(guestModule, task{
				"name": text, "template": "golden", "annotation": text,
				"advanced_settings": task{"guestinfo.text": text}, "resource_pool": "p",
				"disk":  []any{task{"size_gb": 9}, task{"size_gb": 1, "datastore": "nfs1"}, task{"filename": data}},
				"state": "poweredon",
			})
			vm := r.VM(text)
			require.Equal(t, text, vm.Config.Annotation)
			require.Equal(t, text, vm.Setting("guestinfo.text"))
			require.Equal(t, data, vm.Disks()[2].File)
			require.True(t, vm.Running())

			r.Converge(guestModule, task{"name": text, "state": "absent", "force": true})
			require.False(t, r.HasVM(text))
			require.Len(t, files(r), 3, "only the attached disk and its directory stay")
			require.Empty(t, r.Lab.SSH().Stats().NotFound)
		})
	}
}

func TestLargeUserDataTravelsOnStandardInput(t *testing.T) {
	r := freeHost(t)
	data := strings.Repeat("# marker '$(x)' \"é\" |\n", 60_000/23)
	result := r.Converge(guestModule, task{
		"name": "vm", "template": "golden", "advanced_settings": task{"guestinfo.userdata": data},
	})
	require.True(t, data == r.VM("vm").Setting("guestinfo.userdata"))
	for _, command := range result.Writes() {
		require.NotContains(t, command, "marker")
	}
}

func TestLargeCloudInitDataThatHardlyCompresses(t *testing.T) {
	r := freeHost(t)
	random, data := rand.New(rand.NewPCG(1, 1)), "#cloud-config\n"
	for len(data) < 60_000 {
		data += fmt.Sprintf("# %x\n", random.Uint64())
	}
	r.Converge(guestModule, task{"name": "vm", "template": "golden", "cloud_init": task{"userdata": data}})
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding,
		strings.NewReader(r.VM("vm").Setting("guestinfo.userdata"))))
	require.NoError(t, err)
	stored, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	require.True(t, data == string(stored))
}

func TestCloneOfASourceWhoseBootOrderNamesAMissingDrive(t *testing.T) {
	r := freeHost(t)
	sh(r, `echo 'bios.bootorder = "hdd,CDROM"' >> /vmfs/volumes/datastore1/golden/golden.vmx; vim-cmd vmsvc/reload `+
		r.VM("golden").Self.Value)
	r.Converge(guestModule, task{"name": "vm", "template": "golden"})
	require.IsType(t, &types.VirtualMachineBootOptionsBootableDiskDevice{}, r.VM("vm").Config.BootOptions.BootOrder[0])
}

func TestOneConnectionAndNoneForAnUnchangedVM(t *testing.T) {
	r := freeHost(t)
	args := task{"name": "vm", "template": "golden", "hardware": task{"num_cpus": 2}, "state": "poweredon"}
	r.Must(guestModule, args)
	r.Unchanged(guestModule, args)
	require.Equal(t, 1, r.Lab.SSH().Stats().Connections)
}

func TestCloneHasItsOwnIdentityAndTheSourcesHiddenKeys(t *testing.T) {
	r := freeHost(t)
	r.Must(guestModule, task{"name": "golden", "state": "poweredon"})
	r.Must(guestModule, task{"name": "golden", "state": "poweredoff"})
	source := r.VM("golden")
	sh(r, `printf '%s\n' '# a remark' 'scsi0:0.virtualSSD = "1"' >> /vmfs/volumes/datastore1/golden/golden.vmx; `+
		`vim-cmd vmsvc/reload `+source.Self.Value)
	require.NotContains(t, sh(r, "cat /vmfs/volumes/datastore1/golden/golden.vmx"), "numvcpus")

	r.Converge(guestModule, task{
		"name": "vm", "template": "golden", "hardware": task{"num_cpus": 4}, "state": "poweredon",
	})
	vm := r.VM("vm")
	require.EqualValues(t, 4, vm.Config.Hardware.NumCPU)
	require.NotEqual(t, source.Config.Uuid, vm.Config.Uuid)
	require.NotEqual(t, source.NICs()[0].MacAddress, vm.NICs()[0].MacAddress)
	require.Equal(t, "eagerzeroedthick", vm.Disks()[0].Format)
	require.Equal(t, "1", vm.Setting("scsi0:0.virtualSSD"))
}

func TestChangeThatTheShellCannotMakeLiveNeedsConsent(t *testing.T) {
	r := freeHost(t)
	r.Must(guestModule, task{
		"name": "vm", "template": "golden", "hardware": task{"hotadd_cpu": true}, "state": "poweredon",
	})
	r.Converge(guestModule, task{"name": "vm", "disk": []any{task{"size_gb": 10}, task{"size_gb": 1}}})
	r.Refused(guestModule, task{"name": "vm", "hardware": task{"num_cpus": 2}}, "allow_power_cycling")
	boots, _ := r.Lab.Boots("vm")
	require.Equal(t, 1, boots)

	r.Converge(guestModule, task{"name": "vm", "hardware": task{"num_cpus": 2}, "allow_power_cycling": true})
	require.True(t, r.VM("vm").Running())
	require.EqualValues(t, 2, r.VM("vm").Config.Hardware.NumCPU)
}

func TestRestrictedVersionPlansAgainWithTheShellsLimits(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Mode: lab.ESXi})
	r.Must(guestModule, task{"name": "golden", "state": "poweredon"})
	r.Lab.Inject(lab.Fault{Method: "ReconfigVM_Task", Fail: &types.RestrictedVersion{}})

	result := r.Run(guestModule, task{"name": "golden", "annotation": "new"})
	require.Contains(t, result.Msg, "allow_power_cycling")
	require.False(t, result.Changed)
	require.True(t, r.VM("golden").Running())
}

func TestUntranslatableTasksAreRefusedBeforeAnyWrite(t *testing.T) {
	r := freeHost(t)
	for text, more := range map[string]string{
		"memSize": "advanced_settings: {memSize: 4}", "a b": "advanced_settings: {a b: 1}", "vCenter": "tpm: true",
		"encrypted_ft": "encryption: {encrypted_ft: required}",
		"riov":         "networks: [{name: VM Network, device_type: sriov}]",
	} {
		r.Refused(guestModule, "{name: vm, template: golden, "+more+"}", text)
	}
}

func TestDeletionStopsIfAForeignDiskWasNotDetached(t *testing.T) {
	r := freeHost(t)
	const data = "[Fast SSD 1] data/x.vmdk"
	r.Must("esxi_disk", task{"path": data, "size_gb": 1})
	r.Must(guestModule, task{
		"name": "vm", "guest_id": "otherGuest", "datastore": "datastore1", "disk": []any{task{"filename": data}},
	})
	r.Lab.InjectQuirk(lab.Quirk{Command: "vmsvc/reload", Habit: lab.DoesNothing})
	require.True(t, r.Run(guestModule, task{"name": "vm", "state": "absent"}).Failed)
	require.True(t, r.HasVM("vm"))

	r.Lab.ClearQuirks()
	r.Must(guestModule, task{"name": "vm", "state": "absent"})
	require.False(t, r.HasVM("vm"))
	require.Equal(t, []string{"Fast SSD 1/data", "Fast SSD 1/data/x-flat.vmdk", "Fast SSD 1/data/x.vmdk"}, files(r))
}

func TestPowerOnThatIsNotAsVimCmdSays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		quirk lab.Quirk
		on    bool
	}{
		"fails the first time": {lab.Quirk{Nth: 1, Habit: lab.FailsSilently}, true},
		"fails having worked":  {lab.Quirk{Habit: lab.FailsFalsely}, true},
		"loses the VM briefly": {lab.Quirk{Nth: 1, Habit: lab.ObjectGone}, true},
		"does nothing":         {lab.Quirk{Habit: lab.DoesNothing}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := freeHost(t)
			c.quirk.Command = "vmsvc/power.on"
			r.Lab.InjectQuirk(c.quirk)
			result := r.Run(guestModule, task{"name": "golden", "state": "poweredon"})
			require.Equal(t, c.on, !result.Failed, result.Msg)
			require.Equal(t, c.on, r.VM("golden").Running())
		})
	}
}

func atOnce(r *rig.Rig, count int, args func(i int) task) {
	results := make([]rig.Result, count)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i] = r.Invoke(r.T.Context(), guestModule, args(i)) })
	}
	group.Wait()
	for _, result := range results {
		require.False(r.T, result.Failed, result.Msg)
	}
}

func TestTasksOnOneVMDoNotOverwriteEachOther(t *testing.T) {
	r := freeHost(t)
	atOnce(r, 4, func(i int) task {
		return task{
			"name": "golden", "advanced_settings": task{fmt.Sprint("guestinfo.k", i): "v"},
			"disk": []any{
				task{"controller_type": "paravirtual", "controller_number": 0, "unit_number": i + 1, "size_gb": i + 1},
			},
		}
	})
	for i := range 4 {
		require.Equal(t, "v", r.VM("golden").Setting(fmt.Sprint("guestinfo.k", i)))
		require.EqualValues(t, i+1, r.VM("golden").Disks()[i+1].GiB)
	}
	require.Equal(t, 5, strings.Count(sh(r, "ls /vmfs/volumes/datastore1/golden"), "-flat.vmdk"))
}

func TestTasksThatCloneTheSameVMMakeOne(t *testing.T) {
	r := freeHost(t)
	atOnce(r, 3, func(int) task { return task{"name": "vm", "template": "golden"} })
	require.Len(t, r.VM("vm").Disks(), 1)
	require.Equal(t, []string{"datastore1/vm", "datastore1/vm/vm-flat.vmdk", "datastore1/vm/vm.nvram",
		"datastore1/vm/vm.vmdk", "datastore1/vm/vm.vmx"}, files(r))
}
