//go:build linux

package box

import (
	"context"
	"iter"
	"time"

	"box/box/internal/async"
	"box/box/internal/egress"
	"box/box/internal/store"
)

const followInterval = 100 * time.Millisecond

// Log yields a box's network log, oldest first. With follow it then waits for
// more, until ctx is done or the box is removed.
func Log(ctx context.Context, name string, follow bool) iter.Seq2[LogEntry, error] {
	return func(yield func(LogEntry, error) bool) {
		b, err := store.Find(name)
		if err != nil {
			yield(LogEntry{}, err)
			return
		}
		for log := egress.LogFromStart(b); ; {
			entries, err := log.Next()
			for _, e := range entries {
				if !yield(logEntry(e), nil) {
					return
				}
			}
			if err != nil {
				yield(LogEntry{}, err)
			}
			if err != nil || !follow || !b.Exists() || !async.Sleep(ctx, followInterval) {
				return
			}
		}
	}
}

// Refused returns the hosts that a box was refused and still would be, as
// [Allow] takes them, in the order of their first refusal.
func Refused(name string) ([]string, error) {
	b, err := store.Find(name)
	if err != nil {
		return nil, err
	}
	entries, err := egress.LogFromStart(b).Next()
	return egress.StillRefused(b, entries), err
}
