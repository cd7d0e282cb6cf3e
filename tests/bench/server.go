package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// server is a plumb-lab process.
type server struct {
	// env is the whole environment of its clients, so that no setting for a real server reaches them.
	env   []string
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

// lab starts plumb-lab with some flags. It is stopped when the benchmark ends.
func (b *bench) lab(flags ...string) (*server, error) {
	s := &server{env: b.environment(), cmd: exec.Command(filepath.Join(b.dir, "plumb-lab"), flags...)}
	s.cmd.Stderr = os.Stderr
	output, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	b.servers, s.lines = append(b.servers, s), bufio.NewScanner(output)
	for s.lines.Scan() {
		if s.lines.Text() == "# ready" {
			return s, nil
		}
		name, value, _ := strings.Cut(strings.TrimPrefix(s.lines.Text(), "export "), "=")
		s.env = append(s.env, name+"="+strings.ReplaceAll(strings.Trim(value, "'"), `'\''`, "'"))
	}
	return nil, errors.New("plumb-lab ended before it was ready")
}

func (b *bench) environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "PYTHONPATH=" + os.Getenv("PYTHONPATH"), "LANG=C.UTF-8", "HOME=" + b.dir,
		"TMPDIR=" + b.dir,
		"ANSIBLE_COLLECTIONS_PATH=" + b.collections(), "ANSIBLE_REMOTE_TMP=" + filepath.Join(b.dir, "remote"),
		"ANSIBLE_CONFIG=" + filepath.Join(b.dir, "ansible.cfg"),
		"ANSIBLE_LOCALHOST_WARNING=false", "ANSIBLE_INVENTORY_UNPARSED_WARNING=false",
	}
}

func (b *bench) stopServers() {
	for _, s := range b.servers {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		_ = s.cmd.Wait()
	}
	b.servers = nil
}

// counting returns how many requests the server got during work.
func (s *server) counting(work func() error) (int, error) {
	before, err := s.requests()
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := s.requests()
	return after - before, err
}

func (s *server) requests() (count int, err error) {
	if err := s.cmd.Process.Signal(syscall.SIGUSR1); err != nil {
		return 0, err
	}
	s.lines.Scan()
	_, err = fmt.Sscanf(s.lines.Text(), "# %d requests", &count)
	return count, err
}
