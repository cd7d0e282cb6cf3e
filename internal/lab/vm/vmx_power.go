package vm

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vim"
	"plumb.vmware/internal/lab/vmxfile"
)

const answerCancel, answerMoved, answerCopied = "0", "1", "2"

// locationOf is the uuid.location of a file, by which a host notices that it was moved or copied.
func locationOf(vmx storage.File) string {
	b := sha256.Sum256([]byte(vmx.OnHost()))
	return fmt.Sprintf("564d%x-%x-%x-%x-%x", b[2:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// powerOnVM adds what a lone host learns from the .vmx when it starts a VM.
func powerOnVM(c *kernel.Call, v *machine.VM, _ *types.PowerOnVM_Task) (any, vim.Fault) {
	if c.IsVCenter() || v.Runtime.PowerState != machine.PoweredOff {
		return nil, PowerOn(c, v)
	}
	if f := checkVMX(c.Lab, v); f != nil {
		_ = os.WriteFile(v.VMX.Parent().Join("vmware.log").Local(),
			[]byte("vmx - Module power on failed: "+vim.FaultText(f)+"\n"), 0o600)
		return nil, f
	}
	held, location := heldVMXs(c.Lab)[v.VMX], v.Config.LocationId
	switch {
	case location == "" || location == locationOf(v.VMX) || location == held.adopted || held.Is("uuid.action", "keep"):
		return nil, startAfter(c, answerMoved, v)
	case held.Is("uuid.action", "create") || held.Is("msg.autoAnswer", "true"):
		return nil, startAfter(c, answerCopied, v)
	}
	return askWhetherMoved(c, v), nil
}

// checkVMX starts from the file as it is now, reloaded or not.
func checkVMX(l *kernel.Lab, v *machine.VM) vim.Fault {
	if text, _ := os.ReadFile(v.VMX.Local()); string(text) != heldVMXs(l)[v.VMX].onDisk {
		config, err := parseVMX(l, v.VMX)
		if err != nil {
			return vim.Because(&types.InvalidVmConfig{}, "Cannot read the configuration file %s: %v.", v.VMX, err)
		}
		v.Config = config
		syncVM(l, v)
	}
	if f := checkConfig(v.Config); f != nil {
		return f
	}
	if complaint := vmxfile.Obstacle(heldVMXs(l)[v.VMX].Dictionary, v.Devices()); complaint != "" {
		return vim.Because(&types.GenericVmConfigFault{Reason: complaint}, "%s", complaint)
	}
	return checkPowerOn(l, v)
}

// startAfter gives a copy a new UUID, and with it new generated addresses.
func startAfter(c *kernel.Call, answer string, v *machine.VM) vim.Fault {
	if answer == answerCopied {
		v.Config.Uuid = locationOf(v.VMX)
		for _, nic := range machine.NICsOf(v.Devices()) {
			if nic.AddressType == "generated" {
				nic.MacAddress = ""
			}
		}
	}
	v.Config.LocationId = locationOf(v.VMX)
	return PowerOn(c, v)
}

func askWhetherMoved(c *kernel.Call, v *machine.VM) kernel.Blocked {
	const text = "This virtual machine might have been moved or copied. If you don't know, answer \"I Copied It\"."
	choice := func(key, label, summary string) types.BaseElementDescription {
		return &types.ElementDescription{
			Key: key, Description: types.Description{Label: "button.uuid." + label, Summary: summary},
		}
	}
	return func(task *mo.Task) {
		v.BusyWith = &task.Self
		v.Runtime.Question = &types.VirtualMachineQuestionInfo{
			Id: "_vmx1", Text: text, Message: []types.VirtualMachineMessage{{Id: "msg.uuid.altered", Text: text}},
			Choice: types.ChoiceOption{DefaultIndex: 2, ChoiceInfo: []types.BaseElementDescription{
				choice(answerCancel, "cancel", "Cancel"), choice(answerMoved, "movedTheVM", "I Moved It"),
				choice(answerCopied, "copiedTheVM", "I Copied It"),
			}},
		}
		v.OnAnswer = func(answer string) {
			if answer == answerCancel {
				kernel.FinishTask(task, nil, vim.Because(&types.RequestCanceled{}, "The task was canceled by a user."))
			} else {
				kernel.FinishTask(task, nil, startAfter(c, answer, v))
			}
		}
	}
}
