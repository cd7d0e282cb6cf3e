package shell

import (
	"compress/gzip"
	"errors"
	"io"
	"strings"
)

// compressor makes gzip, or one of its other names, which stand for options.
func compressor(implied ...string) Program {
	run := withOptions("cdf", func(p *Process, opts options, names []string) int {
		convert, rename := deflate, func(name string) string { return name + ".gz" }
		if opts.has("d") {
			convert, rename = inflate, func(name string) string { return strings.TrimSuffix(name, ".gz") }
		}
		return p.inputs(names, func(name string, r io.Reader) error {
			if name == "-" || opts.has("c") {
				return convert(p.Stdout, r)
			}
			if rename(name) == name {
				return errors.New("unknown suffix")
			}
			if err := p.writeFile(rename(name), func(w io.Writer) error { return convert(w, r) }); err != nil {
				return err
			}
			return p.remove(name, false)
		})
	})
	return func(p *Process) int {
		p.Args = append(implied[:len(implied):len(implied)], p.Args...)
		return run(p)
	}
}

func deflate(w io.Writer, r io.Reader) error {
	packer := gzip.NewWriter(w)
	return errors.Join(stream(packer, r), packer.Close())
}

func inflate(w io.Writer, r io.Reader) error {
	unpacker, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	return stream(w, unpacker)
}
