package lab

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/vmxfile"
)

const answerCancel, answerMoved, answerCopied = "0", "1", "2"

// locationOf is the uuid.location of a file, by which a host notices that it was moved or copied.
func locationOf(vmx file) string {
	b := sha256.Sum256([]byte(vmx.onHost()))
	return fmt.Sprintf("564d%x-%x-%x-%x-%x", b[2:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// powerOnVM adds what a lone host learns from the .vmx when it starts a VM.
func powerOnVM(c *call, v *vm, _ *types.PowerOnVM_Task) (any, fault) {
	if c.isVCenter() || v.Runtime.PowerState != poweredOff {
		return nil, c.powerOn(v)
	}
	if f := c.checkVMX(v); f != nil {
		_ = os.WriteFile(v.vmx.parent().join("vmware.log").local(), []byte("vmx - Module power on failed: "+faultText(f)+"\n"), 0o600)
		return nil, f
	}
	held, location := c.heldVMXs()[v.vmx], v.Config.LocationId
	switch {
	case location == "" || location == locationOf(v.vmx) || location == held.adopted || held.Is("uuid.action", "keep"):
		return nil, c.startAfter(answerMoved, v)
	case held.Is("uuid.action", "create") || held.Is("msg.autoAnswer", "true"):
		return nil, c.startAfter(answerCopied, v)
	}
	return c.askWhetherMoved(v), nil
}

// checkVMX starts from the file as it is now, reloaded or not.
func (l *Lab) checkVMX(v *vm) fault {
	if text, _ := os.ReadFile(v.vmx.local()); string(text) != l.heldVMXs()[v.vmx].onDisk {
		config, err := l.parseVMX(v.vmx)
		if err != nil {
			return because(&types.InvalidVmConfig{}, "Cannot read the configuration file %s: %v.", v.vmx, err)
		}
		v.Config = config
		l.syncVM(v)
	}
	if f := checkConfig(v.Config); f != nil {
		return f
	}
	if complaint := vmxfile.Obstacle(l.heldVMXs()[v.vmx].Dictionary, v.devices()); complaint != "" {
		return because(&types.GenericVmConfigFault{Reason: complaint}, "%s", complaint)
	}
	return l.checkPowerOn(v)
}

// startAfter gives a copy a new UUID, and with it new generated addresses.
func (c *call) startAfter(answer string, v *vm) fault {
	if answer == answerCopied {
		v.Config.Uuid = locationOf(v.vmx)
		for _, nic := range nicsOf(v.devices()) {
			if nic.AddressType == "generated" {
				nic.MacAddress = ""
			}
		}
	}
	v.Config.LocationId = locationOf(v.vmx)
	return c.powerOn(v)
}

func (c *call) askWhetherMoved(v *vm) blocked {
	const text = "This virtual machine might have been moved or copied. If you don't know, answer \"I Copied It\"."
	choice := func(key, label, summary string) types.BaseElementDescription {
		return &types.ElementDescription{Key: key, Description: types.Description{Label: "button.uuid." + label, Summary: summary}}
	}
	return func(task *mo.Task) {
		v.busyWith = &task.Self
		v.Runtime.Question = &types.VirtualMachineQuestionInfo{
			Id: "_vmx1", Text: text, Message: []types.VirtualMachineMessage{{Id: "msg.uuid.altered", Text: text}},
			Choice: types.ChoiceOption{DefaultIndex: 2, ChoiceInfo: []types.BaseElementDescription{
				choice(answerCancel, "cancel", "Cancel"), choice(answerMoved, "movedTheVM", "I Moved It"), choice(answerCopied, "copiedTheVM", "I Copied It"),
			}},
		}
		v.onAnswer = func(answer string) {
			if answer == answerCancel {
				finishTask(task, nil, because(&types.RequestCanceled{}, "The task was canceled by a user."))
			} else {
				finishTask(task, nil, c.startAfter(answer, v))
			}
		}
	}
}
