package shell

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (p *Process) text(names []string) (string, int) {
	var all strings.Builder
	status := p.inputs(names, func(_ string, r io.Reader) error { return stream(&all, r) })
	return all.String(), status
}

func (p *Process) lines(names []string) (lines []string, status int) {
	text, status := p.text(names)
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines, status
}

func grep(p *Process, opts options, operands []string) int {
	if !opts.has("e") {
		if len(operands) == 0 {
			return 1 + p.Failf("missing pattern")
		}
		opts['e'], operands = operands[0], operands[1:]
	}
	pattern, err := grepPattern(opts)
	if err != nil {
		return 1 + p.Failf("bad regex '%s'", opts['e'])
	}
	if len(operands) == 0 {
		operands = []string{"-"}
	}
	if opts.has("s") {
		p.Stderr = io.Discard
	}
	status := 1
	for _, name := range operands {
		lines, failed := p.lines([]string{name})
		lines = slices.DeleteFunc(lines, func(line string) bool { return pattern.MatchString(line) == opts.has("v") })
		if failed != 0 {
			status = 2
			continue
		}
		if len(lines) > 0 && status == 1 {
			status = 0
		}
		printMatches(p, opts, name, len(operands) > 1, lines)
	}
	return status
}

func printMatches(p *Process, opts options, name string, several bool, lines []string) {
	switch {
	case opts.has("q"):
		return
	case opts.has("l"):
		lines, several = []string{name}[:min(len(lines), 1)], false
	case opts.has("c"):
		lines = []string{strconv.Itoa(len(lines))}
	}
	for _, line := range lines {
		if several {
			line = name + ":" + line
		}
		p.Printf("%s\n", line)
	}
}

// In a basic expression these are operators only after a backslash.
var basicOperator = regexp.MustCompile(`\\.|[(){}|+?]`)

func grepPattern(opts options) (*regexp.Regexp, error) {
	pattern := opts['e']
	if opts.has("F") {
		pattern = regexp.QuoteMeta(pattern)
	} else if !opts.has("E") {
		pattern = basicOperator.ReplaceAllStringFunc(pattern, func(token string) string {
			if len(token) == 1 {
				return `\` + token
			}
			if strings.ContainsAny(token, "(){}|+?") {
				return token[1:]
			}
			return token
		})
	}
	if opts.has("x") {
		pattern = "^(?:" + pattern + ")$"
	}
	if opts.has("i") {
		pattern = "(?i)" + pattern
	}
	return regexp.Compile(pattern)
}

func sortLines(p *Process, opts options, names []string) int {
	lines, status := p.lines(names)
	slices.Sort(lines)
	if opts.has("n") {
		number := func(line string) (n int64) { _, _ = fmt.Sscanf(line, "%d", &n); return n }
		slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	}
	if opts.has("u") {
		lines = slices.Compact(lines)
	}
	if opts.has("r") {
		slices.Reverse(lines)
	}
	for _, line := range lines {
		p.Printf("%s\n", line)
	}
	return status
}

func cut(p *Process, opts options, names []string) int {
	field, err := strconv.Atoi(opts['f'])
	if err != nil || field < 1 {
		return p.Failf("only one field, as in -f 1, is simulated")
	}
	lines, status := p.lines(names)
	for _, line := range lines {
		if fields := strings.Split(line, cmp.Or(opts['d'], "\t")); len(fields) > 1 {
			line = append(fields, "")[min(field-1, len(fields))]
		}
		p.Printf("%s\n", line)
	}
	return status
}

func compare(p *Process, opts options, names []string) int {
	var sums []string
	p.inputs(names, func(_ string, r io.Reader) error {
		sum, err := digest(sha256.New(), r)
		sums = append(sums, sum)
		return err
	})
	if len(names) != 2 || len(sums) != 2 {
		return 2
	}
	if sums[0] == sums[1] {
		return 0
	}
	if !opts.has("s") {
		p.Printf("%s %s differ\n", names[0], names[1])
	}
	return 1
}
