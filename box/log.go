//go:build linux

package box

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"

	"box/proxy"
	"box/worktree/bounded"
)

const followInterval = 100 * time.Millisecond

// A logCursor reads a network log as it grows.
type logCursor struct {
	path   string
	offset int64
	seen   time.Time
}

func (s state) logFromNow() *logCursor {
	c := &logCursor{path: s.file(logFile), seen: time.Now()}
	if info, err := os.Stat(c.path); err == nil {
		c.offset = info.Size()
	}
	return c
}

func (c *logCursor) next() ([]proxy.Entry, error) {
	f, err := bounded.Open(c.path, os.O_RDONLY, maxStateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	folded := info.Size() < c.offset
	if folded {
		c.offset = 0
	}
	entries, n, err := proxy.ReadLog(io.NewSectionReader(f, c.offset, info.Size()-c.offset))
	c.offset += n
	if folded {
		entries = slices.DeleteFunc(entries, func(e proxy.Entry) bool { return !e.Time.After(c.seen) })
	}
	if len(entries) > 0 {
		c.seen = entries[len(entries)-1].Time
	}
	return entries, err
}

// Log yields a box's network log, oldest first. With follow it then waits for
// more, until ctx is done or the box is removed.
func Log(ctx context.Context, name string, follow bool) iter.Seq2[LogEntry, error] {
	return func(yield func(LogEntry, error) bool) {
		s, err := findState(name)
		if err == nil && !s.exists() {
			err = s.notFound()
		}
		for cursor := (logCursor{}); err == nil; {
			var entries []proxy.Entry
			cursor.path = s.file(logFile)
			entries, err = cursor.next()
			for _, e := range entries {
				if !yield(logEntry(e), nil) {
					return
				}
			}
			if err == nil && (!follow || !s.exists() || !pause(ctx, followInterval)) {
				return
			}
		}
		yield(LogEntry{}, err)
	}
}

// pause reports whether d passed before ctx was done.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Refused returns the hosts that a box was refused and still would be, as
// [Allow] takes them, in the order of their first refusal.
func Refused(name string) ([]string, error) {
	s, err := findState(name)
	if err != nil {
		return nil, err
	}
	if !s.exists() {
		return nil, s.notFound()
	}
	entries, err := (&logCursor{path: s.file(logFile)}).next()
	return s.remedies(entries), err
}

func (s state) remedies(entries []proxy.Entry) (hosts []string) {
	if len(entries) == 0 {
		return nil
	}
	list := s.currentAllowlist()
	seen := map[proxy.Rule]bool{}
	for _, e := range entries {
		if rule, ok := e.Remedy(list); ok && !seen[rule] {
			hosts, seen[rule] = append(hosts, rule.String()), true
		}
	}
	return hosts
}

func (s state) currentAllowlist() proxy.Allowlist {
	var list proxy.Allowlist
	if readJSON(s.file(allowlistFile), &list) != nil {
		return proxy.Allowlist{}
	}
	return list
}
