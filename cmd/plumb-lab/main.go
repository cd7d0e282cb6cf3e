// Command plumb-lab serves a simulated vCenter or ESXi host on loopback.
package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"plumb.vmware/internal/lab"
)

// Exit statuses, as shells use them.
const (
	cannotRun    = 127
	signalOffset = 128
)

func main() { os.Exit(run()) }

func run() int {
	opts := lab.Options{NoRequestLog: true}
	flag.StringVar((*string)(&opts.Mode), "mode", "", "kind of server: vcenter (the default), esxi or free")
	flag.StringVar(&opts.Load, "load", "", "serve a copy of the recording in this `folder`")
	flag.IntVar(&opts.VMs, "vms", 0, "number of extra VMs")
	flag.IntVar(&opts.Hosts, "hosts", 0, "number of hosts in the cluster (default 2)")
	flag.DurationVar(&opts.Latency, "latency", 0, "delay added to every request")
	flag.DurationVar(&opts.CloneTime, "clone-time", 0, "how long a clone takes")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: plumb-lab [options] [-- COMMAND...]")
		flag.PrintDefaults()
	}
	flag.Parse()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	server, err := lab.Start(opts)
	if err != nil {
		fmt.Fprintln(os.Stderr, "plumb-lab:", err)
		return 1
	}
	defer func() {
		server.Close()
		for _, violation := range server.Violations() {
			fmt.Fprintln(os.Stderr, "plumb-lab: violation:", violation)
		}
	}()
	if opts.Load != "" {
		describeCopy(server)
	}
	env := server.Env()
	if flag.NArg() > 0 {
		return runCommand(flag.Args(), env, signals)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		fmt.Printf("export %s='%s'\n", name, strings.ReplaceAll(env[name], "'", `'\''`))
	}
	countRequests(server)
	fmt.Println("# ready")
	<-signals
	return 0
}

func describeCopy(server *lab.Lab) {
	about := server.Admin().ServiceContent.About
	lines := []string{fmt.Sprintf("serving a copy of %s, in mode %s", about.FullName, server.Mode())}
	lines = append(lines, server.Notes()...)
	lines = append(lines, "only the VMWARE_* variables lead here: a task that gives its own hostname reaches that server")
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, "plumb-lab:", line)
	}
}

// countRequests answers each SIGUSR1 with the number of requests so far.
func countRequests(server *lab.Lab) {
	var count atomic.Int64
	server.Inject(lab.Fault{Before: func() { count.Add(1) }})
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		for range asked {
			fmt.Printf("# %d requests\n", count.Load())
		}
	}()
}

// runCommand passes signals on, so that the lab outlives the command's own clean-up.
func runCommand(args []string, env map[string]string, signals <-chan os.Signal) int {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// Settings meant for a real server, such as a proxy or a thumbprint, must not reach the command.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "VMWARE_") })
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "plumb-lab:", err)
		return cannotRun
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s)
		}
	}()
	if exit, ok := errors.AsType[*exec.ExitError](cmd.Wait()); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return signalOffset + int(status.Signal())
		}
	}
	return cmd.ProcessState.ExitCode()
}
