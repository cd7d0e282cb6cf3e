package vm

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/machine"
	"plumb.vmware/internal/lab/vim"
)

const answerYes, answerNo = "0", "1"

func installAnswer(l *kernel.Lab) {
	kernel.OnWrite(l, func(_ *kernel.Call, v *machine.VM, req *types.AnswerVM) (any, vim.Fault) {
		switch question := v.Runtime.Question; {
		case question == nil || question.Id != req.QuestionId:
			return nil, vim.InvalidArgument("questionId")
		case !slices.ContainsFunc(question.Choice.ChoiceInfo, func(c types.BaseElementDescription) bool {
			return c.GetElementDescription().Key == req.AnswerChoice
		}):
			return nil, vim.InvalidArgument("answerChoice")
		}
		v.Runtime.Question, v.BusyWith = nil, nil
		v.OnAnswer(req.AnswerChoice)
		return nil, nil
	})
}

// askToOverrideLock holds a task until someone answers the VM's question.
func askToOverrideLock(v *machine.VM, proceed func() (any, vim.Fault)) kernel.Blocked {
	const text = "The guest operating system has locked the CD-ROM door and is probably using the CD-ROM. Disconnect " +
		"anyway and override the lock?"
	choice := func(key, label string) types.BaseElementDescription {
		return &types.ElementDescription{
			Key: key, Description: types.Description{Label: "button." + vim.LowerFirst(label), Summary: label},
		}
	}
	return func(task *mo.Task) {
		v.BusyWith = &task.Self
		v.Runtime.Question = &types.VirtualMachineQuestionInfo{
			Id: "question-" + task.Self.Value, Text: text,
			Choice: types.ChoiceOption{
				ChoiceInfo:   []types.BaseElementDescription{choice(answerYes, "Yes"), choice(answerNo, "No")},
				DefaultIndex: 1,
			},
			Message: []types.VirtualMachineMessage{{Id: "msg.cdromdisconnect.locked", Text: text}},
		}
		v.OnAnswer = func(answer string) {
			if answer == answerNo {
				kernel.FinishTask(task, nil, vim.Because(&types.GenericVmConfigFault{Reason: "locked"},
					"Connection control operation failed for the CD-ROM drive."))
				return
			}
			result, f := proceed()
			kernel.FinishTask(task, result, f)
		}
	}
}
