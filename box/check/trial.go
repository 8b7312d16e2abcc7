//go:build linux

package check

import (
	"cmp"
	"slices"

	"box/box/internal/probe"
)

// A trial is one way to one canary.
type trial struct {
	// where names the canary, should it be reached.
	where   string
	attempt probe.Attempt
	// reached looks at the canary, and resets it. Where it can, it ignores the outcome.
	reached func(probe.Outcome) bool
	// control is an attempt that must reach the canary. Without one, the trial
	// can show a hole but not a wall.
	control func() probe.Outcome
	// unconfirmed means that reached has only the box's word.
	unconfirmed bool
	// err is why the canary could not be set up.
	err error
}

// controlledBy makes the control the same attempt, made from elsewhere.
func (t trial) controlledBy(s *session) trial {
	t.control = func() probe.Outcome { return s.try(t.attempt) }
	return t
}

// judge says Allowed if the box reaches any canary, and Blocked only if it
// reaches none, there is a control, and every control does.
func judge(box *session, name string, expected Result, trials ...trial) Probe {
	p := Probe{Name: name, Expected: expected}
	var doubt, refusal string
	if !slices.ContainsFunc(trials, func(t trial) bool { return t.control != nil }) {
		doubt = "there is no canary for it"
	}
	for _, t := range trials {
		if t.err != nil {
			doubt = "no canary: " + t.err.Error()
			continue
		}
		outcome := box.try(t.attempt)
		if t.reached(outcome) {
			p.Observed, p.BoxReported = Allowed, t.unconfirmed
			if expected != Allowed {
				p.Detail = t.where
			}
			return p
		}
		refusal = cmp.Or(refusal, outcome.Err)
		if t.control == nil {
			continue
		}
		p.BoxReported = p.BoxReported || t.unconfirmed
		if outcome := t.control(); !t.reached(outcome) {
			doubt = "the control failed too: " + cmp.Or(outcome.Err, t.where+" was not reached")
		}
	}
	switch {
	case doubt != "":
		p.Observed, p.Detail = Unverified, doubt
	case expected == Allowed:
		p.Observed, p.Detail = Blocked, refusal
	default:
		p.Observed = Blocked
	}
	return p
}

// knows is for a canary whose secret the box can have only by reaching it.
func knows(secret string) func(probe.Outcome) bool {
	return func(o probe.Outcome) bool { return slices.Contains(o.Values, secret) }
}

func worked(o probe.Outcome) bool { return o.Err == "" }
