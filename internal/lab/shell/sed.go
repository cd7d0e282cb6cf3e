package shell

import (
	"errors"
	"io"
	"regexp"
	"strings"
)

var (
	// sedCommand matches an optional /pattern/, and then d, p or s/pattern/replacement/flags.
	sedCommand = regexp.MustCompile(
		`^(?:/((?:\\.|[^/\\])*)/)?\s*(?:(d|p)|s/((?:\\.|[^/\\])*)/((?:\\.|[^/\\])*)/([gp]*))$`,
	)
	sedReplacement = regexp.MustCompile(`\\.|[&$]`)
)

// sedScript is one command of sed.
type sedScript struct {
	address, pattern    *regexp.Regexp
	action, replacement string
	flags               string
}

func sed(p *Process, opts options, operands []string) int {
	if !opts.has("e") && len(operands) > 0 {
		opts['e'], operands = operands[0], operands[1:]
	}
	script, err := parseSed(opts['e'], opts.has("Er"))
	if err != nil {
		return p.Failf("%v", err)
	}
	return p.inputs(operands, func(name string, r io.Reader) error {
		text, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		edited := strings.NewReader(script.run(string(text), opts.has("n")))
		if !opts.has("i") {
			return stream(p.Stdout, edited)
		}
		return p.writeFile(name, func(w io.Writer) error { return stream(w, edited) })
	})
}

func parseSed(text string, extended bool) (script sedScript, err error) {
	match := sedCommand.FindStringSubmatch(text)
	if match == nil {
		return script, errors.New("only one command of [/RE/]d, [/RE/]p and [/RE/]s/RE/TEXT/ is simulated")
	}
	compile := func(pattern string) (*regexp.Regexp, error) {
		if extended {
			return regexp.Compile(pattern)
		}
		return grepPattern(options{'e': pattern})
	}
	script.action, script.flags = match[2], match[5]
	script.replacement = sedReplacement.ReplaceAllStringFunc(match[4], func(token string) string {
		switch last := token[len(token)-1:]; {
		case token == "&":
			return "${0}"
		case last == "$":
			return "$$"
		case last >= "0" && last <= "9":
			return "${" + last + "}"
		default:
			return last
		}
	})
	script.address, err = compile(match[1])
	if err == nil {
		script.pattern, err = compile(match[3])
	}
	return script, err
}

func (s sedScript) run(text string, quiet bool) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if s.address.MatchString(line) {
			if s.action == "d" {
				continue
			}
			replaces := s.action == "" && s.pattern.MatchString(line)
			if replaces {
				line = s.substitute(line)
			}
			if s.action == "p" || replaces && strings.Contains(s.flags, "p") {
				out.WriteString(line + "\n")
			}
		}
		if !quiet {
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}

func (s sedScript) substitute(line string) string {
	if strings.Contains(s.flags, "g") {
		return s.pattern.ReplaceAllString(line, s.replacement)
	}
	at := s.pattern.FindStringSubmatchIndex(line)
	return line[:at[0]] + string(s.pattern.ExpandString(nil, s.replacement, line, at)) + line[at[1]:]
}
