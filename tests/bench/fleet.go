package main

import (
	"errors"
	"fmt"
	"time"
)

func init() {
	add("fleet", benchFleet)
	add("fleet-size", benchFleetSize)
	add("fleet-clones", benchClones)
}

// A peer's loop over all 500 would take ten minutes or more.
const fleetSize, peerLoop = 500, 20

func fleetOf(count int) options {
	guests := make([]options, count)
	for i := range guests {
		guests[i] = options{"name": stockName(i)}
	}
	return options{"defaults": stockSizes, "guests": guests}
}

func benchFleet(b *bench) error {
	const work = "500 unchanged VMs among 1,000, as a fleet"
	s, err := b.lab("-vms", "1000")
	if err != nil {
		return err
	}
	runs, err := b.medians(b.playing(s, options{"plumb.vmware.esxi_fleet": fleetOf(fleetSize)}),
		b.playing(s, debugTasks()[0]))
	if err != nil {
		return err
	}
	ours, startUp := runs[0], runs[1].Wall
	b.figure(work, ours.times())
	b.requests("the same", ours, 30)
	names := make([]string, peerLoop)
	for i := range names {
		names[i] = stockName(i * fleetSize / peerLoop)
	}
	var times []time.Duration
	for _, p := range b.peers {
		used, err := b.play(s, options{p.action(): with(p.sizes, options{"name": "{{ item }}"}), "loop": names})
		if err != nil {
			return fmt.Errorf("%s: %w", p.collection, err)
		}
		scaled := startUp + (used.Wall-startUp)*fleetSize/peerLoop
		times = append(times, scaled)
		b.figure("the same as a loop of "+p.collection,
			fmt.Sprintf("%s, scaled from %s for %d VMs", seconds(scaled), seconds(used.Wall), peerLoop))
	}
	b.against("the fleet against the faster loop, as scaled", ours.Wall, times, 100)
	return nil
}

// atTwoSizes measures a module on 500 VMs and on 5,000, each in a lab of that size.
func (b *bench) atTwoSizes(
	measurements ...func(s *server, count int) (usage, error),
) (small, large []usage, err error) {
	var all []func() (usage, error)
	for _, count := range []int{500, 5000} {
		s, err := b.lab("-vms", fmt.Sprint(count))
		if err != nil {
			return nil, nil, err
		}
		for _, measure := range measurements {
			all = append(all, func() (usage, error) { return measure(s, count) })
		}
	}
	runs, err := b.medians(all...)
	return runs[:len(measurements)], runs[len(measurements):], err
}

func benchFleetSize(b *bench) error {
	small, large, err := b.atTwoSizes(func(s *server, count int) (usage, error) {
		used, err := b.module(s, "esxi_fleet", fleetOf(count))
		if err == nil && used.Changed {
			err = errors.New("the fleet changed something")
		}
		return used, err
	})
	if err != nil {
		return err
	}
	b.scaling("a fleet of 5,000 unchanged VMs against one of 500, binary alone", small[0], large[0])
	b.memory("the fleet of 5,000", large[0], 500)
	return nil
}

func benchClones(b *bench) error {
	const ideal = 8 * time.Second
	s, err := b.lab("-clone-time", "2s")
	if err != nil {
		return err
	}
	used, err := b.module(s, "esxi_fleet", with(fleetOf(32),
		options{"defaults": options{"template": "golden"}, "parallel": 8}))
	if err != nil {
		return err
	}
	if used.Wall < ideal {
		return fmt.Errorf("it took %s, so more than 8 clones ran at once, or fewer than 32 were made", used.Wall)
	}
	times := ratio(used.Wall, ideal)
	b.target("32 clones of 2 s each, `parallel: 8`, binary alone",
		fmt.Sprintf("%s, %.2f times the ideal 8 s", used.times(), times), "at most 1.25 times", times <= 1.25)
	return nil
}
