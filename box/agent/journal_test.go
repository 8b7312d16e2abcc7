//go:build linux

package agent

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"box/box"
	"box/box/internal/boxtest"
)

// runsOf makes a state folder for the box "demo".
func runsOf(t *testing.T) string {
	t.Helper()
	state := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", state)
	return filepath.Join(state, "box", "demo", runsFolder)
}

func mustJournal(t *testing.T, runs string) *journal {
	t.Helper()
	boxtest.Must(t, os.MkdirAll(runs, 0o700))
	j, err := openJournal("demo")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.close)
	return j
}

func TestWaitFollowsTheLatestRun(t *testing.T) {
	runs := runsOf(t)
	if err := mustJournal(t, runs).finish(Report{Result: "old"}); err != nil {
		t.Fatal(err)
	}
	j := mustJournal(t, runs)
	j.add(Event{Text: "one"})
	var seen []string
	report, err := Wait(t.Context(), "demo", func(e Event) {
		if seen = append(seen, e.Text); len(seen) == 1 {
			j.add(Event{Text: "two"})
			_ = j.finish(Report{Result: "new"})
		}
	})
	if err != nil || report.Result != "new" || !slices.Equal(seen, []string{"one", "two"}) {
		t.Errorf("got %q, %q, %v", seen, report.Result, err)
	}
	if n := len(listRuns(runs)); n != 1 {
		t.Errorf("%d runs are kept, want 1", n)
	}
}

func TestWaitWithoutAReport(t *testing.T) {
	runs := runsOf(t)
	j := mustJournal(t, runs)
	j.add(Event{Text: "working"})

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Wait(ctx, "demo", func(Event) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	j.close()
	if _, err := Wait(t.Context(), "demo", nil); err == nil || !strings.Contains(err.Error(), "killed") || !strings.Contains(box.Hint(err), "box diff demo") {
		t.Errorf("killed: %v", err)
	}
	_, err := Wait(t.Context(), "demo", func(Event) { _ = os.RemoveAll(filepath.Dir(runs)) })
	if err == nil || !strings.Contains(err.Error(), "was removed") {
		t.Errorf("removed: %v", err)
	}
}

func TestJournalIsBounded(t *testing.T) {
	j := mustJournal(t, runsOf(t))
	for range 2 * maxJournal / maxEvent {
		j.add(Event{Text: strings.Repeat("x", maxEvent)})
	}
	if info, err := j.events.Stat(); err != nil || info.Size() > maxJournal+2*maxEvent {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestEventSplitAcrossReads(t *testing.T) {
	var file bytes.Buffer
	r := eventReader{lines: bufio.NewReader(&file)}
	var seen []string
	for _, piece := range []string{`{"text":"o`, "ne\"}\n{", "\"text\":\"two\"}\n"} {
		file.WriteString(piece)
		r.drain(func(e Event) { seen = append(seen, e.Text) })
	}
	if !slices.Equal(seen, []string{"one", "two"}) {
		t.Errorf("got %q", seen)
	}
}
