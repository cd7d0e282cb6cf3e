package lab

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/printout"
)

// verb is a command of vim-cmd.
type verb struct {
	// operands has a letter for each: s for text, n for a number, b for a boolean. Capitals may be left out.
	operands string
	options  []string
	run      func(t *tool, args verbArgs) int
}

type verbArgs struct {
	operands []string
	options  map[string]string
}

// verbs is filled by init functions and only read afterwards.
var verbs = map[string]verb{}

var (
	integerWord = regexp.MustCompile(`^-?\d{1,18}$`)
	booleanWord = map[string]bool{"1": true, "true": true, "yes": true, "0": false, "false": false, "no": false}
)

func init() {
	addTool("vim-cmd", vimCmd)
	addTool("vmware", printVersion)
	addVerb("vimsvc/license", "", showLicense, "show")
	addVerb("vimsvc/task_info", "s", func(t *tool, args verbArgs) int {
		name := ref{Type: "Task", Value: args.text(0)}
		task, ok := lookup[*mo.Task](t.Lab, name)
		if !ok {
			return t.report(notFound(name))
		}
		return t.dump("", task.Info)
	})
	addVerb("hostsvc/hostsummary", "", func(t *tool, _ verbArgs) int { return t.dump("", t.hosts[0].Summary) })
	// The lab's hostd never lags behind esxcli, so there is nothing to catch up on.
	addVerb("hostsvc/net/refresh", "", func(*tool, verbArgs) int { return 0 })
}

func addVerb(name, operands string, run func(*tool, verbArgs) int, options ...string) {
	verbs[name] = verb{operands, options, run}
}

// addVMVerb adds a command of vmsvc, whose first operand is a VM's id. run gets the operands after it.
func addVMVerb(name, operands string, run func(*tool, *vm, verbArgs) int) {
	addVerb("vmsvc/"+name, "s"+operands, func(t *tool, args verbArgs) int {
		machine, f := t.vmByID(args.text(0))
		if f != nil {
			return t.report(f)
		}
		if machine.Config == nil && !slices.Contains([]string{"reload", "unregister", "destroy", "get.summary"}, name) {
			return t.report(because(&types.InvalidState{}, "The operation is not allowed in the current state."))
		}
		return run(t, machine, verbArgs{operands: args.operands[1:]})
	})
}

func (l *Lab) vmByID(id string) (*vm, fault) {
	if machine, ok := lookup[*vm](l, ref{Type: "VirtualMachine", Value: id}); ok {
		return machine, nil
	}
	return nil, because(&types.NotFound{}, `Unable to find a VM corresponding to "%s"`, id)
}

func vimCmd(t *tool, words []string) int {
	if len(words) == 0 {
		return t.fail("Commands available under /:\nhostsvc/ solo/ vimsvc/ vmsvc/")
	}
	v, ok := verbs[strings.TrimPrefix(words[0], "/")]
	if !ok {
		return t.fail("Unknown command: '%s'", words[0])
	}
	args := verbArgs{options: map[string]string{}}
	for i, word := range words[1:] {
		if word == "--" {
			args.operands = append(args.operands, words[i+2:]...)
			break
		}
		// Any word with a leading dash is an option, even a negative number or a name.
		if name, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "="); len(word) < 2 || word[0] != '-' {
			args.operands = append(args.operands, word)
		} else if args.options[name] = value; !slices.Contains(v.options, name) {
			return t.fail("Invalid option '%s'", word)
		}
	}
	if complaint := v.check(args.operands); complaint != "" {
		return t.fail("%s\nUsage: %s", complaint, words[0])
	}
	return v.run(t, args)
}

func (v verb) check(operands []string) (complaint string) {
	kinds, repeats := strings.CutSuffix(v.operands, "...")
	if len(operands) < len(strings.TrimRight(kinds, "SNB")) {
		return "Insufficient arguments."
	}
	if len(operands) > len(kinds) && !repeats {
		return "Too many arguments."
	}
	for i, operand := range operands[:min(len(operands), len(kinds))] {
		_, isBoolean := booleanWord[strings.ToLower(operand)]
		if kind := strings.ToLower(kinds)[i]; kind == 'n' && !integerWord.MatchString(operand) || kind == 'b' && !isBoolean {
			return "Invalid argument '" + operand + "'."
		}
	}
	return ""
}

func (a verbArgs) text(i int) string {
	if i < len(a.operands) {
		return a.operands[i]
	}
	return ""
}

func (a verbArgs) number(i int) int64 {
	n, _ := strconv.ParseInt(a.text(i), 10, 64)
	return n
}

func (a verbArgs) flag(i int) bool { return booleanWord[strings.ToLower(a.text(i))] }

func (t *tool) dump(heading string, object any) int {
	t.printf("%s%s", heading, printout.Dump(object))
	return 0
}

func printVersion(t *tool, args []string) int {
	about := t.content.About
	switch strings.Join(args, " ") {
	case "-v":
		t.printf("%s %s build-%s\n", about.Name, about.Version, about.Build)
	case "-l":
		release := strings.LastIndex(about.Version, ".")
		t.printf("%s %s Update %s\n", about.Name, about.Version[:release], about.Version[release+1:])
	default:
		return t.fail("Usage: vmware [-v | -l]")
	}
	return 0
}

func showLicense(t *tool, _ verbArgs) int {
	t.printf("[200] Sending request for installed licenses...[200] Complete, result is:\n")
	for _, license := range get[*mo.LicenseManager](t.Lab, *t.content.LicenseManager).Licenses {
		t.printf("   serial: %s\n   vmodl key: %s\n   name: %s\n   Properties:\n", license.LicenseKey, license.EditionKey, license.Name)
	}
	if t.opts.Mode == Free {
		t.printf("     [feature] = vsmp:%d (\"Up to %[1]d-way virtual SMP\")\n", maxFreeCPUs)
	}
	t.printf("\n[200] End of report.\n")
	return 0
}
