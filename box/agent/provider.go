//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"box/box"
)

const (
	// keyGrace is how long an agent may go on retrying with a key that is refused.
	keyGrace = 2 * time.Second
	// reachGrace is the same for a provider that has never answered. An outage later on is left to the agent.
	reachGrace = 5 * time.Second
)

var errKeyRefused = errors.New("the key was refused")

// A providerWatch follows the requests to a provider.
type providerWatch struct {
	// tell says why the provider is out of reach, as agents don't.
	tell func(string)

	answered                  bool
	refusedSince, silentSince time.Time
}

// see returns an error once more retries are of no use.
func (w *providerWatch) see(e box.LogEntry) error {
	if e.Status != 0 {
		w.answered, w.silentSince = true, time.Time{}
	}
	switch {
	case e.Unreachable():
		failure := fmt.Sprintf("the connection to %s %s", e.Host, e.Reason)
		if w.silentSince.IsZero() {
			w.silentSince = e.Time
			w.tell(failure)
		}
		if !w.answered && e.Time.Sub(w.silentSince) > reachGrace {
			return problem("check your network, and the provider's address if you set one", "%s", failure)
		}
	case e.Status == 0:
	case !e.Unauthorized():
		w.refusedSince = time.Time{}
	case w.refusedSince.IsZero():
		w.refusedSince = e.Time
	case e.Time.Sub(w.refusedSince) > keyGrace:
		return errKeyRefused
	}
	return nil
}

// watchProvider ends the context once the agent is retrying in vain.
func (s *Session) watchProvider(ctx context.Context, since time.Time, tell func(string)) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		w := providerWatch{tell: tell}
		for e, err := range box.Log(ctx, s.Name(), true) {
			if err != nil || e.Time.Before(since) || !s.toProvider(e) {
				continue
			}
			if err := w.see(e); err != nil {
				cancel(err)
			}
		}
	})
	return ctx, func() { cancel(nil); wg.Wait() }
}

// toProvider reports whether e is a request to the agent's provider. Of a user's routes, that is the first.
func (s *Session) toProvider(e box.LogEntry) bool {
	return e.Route != "" && (e.Route == s.login.route.Name || slices.Index(s.row.Routes, e.Route) == 0)
}
