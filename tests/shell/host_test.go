// Package shell tests writing to a free host over SSH.
package shell

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/esxishell"
	"plumb.vmware/internal/lab"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
	"plumb.vmware/internal/vsphere"
	"plumb.vmware/tests/rig"
)

type spec = types.VirtualMachineConfigSpec

var rootPool = step.Ref{Type: "ResourcePool", Value: "ha-root-pool"}

func freeHost(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t, lab.Options{Mode: lab.Free})
}

func shellConfig(r *rig.Rig) esxishell.Config {
	return esxishell.Config{
		Host: r.Env["VMWARE_HOST"], Port: r.Lab.SSH().Port(), Username: r.Env["VMWARE_USER"],
		Password: r.Env["VMWARE_PASSWORD"],
		HostKey:  r.Env["VMWARE_SSH_HOST_KEY"], Timeout: time.Minute,
	}
}

func newClient(r *rig.Rig) *vsphere.Client {
	port, _ := strconv.Atoi(r.Env["VMWARE_PORT"])
	config := shellConfig(r)
	client, err := vsphere.Connect(r.T.Context(), vsphere.Config{
		Host: config.Host, Port: port, Username: config.Username, Password: config.Password, Timeout: time.Minute,
	})
	require.NoError(r.T, err)
	r.T.Cleanup(func() { require.NoError(r.T, client.Close(context.Background())) })
	return client
}

// newWriter returns the shell writer itself, for what no task can be made to meet.
func newWriter(r *rig.Rig) *esxishell.Writer {
	w := esxishell.New(shellConfig(r), newClient(r).Router())
	r.T.Cleanup(w.Close)
	return w
}

func apply(r *rig.Rig, w *esxishell.Writer, s step.Step) step.Ref {
	r.T.Helper()
	created, err := w.Apply(r.T.Context(), s)
	require.NoError(r.T, err)
	return created
}

func sh(r *rig.Rig, command string) string {
	r.T.Helper()
	out, status := r.Lab.Shell(command)
	require.Zero(r.T, status, out)
	return out
}

// files lists what the datastores and /tmp hold, but for golden.
func files(r *rig.Rig) []string {
	r.T.Helper()
	var found []string
	for _, top := range []string{"/vmfs/volumes/datastore1/", "/vmfs/volumes/Fast SSD 1/", "/vmfs/volumes/nfs1/",
		"/tmp/"} {
		for line := range strings.Lines(sh(r, "cd '"+top+"' && find .")) {
			if name := strings.TrimSuffix(line, "\n"); name != "." &&
				!strings.HasPrefix(top+name, "/vmfs/volumes/datastore1/./golden") {
				found = append(found, strings.TrimPrefix(top, "/vmfs/volumes/")+name[2:])
			}
		}
	}
	slices.Sort(found)
	return found
}

func target(vm rig.VM) step.VM {
	return step.VM{Ref: vm.Self, Name: site.Unescape(vm.Name), VMX: vm.Config.Files.VmPathName}
}

func creation(name string) step.CreateVM {
	return step.CreateVM{Place: step.Place{Pool: rootPool}, Spec: spec{
		Name: site.Escape(name), GuestId: "ubuntu64Guest", MemoryMB: 512,
		Files:       &types.VirtualMachineFileInfo{VmPathName: "[datastore1]"},
		ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "plumb.unfinished", Value: "true"}},
		DeviceChange: []types.BaseVirtualDeviceConfigSpec{&types.VirtualDeviceConfigSpec{
			Operation: types.VirtualDeviceConfigSpecOperationAdd,
			Device: &types.ParaVirtualSCSIController{
				VirtualSCSIController: types.VirtualSCSIController{SharedBus: types.VirtualSCSISharingNoSharing},
			},
		}},
	}}
}

func edit(vm rig.VM, change spec) step.Reconfigure {
	change.ChangeVersion = vm.Config.ChangeVersion
	return step.Reconfigure{VM: target(vm), Purpose: "edit", Config: vm.Config, Running: vm.Running(), Spec: change}
}

// newDisks adds a thin disk of 1 GiB on a datastore at each unit of the first SCSI bus.
func newDisks(datastore string, units ...int32) (change spec) {
	for _, unit := range units {
		backing := &types.VirtualDiskFlatVer2BackingInfo{DiskMode: "persistent", ThinProvisioned: new(true)}
		backing.FileName = datastore
		change.DeviceChange = append(change.DeviceChange, &types.VirtualDeviceConfigSpec{
			Operation:     types.VirtualDeviceConfigSpecOperationAdd,
			FileOperation: types.VirtualDeviceConfigSpecFileOperationCreate,
			Device: &types.VirtualDisk{
				VirtualDevice: types.VirtualDevice{Key: -1 - unit, ControllerKey: 1000, UnitNumber: &unit,
					Backing: backing}, CapacityInKB: 1 << 20,
			},
		})
	}
	return change
}
