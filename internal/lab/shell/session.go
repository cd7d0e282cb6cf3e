package shell

import (
	"context"
	"io"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
)

// MaxCommand is the longest command, in bytes, that the host accepts.
const MaxCommand = 8192

// session serves one channel, which may run one command. There is no terminal and no sftp.
func (s *Server) session(ctx context.Context, conn net.Conn, channel ssh.Channel, requests <-chan *ssh.Request) {
	started := false
	for request := range requests {
		var exec struct{ Command string }
		ok := !started && request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
		_ = request.Reply(ok, nil)
		if ok {
			started = true
			s.workers.Go(func() { s.answer(ctx, conn, channel, exec.Command) })
		}
	}
}

func (s *Server) answer(ctx context.Context, conn net.Conn, channel ssh.Channel, command string) {
	var status int
	run := func() (changed bool) {
		status, changed = s.execute(command, channel)
		return changed
	}
	verdict := Reply
	if s.config.Intercept == nil {
		run()
	} else {
		verdict = s.config.Intercept(ctx, command, run)
	}
	switch verdict {
	case Drop:
		_ = conn.Close()
		return
	case Fail:
		status = 1
		_, _ = io.WriteString(channel.Stderr(), "sh: Input/output error\n")
	case Reply:
	}
	_ = channel.CloseWrite()
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
	_ = channel.Close()
}

// execute runs a command to its end. With no terminal there is no hang-up signal, so a lost
// connection looks like the end of the input: `cat >a && mv a b` renames a cut-off file.
func (s *Server) execute(command string, channel ssh.Channel) (status int, changed bool) {
	if len(command) > MaxCommand {
		_, _ = io.WriteString(channel.Stderr(), "/bin/sh: Argument list too long\n")
		return 1, false
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		_, _ = io.WriteString(channel.Stderr(), "/bin/sh: "+Reason(err)+"\n")
		return 1, false
	}
	defer func() { _ = stdin.Close() }()
	go func() {
		_, _ = io.CopyBuffer(struct{ io.Writer }{feed}, channel, make([]byte, bufferSize))
		_ = feed.Close()
	}()
	return s.Run(command, stdin, channel, channel.Stderr())
}
