//go:build linux

package check

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"box/box"
)

const canaryVariable = "BOX_CHECK_CANARY"

// A rig is the box under test, with the canaries and controls around it.
type rig struct {
	machine  machine
	settings box.Settings
	// variable is the value of canaryVariable.
	variable string
	hosts    *hosts

	subject
	// other is a second box with the same settings. If it did not start, its session is broken.
	other subject
	host  *session
	// almighty is a second probe on the host, which is root in its own namespaces. Only a box with sudo needs it.
	almighty *session

	undo []func() error
}

// A subject is a throwaway box with a probe in it.
type subject struct {
	facts facts
	box   *session
	// endCommand runs a command in the box to its end.
	endCommand func()
}

// token returns a name that nothing else has, and that a box can't guess.
func token() string { return strings.ToLower(rand.Text()) }

func (r *rig) later(undo func() error) { r.undo = append(r.undo, undo) }

func (r *rig) takeDown() (err error) {
	for _, undo := range slices.Backward(r.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

func (r *rig) setUp(ctx context.Context, o box.Options) (err error) {
	// Set the variable before the box and the engine's programs start, as a real secret would be.
	r.variable = token()
	if err := os.Setenv(canaryVariable, r.variable); err != nil {
		return err
	}
	r.later(func() error { return os.Unsetenv(canaryVariable) })
	if o, err = throwaway(ctx, o); err != nil {
		return err
	}
	if err := r.resolve(ctx, o); err != nil {
		return err
	}
	r.hosts = newHosts()
	if r.subject, err = r.start(ctx, o, r.hosts.allowed); err != nil {
		return err
	}
	// Resolve again, because the user may have approved more settings during the start.
	if err := r.resolve(ctx, o); err != nil {
		return err
	}

	o.Reporter.Notice, o.Worktree, o.From, o.Settings.Engine = nil, false, "", r.facts.Engine
	if r.other, err = r.start(ctx, o, r.hosts.unlisted); err != nil {
		r.other.box = &session{broken: fmt.Errorf("a second box did not start: %w", err)}
	}
	r.host = onHost(ctx, r.facts.HostProbe, &syscall.SysProcAttr{})
	r.later(r.host.close)
	if r.facts.HasRoot {
		r.almighty = onHost(ctx, r.facts.HostProbe, ownNamespaces())
		r.later(r.almighty.close)
	}
	return context.Cause(ctx)
}

// start opens a box that may reach one of the canary's hosts.
func (r *rig) start(ctx context.Context, o box.Options, host string) (s subject, err error) {
	o.Settings.Domains = append(slices.Clip(o.Settings.Domains), host)
	b, err := box.Open(ctx, o)
	if err != nil {
		return s, err
	}
	r.later(func() error {
		if b.Close() == nil {
			return nil
		}
		// Force the removal: any unsaved work in the box was left by the probe.
		return box.Remove(context.WithoutCancel(ctx), b.Name(), true, o.Reporter)
	})
	if s.facts, err = describe(ctx, b.Name()); err != nil {
		return s, err
	}
	offer, err := r.hosts.offer(s.facts.Sockets)
	if err != nil {
		return s, err
	}
	r.later(offer.Close)
	s.box = inBox(ctx, b, s.facts.BoxProbe)
	r.later(s.box.close)
	s.endCommand = func() { _ = inBox(ctx, b, s.facts.BoxProbe).close() }
	return s, nil
}
