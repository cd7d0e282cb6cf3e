package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/expand"
)

// Program is a command of the host. It returns its exit status.
type Program func(p *Process) int

// Process is one run of a Program.
type Process struct {
	Context        context.Context
	Args           []string // without the program's name
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	name   string
	dir    string
	env    expand.Environ
	files  *filesystem
	server *Server
}

// Changed notes that the command changed the host. Writes to files are noted without it.
func (p *Process) Changed() { p.files.changed.Store(true) }

// Printf writes to standard output.
func (p *Process) Printf(format string, args ...any) { _, _ = fmt.Fprintf(p.Stdout, format, args...) }

// Eprintf writes to standard error.
func (p *Process) Eprintf(format string, args ...any) { _, _ = fmt.Fprintf(p.Stderr, format, args...) }

// Failf writes a line to standard error in the program's name, and returns status 1.
func (p *Process) Failf(format string, args ...any) int {
	p.Eprintf("%s: %s\n", p.name, fmt.Sprintf(format, args...))
	return 1
}

// each tries every operand, and reports those that fail as "can't VERB".
func (p *Process) each(verb string, operands []string, do func(string) error) (status int) {
	if len(operands) == 0 {
		return p.Failf("missing operand")
	}
	for _, operand := range operands {
		if err := do(operand); err != nil {
			status = p.Failf("can't %s '%s': %s", verb, operand, Reason(err))
		}
	}
	return status
}

// Reason words an error as the C library would, without the real path.
func Reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

type reasonError struct{ cause error }

func (e reasonError) Error() string { return Reason(e.cause) }

// options holds the short options given, with their values.
type options map[rune]string

func (o options) has(letters string) bool {
	return strings.ContainsFunc(letters, func(letter rune) bool { _, ok := o[letter]; return ok })
}

// withOptions makes a Program that parses as getopt does: a letter followed by a colon takes a
// value, and options may follow operands, so a name with a leading dash needs `--`.
func withOptions(spec string, run func(p *Process, opts options, operands []string) int) Program {
	return func(p *Process) int {
		opts, operands, err := getopt(spec, p.Args)
		if err != nil {
			return p.Failf("%v", err)
		}
		return run(p, opts, operands)
	}
}

func getopt(spec string, args []string) (opts options, operands []string, err error) {
	opts = options{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return opts, append(operands, args[i+1:]...), nil
		}
		if len(arg) < 2 || arg[0] != '-' {
			operands = append(operands, arg)
			continue
		}
		for at, letter := range arg[1:] {
			if letter == ':' || !strings.ContainsRune(spec, letter) {
				return nil, nil, fmt.Errorf("invalid option -- '%c'", letter)
			}
			opts[letter] = ""
			if !strings.Contains(spec, string(letter)+":") {
				continue
			}
			opts[letter] = arg[at+2:]
			if opts[letter] == "" {
				i++
				if i == len(args) {
					return nil, nil, fmt.Errorf("option requires an argument -- '%c'", letter)
				}
				opts[letter] = args[i]
			}
			break
		}
	}
	return opts, operands, nil
}
