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

// keyGrace is how long an agent may go on retrying with a key that is refused.
const keyGrace = 2 * time.Second

var errKeyRefused = errors.New("the key was refused")

// watchProvider ends the context once the provider has done nothing but refuse the
// key for keyGrace. If the provider is out of reach it tells why, as agents don't.
func (s *Session) watchProvider(ctx context.Context, since time.Time, tell func(string)) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		var firstRefusal time.Time
		told := false
		for e, err := range box.Log(ctx, s.Name(), true) {
			if err != nil || e.Time.Before(since) || !s.toProvider(e) {
				continue
			}
			if e.Unreachable() && !told {
				tell(fmt.Sprintf("the connection to %s %s", e.Host, e.Reason))
				told = true
			}
			switch {
			case e.Status == 0:
			case !e.Unauthorized():
				firstRefusal, told = time.Time{}, false
			case firstRefusal.IsZero():
				firstRefusal = e.Time
			case e.Time.Sub(firstRefusal) > keyGrace:
				cancel(errKeyRefused)
			}
		}
	})
	return ctx, func() { cancel(nil); wg.Wait() }
}

// toProvider reports whether e is a request to the agent's provider. Of a user's routes, that is the first.
func (s *Session) toProvider(e box.LogEntry) bool {
	return e.Route != "" && (e.Route == s.login.route.Name || slices.Index(s.row.Routes, e.Route) == 0)
}
