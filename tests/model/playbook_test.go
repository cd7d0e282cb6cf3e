package model

import (
	"fmt"
	"strings"
)

// task is one task of a playbook, or one entry of a fleet.
type task struct {
	module, args string
	// destroys lists the disks that the task asks to destroy, given the server as it finds it.
	destroys func(state) []string
	// register names a variable for the result.
	register string
	// vm is the VM that the task is for, newName what it renames that to, and template what it clones.
	vm, newName, template string
}

func newTask(module, format string, args ...any) task {
	return task{module: module, args: "{" + fmt.Sprintf(format, args...) + "}"}
}

func fleetOf(entries []task) task {
	var guests []string
	for _, entry := range entries {
		guests = append(guests, "\n        "+entry.args)
	}
	return newTask(fleet, "guests: [%s]", strings.Join(guests, ","))
}

// idOf stands for the id of a VM that the set-up has registered.
func idOf(vm string) string { return "{{ " + vm + ".instance.moid | default(0) }}" }

// playbook is tasks, and the ones that set the server up for them.
type playbook struct{ setup, tasks []task }

func (p *playbook) String() string {
	var text strings.Builder
	text.WriteString("- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  tasks:\n")
	for _, t := range p.setup {
		fmt.Fprintf(&text, "    - plumb.vmware.%s: %s\n      check_mode: false\n", t.module, t.args)
		if t.register != "" {
			fmt.Fprintf(&text, "      register: %s\n", t.register)
		}
	}
	for i, t := range p.tasks {
		fmt.Fprintf(&text, "    - plumb.vmware.%s: %s # %d\n", t.module, t.args, i+1)
	}
	return text.String()
}
