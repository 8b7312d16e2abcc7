//go:build linux

package box

import (
	"bytes"
	"strings"
	"sync"
)

const (
	tailLines     = 20
	tailLineBytes = 500
)

// A tail keeps the last lines of a log, however long it grows.
type tail struct {
	// each hears every line.
	each func(string)

	mu      sync.Mutex
	lines   []string
	partial []byte
}

func (t *tail) add(line string) { _, _ = t.Write([]byte(line + "\n")) }

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for rest := p; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			t.keep(rest)
			break
		}
		t.keep(rest[:end])
		t.endLine()
		rest = rest[end+1:]
	}
	return len(p), nil
}

func (t *tail) keep(text []byte) {
	t.partial = append(t.partial, text[:min(len(text), tailLineBytes-len(t.partial))]...)
}

func (t *tail) endLine() {
	line := strings.ReplaceAll(strings.TrimRight(string(t.partial), " \t"), "\t", "    ")
	if t.partial = t.partial[:0]; line != "" {
		t.lines = append(t.lines[max(0, len(t.lines)+1-tailLines):], line)
		t.each(line)
	}
}

func (t *tail) last() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endLine()
	return t.lines
}

func (t *tail) show(r Reporter) {
	for _, line := range t.last() {
		r.notice("| " + line)
	}
}
