package shell

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

func mkdir(p *Process) int {
	return withOptions("m:p", func(p *Process, opts options, names []string) int {
		return p.each("create directory", names, func(name string) error { return p.makeDir(name, opts.has("p")) })
	})(p)
}

func (p *Process) makeDir(name string, parents bool) error {
	var err error = syscall.EEXIST
	if !p.isDir(name) {
		if parents {
			if err := p.makeDir(path.Dir(p.Abs(name)), true); err != nil {
				return err
			}
		}
		err = p.modify(name, func(real string) error { return os.Mkdir(real, 0o755) })
	}
	if parents && p.isDir(name) {
		return nil
	}
	return err
}

func rmdir(p *Process, _ options, names []string) int {
	return p.each("remove", names, func(name string) error { return p.modify(name, syscall.Rmdir) })
}

func rm(p *Process, opts options, names []string) int {
	if opts.has("f") && len(names) == 0 {
		return 0
	}
	return p.each("remove", names, func(name string) error {
		err := p.remove(name, opts.has("rR"))
		if opts.has("f") && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// remove deletes what it can: a locked file keeps its directory, but not its neighbours.
func (p *Process) remove(name string, recursive bool) error {
	info, err := p.stat(name, false)
	if err != nil {
		return err
	}
	if info.IsDir() {
		if !recursive {
			return syscall.EISDIR
		}
		entries, err := os.ReadDir(p.Real(name))
		for _, entry := range entries {
			err = errors.Join(err, p.remove(path.Join(name, entry.Name()), true))
		}
		if err != nil {
			return err
		}
	}
	return p.modify(name, os.Remove)
}

// transfer pairs each source with its target, which lies inside the last operand if that is a directory.
func (p *Process) transfer(verb string, opts options, operands []string, do func(from, to string) error) int {
	if len(operands) < 2 {
		return p.Failf("missing operand")
	}
	sources, target := operands[:len(operands)-1], operands[len(operands)-1]
	into := p.isDir(target) && !opts.has("T")
	if !into && len(sources) > 1 {
		return p.Failf("'%s' is not a directory", target)
	}
	return p.each(verb, sources, func(from string) error {
		to := target
		if into {
			to = path.Join(target, path.Base(from))
		}
		if _, err := p.stat(to, true); err == nil && opts.has("n") {
			return nil
		}
		if strings.HasPrefix(p.Real(to)+"/", p.Real(from)+"/") {
			return syscall.EINVAL
		}
		return do(from, to)
	})
}

func cp(p *Process, opts options, operands []string) int {
	return p.transfer("copy", opts, operands, func(from, to string) error { return p.copy(from, to, opts.has("aRr")) })
}

func (p *Process) copy(from, to string, recursive bool) error {
	if p.isDir(from) {
		if !recursive {
			return syscall.EISDIR
		}
		entries, err := os.ReadDir(p.Real(from))
		err = errors.Join(err, p.makeDir(to, p.isDir(to)))
		for _, entry := range entries {
			err = errors.Join(err, p.copy(path.Join(from, entry.Name()), path.Join(to, entry.Name()), true))
		}
		return err
	}
	source, err := p.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return p.writeFile(to, func(w io.Writer) error { return stream(w, source) })
}

func (p *Process) writeFile(name string, fill func(io.Writer) error) error {
	file, err := p.create(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

func mv(p *Process, opts options, operands []string) int {
	return p.transfer("rename", opts, operands, func(from, to string) error {
		source, _, _ := p.Locate(from)
		target, _, _ := p.Locate(to)
		if source.UUID != target.UUID {
			// Between volumes a move is a copy, and is not atomic.
			if err := p.copy(from, to, true); err != nil {
				return err
			}
			return p.remove(from, true)
		}
		return p.modify(from, func(old string) error {
			return p.modify(to, func(real string) error { return syscall.Rename(old, real) })
		})
	})
}

func touch(p *Process, opts options, names []string) int {
	return p.each("touch", names, func(name string) error {
		err := p.modify(name, func(real string) error { return os.Chtimes(real, time.Now(), time.Now()) })
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if opts.has("c") {
			return nil
		}
		return p.createEmpty(name, 0)
	})
}

func (p *Process) createEmpty(name string, flag int) error {
	file, err := p.create(name, os.O_WRONLY|os.O_CREATE|flag)
	if err != nil {
		return err
	}
	return file.Close()
}

func mktemp(p *Process, opts options, operands []string) int {
	template := "tmp.XXXXXX"
	if len(operands) > 0 {
		template = operands[0]
	}
	if opts.has("p") {
		template = path.Join(opts['p'], template)
	} else if opts.has("t") || len(operands) == 0 {
		template = path.Join("/tmp", template)
	}
	stem, ok := strings.CutSuffix(template, "XXXXXX")
	if !ok || len(operands) > 1 {
		return p.Failf("Invalid argument")
	}
	return p.each("create", []string{stem + rand.Text()[:6]}, func(name string) (err error) {
		switch {
		case opts.has("u"):
		case opts.has("d"):
			err = p.makeDir(name, false)
		default:
			err = p.createEmpty(name, os.O_EXCL)
		}
		if err == nil {
			p.Printf("%s\n", name)
		}
		return err
	})
}
