package lab

import (
	"io/fs"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const answerYes, answerNo = "0", "1"

func init() {
	onWrite(func(_ *call, v *vm, req *types.AnswerVM) (any, fault) {
		switch question := v.Runtime.Question; {
		case question == nil || question.Id != req.QuestionId:
			return nil, invalidArgument("questionId")
		case !slices.ContainsFunc(question.Choice.ChoiceInfo, func(c types.BaseElementDescription) bool {
			return c.GetElementDescription().Key == req.AnswerChoice
		}):
			return nil, invalidArgument("answerChoice")
		}
		v.Runtime.Question, v.busyWith = nil, nil
		v.onAnswer(req.AnswerChoice)
		return nil, nil
	})
}

func (e *edit) connectCDROM(cdrom *types.VirtualCdrom) fault {
	if cdrom.Connectable == nil {
		cdrom.Connectable = &types.VirtualDeviceConnectInfo{AllowGuestControl: true}
	}
	if cdrom.Backing == nil {
		return because(&types.InvalidDeviceBacking{}, "A CD-ROM drive needs a backing.")
	}
	iso, ok := cdrom.Backing.(*types.VirtualCdromIsoBackingInfo)
	if !ok {
		return nil
	}
	image, f := e.resolve(iso.FileName)
	if f != nil {
		return f
	}
	if cdrom.Connectable.Connected && !image.exists() {
		return fileFault(image, fs.ErrNotExist)
	}
	iso.FileName, iso.Datastore = image.String(), new(image.ds.Self)
	return nil
}

// mountedImage names the ISO that a device has connected, or is empty.
func mountedImage(d device) string {
	if cdrom, ok := d.(*types.VirtualCdrom); ok && cdrom.Connectable != nil && cdrom.Connectable.Connected {
		if iso, ok := cdrom.Backing.(*types.VirtualCdromIsoBackingInfo); ok {
			return iso.FileName
		}
	}
	return ""
}

func (l *Lab) ejectsLockedMedium(v *vm, spec *types.VirtualMachineConfigSpec) bool {
	for _, sent := range spec.DeviceChange {
		change := sent.GetVirtualDeviceConfigSpec()
		if change.Device == nil || change.Operation == types.VirtualDeviceConfigSpecOperationAdd {
			continue
		}
		image := mountedImage(v.devices().FindByKey(change.Device.GetVirtualDevice().Key))
		if image != "" && (change.Operation == types.VirtualDeviceConfigSpecOperationRemove || mountedImage(change.Device) != image) {
			return l.guestOf(v).LocksCD
		}
	}
	return false
}

// askToOverrideLock holds a task until someone answers the VM's question.
func (v *vm) askToOverrideLock(proceed func() (any, fault)) blocked {
	const text = "The guest operating system has locked the CD-ROM door and is probably using the CD-ROM. Disconnect anyway and override the lock?"
	choice := func(key, label string) types.BaseElementDescription {
		return &types.ElementDescription{Key: key, Description: types.Description{Label: "button." + lowerFirst(label), Summary: label}}
	}
	return func(task *mo.Task) {
		v.busyWith = &task.Self
		v.Runtime.Question = &types.VirtualMachineQuestionInfo{
			Id: "question-" + task.Self.Value, Text: text,
			Choice:  types.ChoiceOption{ChoiceInfo: []types.BaseElementDescription{choice(answerYes, "Yes"), choice(answerNo, "No")}, DefaultIndex: 1},
			Message: []types.VirtualMachineMessage{{Id: "msg.cdromdisconnect.locked", Text: text}},
		}
		v.onAnswer = func(answer string) {
			if answer == answerNo {
				finishTask(task, nil, because(&types.GenericVmConfigFault{Reason: "locked"}, "Connection control operation failed for the CD-ROM drive."))
				return
			}
			result, f := proceed()
			finishTask(task, result, f)
		}
	}
}
