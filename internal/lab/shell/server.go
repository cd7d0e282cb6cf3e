// Package shell is the SSH service of a simulated ESXi host: sshd, a POSIX shell and the
// busybox tools, over a virtual root that holds the datastores. It never runs a real program.
package shell

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"
)

// Config describes the host behind a Server.
type Config struct {
	User, Password string
	// Root is an empty directory that holds whatever lies outside the datastores.
	Root string
	// Volumes lists the datastores. It is asked again for each command.
	Volumes func() []Volume
	// Locked reports whether a running VM holds the file at this real path. It may be nil.
	Locked func(real string, writing bool) bool
	// Generated gives, by absolute name, the text of files that the host keeps up to date itself.
	Generated map[string]func() string
	// Programs are the host's own tools, by name.
	Programs map[string]Program
	// Intercept sees each command and decides whether to call run. It may be nil.
	Intercept func(ctx context.Context, command string, run func() (changed bool)) Verdict
}

// Verdict says how a command is answered.
type Verdict int

const (
	// Reply sends the command's output and status.
	Reply Verdict = iota
	// Fail answers with an I/O error and status 1.
	Fail
	// Drop cuts the connection, with no status.
	Drop
)

// Stats counts what clients have done.
type Stats struct {
	Connections  int      // accepted so far, logged in or not
	Open         int      // still open
	FailedLogins int      // wrong passwords, over SSH or the API
	NotFound     []string // commands that the host does not have
}

// Server is a running SSH service on loopback.
type Server struct {
	config   Config
	hostKeys []ssh.Signer
	addr     *net.TCPAddr
	ctx      context.Context
	cancel   context.CancelFunc
	workers  sync.WaitGroup

	mu       sync.Mutex
	listener net.Listener
	conns    map[net.Conn]struct{}
	account  account
	stats    Stats
	lastPID  int
	running  map[int]bool
}

// Start listens on a free loopback port.
func Start(config Config) (*Server, error) {
	keys, err := hostKeys()
	if err != nil {
		return nil, fmt.Errorf("making SSH host keys: %w", err)
	}
	if err := makeRoot(config.Root); err != nil {
		return nil, fmt.Errorf("making the shell's root: %w", err)
	}
	s := &Server{
		config:   config,
		hostKeys: keys,
		addr:     &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)},
		conns:    map[net.Conn]struct{}{},
		running:  map[int]bool{},
		lastPID:  2100000,
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if err := s.SetEnabled(true); err != nil {
		s.cancel()
		return nil, err
	}
	return s, nil
}

// Port stays the same while the service is turned off and on.
func (s *Server) Port() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addr.Port
}

// SetEnabled starts or stops the TSM-SSH service. While it is off, connections are refused.
func (s *Server) SetEnabled(on bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if on == (s.listener != nil) {
		return nil
	}
	if !on {
		listener := s.listener
		s.listener = nil
		return listener.Close()
	}
	listener, err := net.ListenTCP("tcp", s.addr)
	if err != nil {
		return fmt.Errorf("listening for SSH: %w", err)
	}
	s.listener, s.addr = listener, listener.Addr().(*net.TCPAddr)
	s.workers.Go(func() { s.accept(listener) })
	return nil
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Open = len(s.conns)
	return stats
}

// Close ends every connection and command, and waits for them.
func (s *Server) Close() {
	s.cancel()
	_ = s.SetEnabled(false)
	s.mu.Lock()
	for conn := range s.conns {
		_ = conn.Close()
	}
	s.mu.Unlock()
	s.workers.Wait()
}

func (s *Server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			s.workers.Go(func() { s.serve(conn) })
		}
	}
}

func (s *Server) serve(conn net.Conn) {
	s.mu.Lock()
	s.conns[conn] = struct{}{}
	s.stats.Connections++
	s.mu.Unlock()
	ctx, disconnected := context.WithCancel(s.ctx)
	defer func() {
		disconnected()
		_ = conn.Close()
		s.mu.Lock()
		delete(s.conns, conn)
		s.mu.Unlock()
	}()
	if ctx.Err() != nil {
		return
	}
	_, channels, requests, err := ssh.NewServerConn(conn, s.sshConfig())
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for request := range channels {
		if request.ChannelType() != "session" {
			_ = request.Reject(ssh.Prohibited, "open failed")
			continue
		}
		if channel, requests, err := request.Accept(); err == nil {
			s.workers.Go(func() { s.session(ctx, conn, channel, requests) })
		}
	}
}
