//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A trial does its work once and returns a figure.
type trial func() (float64, error)

// medians gives the trials turns, so that a busy moment slows them all.
func medians(rounds int, trials ...trial) ([]float64, error) {
	samples := make([][]float64, len(trials))
	for range rounds {
		for i, try := range trials {
			figure, err := try()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], figure)
		}
	}
	var middle []float64
	for _, s := range samples {
		slices.Sort(s)
		middle = append(middle, (s[(rounds-1)/2]+s[rounds/2])/2)
	}
	return middle, nil
}

// warmMedians leaves out a first round, which fills the caches.
func warmMedians(rounds int, trials ...trial) ([]float64, error) {
	if _, err := medians(1, trials...); err != nil {
		return nil, err
	}
	return medians(rounds, trials...)
}

// milliseconds times do.
func milliseconds(do func() error) trial {
	return func() (float64, error) {
		start := time.Now()
		err := do()
		return time.Since(start).Seconds() * 1000, err
	}
}

// timed times a whole process.
func (l *lab) timed(args ...string) trial {
	return milliseconds(func() error { return l.run(args...) })
}

// after runs prepare, off the clock, before each turn of t.
func (t trial) after(prepare func() error) trial {
	return func() (float64, error) {
		if err := prepare(); err != nil {
			return 0, err
		}
		return t()
	}
}

// A target judges a figure. The zero value is for lines that only inform.
type target struct {
	text string
	met  func(float64) bool
}

func atMost(limit float64) target {
	return target{fmt.Sprint("≤ ", limit), func(x float64) bool { return x <= limit }}
}

func atLeast(limit float64) target {
	return target{fmt.Sprint("≥ ", limit), func(x float64) bool { return x >= limit }}
}

var (
	ahead = target{"> 1", func(x float64) bool { return x > 1 }}
	under = target{"< 1", func(x float64) bool { return x < 1 }}
)

func (t target) verdict(x float64) string {
	switch {
	case t.met == nil:
		return ""
	case t.met(x):
		return "met"
	}
	return "**missed**"
}

// A result is box's figure for some work.
type result struct {
	work   string
	figure float64
	unit   string
}

func amount(figure float64, unit string) string {
	if figure < 100 {
		return fmt.Sprintf("%.1f %s", figure, unit)
	}
	return fmt.Sprintf("%.0f %s", figure, unit)
}

// compare prints one line. The ratio is always box's figure over the peer's.
func (l *lab) compare(r result, peer string, figure float64, t target) {
	ratio := r.figure / figure
	l.print(r, peer, amount(figure, r.unit), fmt.Sprintf("%.3g", ratio), t.text, t.verdict(ratio))
}

func (l *lab) print(r result, rest ...string) {
	fmt.Printf("| %s | %s | %s | %s |\n", l.title, r.work, amount(r.figure, r.unit), strings.Join(rest, " | "))
}
