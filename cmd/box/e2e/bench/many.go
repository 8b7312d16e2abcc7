//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// manyBoxes keeps more and more boxes up at once, and compares each step with the first.
func (l *lab) manyBoxes() error {
	var first []float64
	started := 0
	for _, count := range []int{10, 100, 200} {
		figures, err := l.growTo(started, count)
		if err != nil {
			return err
		}
		if started = count; first == nil {
			first = figures
			continue
		}
		for i, r := range []result{{"starting one more", 0, "ms"}, {"a command in one", 0, "ms"}, {"memory of each", 0, "MB"}, {"idle CPU time of each, in a minute", 0, "ms"}} {
			l.compare(result{fmt.Sprintf("%d boxes up: %s", count, r.work), figures[i], r.unit}, "10 boxes", first[i], target{})
		}
	}
	return nil
}

func (l *lab) growTo(started, count int) ([]float64, error) {
	name := func(i int) string { return fmt.Sprint("many", i) }
	const timed = 5 // the last few start one by one
	var group errgroup.Group
	group.SetLimit(4)
	for i := started; i < count-timed; i++ {
		group.Go(func() error { return l.run("box", "up", "--name", name(i)) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	next := count - timed - 1
	up, err := medians(timed, milliseconds(func() error { next++; return l.run("box", "up", "--name", name(next)) }))
	if err != nil {
		return nil, err
	}
	run, err := warmMedians(l.rounds, l.timed("box", "run", "--name", name(0), "--", "true"))
	if err != nil {
		return nil, err
	}
	if list, err := output(l.command("box", "ls")); err != nil || strings.Count(list, " running ") != count {
		return nil, fmt.Errorf("box ls should show %d running boxes: %w\n%s", count, err, list)
	}
	time.Sleep(settle)
	const watched = 5 * time.Second
	_, before, _ := weighBoxes()
	time.Sleep(watched)
	memory, after, err := weighBoxes()
	return []float64{up[0], run[0], memory / float64(count), (after - before).Seconds() * 1000 * float64(time.Minute/watched) / float64(count)}, err
}

// weighBoxes sums the memory, in MB, and the CPU time of all processes of the box binary.
func weighBoxes() (memory float64, cpu time.Duration, err error) {
	err = asRoot(func() error {
		for _, dir := range processes() {
			if !isBox(dir) {
				continue
			}
			sizes, _ := os.ReadFile(dir + "/smaps_rollup")
			memory += megabytes(sizes, "Pss")
			threads, _ := os.ReadDir(dir + "/task")
			for _, thread := range threads {
				var ran time.Duration
				stats, _ := os.ReadFile(dir + "/task/" + thread.Name() + "/schedstat")
				_, _ = fmt.Sscan(string(stats), &ran)
				cpu += ran
			}
		}
		return nil
	})
	return memory, cpu, err
}
