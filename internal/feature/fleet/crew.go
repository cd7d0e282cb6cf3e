package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/core/step"
	"plumb.vmware/internal/feature/guest"
)

// waitersAtOnce bounds the VMs that are polled without holding a slot.
const waitersAtOnce = 64

// crew carries the plans out. A token in slots is a VM that is being changed, and one in waiters a VM that is only waited for.
type crew struct {
	runner         *core.Runner
	slots, waiters chan struct{}
	total          int
	ended          atomic.Int64
}

func newCrew(r *core.Runner, parallel int) *crew {
	return &crew{runner: r, slots: make(chan struct{}, parallel), waiters: make(chan struct{}, waitersAtOnce)}
}

func (c *crew) work(ctx context.Context, waves [][]*Member) {
	all := 0
	for n := range waves {
		all += len(waves[n])
		waves[n] = slices.DeleteFunc(waves[n], func(m *Member) bool { return !m.hasWork() })
		c.total += len(waves[n])
	}
	if c.total > 0 {
		c.progress("%d of %d VMs need work", c.total, all)
	}
	for _, wave := range waves {
		var running sync.WaitGroup
		for _, m := range wave {
			c.slots <- struct{}{}
			if ctx.Err() != nil {
				m.fail(fmt.Errorf("not started: %w", context.Cause(ctx)))
				<-c.slots
				continue
			}
			running.Go(func() {
				defer func() { <-c.slots }()
				if !m.failWithSource() {
					c.converge(ctx, m)
				}
				c.progress("%s: %s (%d of %d)", m.Subject, m.verdict(), c.ended.Add(1), c.total)
			})
		}
		running.Wait()
	}
}

// converge reads the VM again. Only for one that is still there is the rehearsal's list of names good enough.
func (c *crew) converge(ctx context.Context, m *Member) {
	runner := *c.runner
	runner.Writer = &turn{Writer: runner.Writer, crew: c, comesBack: m.options.State != guest.ShutdownGuest}
	if !m.isNew() && m.found != nil {
		var gone bool
		m.Outcome = core.Converge(ctx, &runner, core.Job[guest.State]{Subject: m.Subject, Plan: func(f *core.Facts, p *core.Plan) guest.State {
			state := m.options.Plan(f, p)
			if gone = len(f.Done) == 0 && f.Failed == nil && !f.Waiting() && p.Object != m.found.Ref.String(); gone {
				*p = core.Plan{}
			}
			return state
		}})[0]
		if !gone {
			return
		}
	}
	runner.Memory = new(core.Memory)
	m.Outcome = core.Converge(ctx, &runner, core.Job[guest.State]{Subject: m.Subject, Plan: m.options.Plan})[0]
}

func (m *Member) verdict() string {
	switch {
	case m.Err != nil:
		return "failed"
	case m.Changed:
		return "changed"
	}
	return "ok"
}

func (c *crew) progress(format string, args ...any) {
	if c.runner.Progress != nil {
		c.runner.Progress(fmt.Sprintf(format, args...))
	}
}

// turn is one VM's writer. It lends the VM's slot out during a wait, unless the VM is being restarted:
// parallel is then also how many are down at once.
type turn struct {
	core.Writer
	*crew
	comesBack, restarting bool
}

func (t *turn) Apply(ctx context.Context, s step.Step) (step.Ref, error) {
	if power, ok := s.(step.Power); ok && t.comesBack && power.Op != step.PowerOn {
		t.restarting = true
	}
	if step.IsWait(s) && !t.restarting {
		select {
		case t.waiters <- struct{}{}:
			<-t.slots
			defer func() { t.slots <- struct{}{}; <-t.waiters }()
		default:
		}
	}
	return t.Writer.Apply(ctx, s)
}
