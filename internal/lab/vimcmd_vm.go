package lab

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/printout"
)

var powerWords = map[types.VirtualMachinePowerState]string{poweredOn: "Powered on", poweredOff: "Powered off", suspended: "Suspended"}

func init() {
	addVerb("solo/registervm", "sSS", registerFromShell)
	addVerb("vmsvc/getallvms", "", listVMs)
	addVMVerb("get.summary", "", func(t *tool, m *vm, _ verbArgs) int { return t.dump("Listsummary:\n\n", m.summary()) })
	addVMVerb("get.config", "", func(t *tool, m *vm, _ verbArgs) int { return t.dump("Configuration:\n\n", m.Config) })
	addVMVerb("get.runtime", "", func(t *tool, m *vm, _ verbArgs) int { return t.dump("Runtime information\n\n", m.Runtime) })
	addVMVerb("get.guest", "", func(t *tool, m *vm, _ verbArgs) int { return t.dump("Guest information:\n\n", m.Guest) })
	addVMVerb("get.tasklist", "", func(t *tool, m *vm, _ verbArgs) int { return t.dump("", m.RecentTask) })
	addVMVerb("reload", "", func(t *tool, m *vm, _ verbArgs) int { return t.apply(&types.Reload{This: m.Self}) })
	addVMVerb("unregister", "", func(t *tool, m *vm, _ verbArgs) int { return t.apply(&types.UnregisterVM{This: m.Self}) })
	addVMVerb("destroy", "", func(t *tool, m *vm, _ verbArgs) int { return t.apply(&types.Destroy_Task{This: m.Self}) })
	addVMVerb("upgrade", "S", func(t *tool, m *vm, args verbArgs) int {
		if version := args.text(0); version != "" && len(version) != len("vmx-09") {
			return t.report(invalidArgument("version"))
		}
		return t.apply(&types.UpgradeVM_Task{This: m.Self, Version: args.text(0)})
	})

	addVMVerb("power.getstate", "", func(t *tool, m *vm, _ verbArgs) int {
		t.printf("Retrieved runtime info\n%s\n", powerWords[m.Runtime.PowerState])
		return 0
	})
	addVMVerb("power.on", "", func(t *tool, m *vm, _ verbArgs) int {
		return t.operate("Powering on VM", "Power on", &types.PowerOnVM_Task{This: m.Self})
	})
	addVMVerb("power.off", "", func(t *tool, m *vm, _ verbArgs) int {
		return t.operate("Powering off VM", "Power off", &types.PowerOffVM_Task{This: m.Self})
	})
	addVMVerb("power.suspend", "", func(t *tool, m *vm, _ verbArgs) int {
		return t.operate("Suspending VM", "Suspend", &types.SuspendVM_Task{This: m.Self})
	})
	addVMVerb("power.reset", "", func(t *tool, m *vm, _ verbArgs) int {
		return t.operate("Reset VM", "Reset", &types.ResetVM_Task{This: m.Self})
	})
	addVMVerb("power.shutdown", "", func(t *tool, m *vm, _ verbArgs) int { return t.apply(&types.ShutdownGuest{This: m.Self}) })
	addVMVerb("power.reboot", "", func(t *tool, m *vm, _ verbArgs) int { return t.apply(&types.RebootGuest{This: m.Self}) })
	addVMVerb("message", "SS", message)
}

// operate runs a task whose failure vim-cmd reports with no reason.
func (t *tool) operate(heading, operation string, req any) int {
	t.printf("%s:\n", heading)
	if _, f := t.change(req); f != nil {
		return t.fail("%s failed", operation)
	}
	return 0
}

func message(t *tool, m *vm, args verbArgs) int {
	question := m.Runtime.Question
	switch {
	case len(args.operands) > 0:
		return t.apply(&types.AnswerVM{This: m.Self, QuestionId: args.text(0), AnswerChoice: args.text(1)})
	case question == nil:
		t.printf("No message.\n")
		return 0
	}
	t.printf("Virtual machine message %s:\n%s\n", question.Id, question.Text)
	for i, info := range question.Choice.ChoiceInfo {
		choice := info.GetElementDescription()
		t.printf("   %s. %s (%s)", choice.Key, choice.Label, choice.Summary)
		if i == int(question.Choice.DefaultIndex) {
			t.printf(" [default]")
		}
		t.printf("\n")
	}
	return 0
}

func registerFromShell(t *tool, args verbArgs) int {
	path := args.text(0)
	if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "[") {
		return t.report(invalidArgument("path")) // hostd does not know the shell's directory
	}
	pool := ref{Type: "ResourcePool", Value: cmp.Or(args.text(2), t.compute.ResourcePool.Value)}
	registered, f := t.change(&types.RegisterVM_Task{This: t.dc.VmFolder, Path: path, Name: args.text(1), Pool: &pool})
	if f == nil {
		t.printf("%s\n", registered.(ref).Value)
	}
	return t.report(f)
}

// listVMs orders ids as text, as the host does.
func listVMs(t *tool, _ verbArgs) int {
	machines := all[*vm](t.Lab)
	slices.SortFunc(machines, func(a, b *vm) int { return strings.Compare(a.Self.Value, b.Self.Value) })
	var rows [][]string
	for _, m := range machines {
		if c := m.Config; c != nil {
			rows = append(rows, []string{m.Self.Value, m.Name, c.Files.VmPathName, c.GuestId, c.Version, c.Annotation})
		} else {
			t.fail("Skipping invalid VM '%s'", m.Self.Value)
		}
	}
	t.printf("%s", printout.VMTable(rows))
	return 0
}
