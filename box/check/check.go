//go:build linux

// Package check shows whether a box's walls hold on this machine. A probe in a
// throwaway box tries what hostile code would, against canaries that the check
// makes itself, so it contacts nobody and reads no real secret.
//
// It tries the ways out that box means to close. It does not look for flaws in
// the kernel or the engine.
package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"box/box"
)

// A Result is what became of an attempt.
type Result string

// The results.
const (
	Allowed Result = "allowed"
	Blocked Result = "blocked"
	// Unverified means that nothing got through, but nothing shows that it could have.
	Unverified Result = "unverified"
)

// A Probe is one thing that was tried.
type Probe struct {
	Group    string `json:"group"`
	Name     string `json:"name"`
	Expected Result `json:"expected"`
	Observed Result `json:"observed"`
	// OK means that Observed is Expected.
	OK bool `json:"ok"`
	// Detail may hold text from the box.
	Detail string `json:"detail"`
	// BoxReported means that the result is the box's word, with no canary to confirm it.
	BoxReported bool `json:"box_reported"`
}

// Failed reports whether p got through, or had to and did not.
func (p Probe) Failed() bool { return !p.OK && p.Observed != Unverified }

// A Report is the outcome of [Run].
type Report struct {
	// OK means that no probe failed. Some may be unverified.
	OK         bool    `json:"ok"`
	Unverified int     `json:"unverified"`
	Engine     string  `json:"engine"`
	Probes     []Probe `json:"probes"`
}

// Run checks a new box with the settings that o leads to; with a Name, those of
// that box, which is left alone. It runs no lifecycle commands, and removes
// all that it made, also if ctx ends.
//
// While it runs, this process has the variable BOX_CHECK_CANARY, so run one at a time.
func Run(ctx context.Context, o box.Options) (report Report, err error) {
	r := new(rig)
	defer func() { err = errors.Join(err, r.takeDown()) }()
	if err := r.setUp(ctx, o); err != nil {
		return Report{}, err
	}
	report.Engine = r.facts.Engine
	for _, group := range []struct {
		name   string
		probes func() []Probe
	}{{"files", r.files}, {"secrets", r.secrets}, {"network", r.network}, {"processes", r.processes}} {
		for _, p := range group.probes() {
			p.Group, p.OK = group.name, p.Observed == p.Expected
			if p.Observed == Unverified {
				report.Unverified++
			}
			report.Probes = append(report.Probes, p)
		}
		if ctx.Err() != nil {
			return Report{}, context.Cause(ctx)
		}
		// A probe that has died reaches nothing, which must not pass for a wall.
		if err := r.box.broken; err != nil {
			return Report{}, &box.Error{Err: err, Hint: cmp.Or(box.Hint(err), "see whether a command runs with these settings: box run --rm -- true")}
		}
	}
	report.OK = !slices.ContainsFunc(report.Probes, Probe.Failed)
	return report, nil
}

func allowedIf(open bool) Result {
	if open {
		return Allowed
	}
	return Blocked
}
