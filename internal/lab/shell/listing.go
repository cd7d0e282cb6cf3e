package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func ls(p *Process, opts options, names []string) int {
	if len(names) == 0 {
		names = []string{"."}
	}
	return p.each("access", names, func(name string) error {
		info, err := p.stat(name, opts.has("L") || !opts.has("ldn"))
		if err != nil {
			return err
		}
		if !info.IsDir() || opts.has("d") {
			p.listEntry(opts, name, info)
			return nil
		}
		if len(names) > 1 {
			p.Printf("%s:\n", name)
		}
		if opts.has("a") {
			p.listEntry(opts, ".", info)
			p.listEntry(opts, "..", info)
		}
		entries, err := os.ReadDir(p.Real(name))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && (opts.has("aA") || entry.Name()[0] != '.') {
				p.listEntry(opts, entry.Name(), info)
			}
		}
		return err
	})
}

func (p *Process) listEntry(opts options, name string, info fs.FileInfo) {
	if opts.has("p") && info.IsDir() {
		name += "/"
	}
	if opts.has("ln") {
		mode := strings.ToLower(info.Mode().String())
		p.Printf("%s    1 root     root     %9d %s ", mode, info.Size(), info.ModTime().UTC().Format("Jan _2 15:04"))
	}
	p.Printf("%s\n", name)
}

func stat(p *Process, opts options, names []string) int {
	format := "  File: %n\n  Size: %s\t%F"
	if opts.has("c") {
		format = opts['c']
	}
	return p.each("stat", names, func(name string) error {
		info, err := p.stat(name, opts.has("L"))
		if err != nil {
			return err
		}
		system := info.Sys().(*syscall.Stat_t)
		modified := fmt.Sprint(info.ModTime().Unix())
		p.Printf("%s\n", strings.NewReplacer(
			"%%", "%", "%n", name, "%s", fmt.Sprint(info.Size()), "%F", fileKind(info), "%Y", modified, "%Z", modified,
			"%y", info.ModTime().UTC().Format("2006-01-02 15:04:05.000000000"), "%a", fmt.Sprintf("%o",
				info.Mode().Perm()),
			"%i", fmt.Sprint(system.Ino), "%b", fmt.Sprint(system.Blocks), "%B", "512", "%U", "root",
		).Replace(format))
		return nil
	})
}

func fileKind(info fs.FileInfo) string {
	switch {
	case info.IsDir():
		return "directory"
	case info.Mode()&fs.ModeSymlink != 0:
		return "symbolic link"
	case info.Size() == 0:
		return "regular empty file"
	}
	return "regular file"
}

func readlink(p *Process, opts options, names []string) int {
	if len(names) != 1 {
		return p.Failf("missing operand")
	}
	name := p.Abs(names[0])
	volume, rest, mounted := p.Locate(name)
	switch {
	case !opts.has("f") && mounted && name == path.Join(VolumesDir, volume.Name):
		name = volume.UUID
	case !opts.has("f") || !p.isDir(path.Dir(name)):
		return 1
	case mounted:
		name = path.Join(VolumesDir, volume.UUID, rest)
	}
	p.Printf("%s\n", name)
	return 0
}

// search is a find expression: tests that must all hold.
type search struct {
	minDepth, maxDepth int
	end                string
	tests              []func(name string, info fs.FileInfo) bool
}

func find(p *Process) int {
	starts, args := []string{}, p.Args
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "!" {
		starts, args = append(starts, args[0]), args[1:]
	}
	if len(starts) == 0 {
		starts = []string{"."}
	}
	query, err := parseSearch(args)
	if err != nil {
		return p.Failf("%v", err)
	}
	return p.each("search", starts, func(name string) error { return query.walk(p, name, 0) })
}

func parseSearch(args []string) (search, error) {
	query := search{maxDepth: math.MaxInt, end: "\n"}
	negate := false
	for ; len(args) > 0; args = args[1:] {
		switch option := args[0]; {
		case option == "!":
			negate = true
		case option == "-print":
		case option == "-print0":
			query.end = "\x00"
		case len(args) == 1:
			return query, fmt.Errorf("unrecognized: %s", option)
		default:
			args = args[1:]
			if err := query.add(option, args[0], negate); err != nil {
				return query, err
			}
			negate = false
		}
	}
	return query, nil
}

func (s *search) add(option, value string, negate bool) (err error) {
	var test func(string, fs.FileInfo) bool
	switch option {
	case "-maxdepth":
		s.maxDepth, err = strconv.Atoi(value)
		return err
	case "-mindepth":
		s.minDepth, err = strconv.Atoi(value)
		return err
	case "-name":
		test = func(name string, _ fs.FileInfo) bool { ok, _ := path.Match(value, path.Base(name)); return ok }
	case "-type":
		want := map[string]fs.FileMode{"d": fs.ModeDir, "l": fs.ModeSymlink}[value]
		test = func(_ string, info fs.FileInfo) bool { return info.Mode().Type() == want }
	case "-mmin":
		var minutes int
		minutes, err = strconv.Atoi(value)
		test = func(_ string, info fs.FileInfo) bool {
			age := int(time.Since(info.ModTime()).Minutes())
			return value[0] == '+' && age > minutes || value[0] == '-' && age < -minutes ||
				value[0] != '+' && age == minutes
		}
	default:
		return fmt.Errorf("unrecognized: %s", option)
	}
	s.tests = append(s.tests, func(name string, info fs.FileInfo) bool { return test(name, info) != negate })
	return err
}

func (s *search) walk(p *Process, name string, depth int) error {
	info, err := p.stat(name, false)
	if err != nil {
		return err
	}
	matches := depth >= s.minDepth
	for _, test := range s.tests {
		matches = matches && test(name, info)
	}
	if matches {
		p.Printf("%s%s", name, s.end)
	}
	if !info.IsDir() || depth == s.maxDepth {
		return nil
	}
	entries, err := os.ReadDir(p.Real(name))
	for _, entry := range entries {
		err = errors.Join(err, s.walk(p, strings.TrimSuffix(name, "/")+"/"+entry.Name(), depth+1))
	}
	return err
}
