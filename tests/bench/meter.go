package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// options are a task's arguments.
type options = map[string]any

// usage is what one run of a program took and gave.
type usage struct {
	Wall, CPU time.Duration
	PeakMB    float64 // resident, in units of 10^6 bytes
	Requests  int
	Changed   bool
	Output    []byte
}

// runMeter is the parent of a measured program. Linux counts a parent's memory towards the peak of
// its child, so the parent must be a process that has done nothing else.
func runMeter(program string) int {
	cmd := exec.Command(program)
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	state := cmd.ProcessState
	used := usage{
		Wall: time.Since(start), CPU: state.UserTime() + state.SystemTime(),
		PeakMB: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1e6,
	}
	if runtime.GOOS != "darwin" {
		used.PeakMB *= 1024
	}
	_ = json.NewEncoder(os.Stderr).Encode(used)
	return 0
}

// module runs one module of the real binary, which must succeed.
func (b *bench) module(s *server, name string, args options) (used usage, err error) {
	args = maps.Clone(args)
	args["_ansible_module_name"] = name
	input, err := json.Marshal(args)
	if err != nil {
		return used, err
	}
	self, err := os.Executable()
	if err != nil {
		return used, err
	}
	var output, report bytes.Buffer
	cmd := exec.CommandContext(b.ctx, self, "-meter", b.binary())
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.env, bytes.NewReader(input), &output, &report
	requests, err := s.counting(cmd.Run)
	var result struct {
		Changed, Failed bool
		Msg             string
	}
	if err := cmp.Or(err, json.Unmarshal(report.Bytes(), &used), json.Unmarshal(output.Bytes(), &result)); err != nil {
		return used, fmt.Errorf("%s: %w: %s", name, err, &report)
	}
	if result.Failed {
		return used, fmt.Errorf("%s: %s", name, result.Msg)
	}
	used.Requests, used.Changed, used.Output = requests, result.Changed, output.Bytes()
	return used, nil
}

// unchanged is module for a task that must say ok, taken several times.
func (b *bench) unchanged(s *server, name string, args options) (usage, error) {
	runs, err := b.medians(func() (usage, error) {
		used, err := b.module(s, name, args)
		if err == nil && used.Changed {
			err = fmt.Errorf("%s changed something", name)
		}
		return used, err
	})
	return runs[0], err
}

// medians takes measurements in turns, so that a passing load meets them alike. For each it returns
// the run with the median time, and the highest peak of memory.
func (b *bench) medians(measurements ...func() (usage, error)) ([]usage, error) {
	runs, medians := make([][]usage, len(measurements)), make([]usage, len(measurements))
	for range b.repeats {
		for i, measure := range measurements {
			used, err := measure()
			if err != nil {
				return medians, err
			}
			runs[i] = append(runs[i], used)
		}
	}
	for i, taken := range runs {
		slices.SortFunc(taken, func(a, b usage) int { return cmp.Compare(a.Wall, b.Wall) })
		medians[i] = taken[len(taken)/2]
		for _, used := range taken {
			medians[i].PeakMB = max(medians[i].PeakMB, used.PeakMB)
		}
	}
	return medians, nil
}

func (u usage) times() string { return fmt.Sprintf("%s (CPU %s)", seconds(u.Wall), seconds(u.CPU)) }

// requests adds a row for a run's requests.
func (t *table) requests(work string, used usage, most int) {
	t.target(work, fmt.Sprint(used.Requests, " requests"), fmt.Sprint("at most ", most), used.Requests <= most)
}

// memory adds a row for a run's peak memory.
func (t *table) memory(work string, used usage, limitMB float64) {
	t.target(work, fmt.Sprintf("%.0f MB", used.PeakMB), fmt.Sprintf("under %.0f MB", limitMB), used.PeakMB < limitMB)
}

// scaling adds a row for ten times the work.
func (t *table) scaling(work string, small, large usage) {
	times := ratio(large.Wall, small.Wall)
	t.target(work, fmt.Sprintf("%.1f times: %s against %s", times, large.times(), small.times()), "at most 12 times",
		times <= 12)
}
