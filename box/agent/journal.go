//go:build linux

package agent

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"box/box/internal/disk"
	"box/box/internal/store"
	"box/worktree/safefile"
)

// Each unattended run has a folder in its box's state, which only the host writes.
const (
	runsFolder = "agents"
	liveFile   = "live" // locked for as long as the run lasts
	eventsFile = "events.jsonl"
	reportFile = "report.json"
)

// maxJournal caps the events file, so that an agent's endless output can't fill the disk.
const maxJournal = 16 << 20

// A journal records a run for other processes to follow.
type journal struct {
	dir    string
	live   io.Closer
	events *os.File
	size   int
}

// openJournal starts a journal for a new run in the named box, and deletes those of ended runs.
func openJournal(name string) (_ *journal, err error) {
	state, err := store.Find(name)
	if err != nil {
		return nil, err
	}
	runs := state.File(runsFolder)
	if err := os.MkdirAll(runs, 0o700); err != nil {
		return nil, err
	}
	// Lock the folder under a temporary name first. An unlocked run would look as if it was killed.
	draft, err := os.MkdirTemp(runs, ".")
	if err != nil {
		return nil, err
	}
	j := &journal{dir: filepath.Join(runs, time.Now().UTC().Format("20060102T150405.000000000"))}
	if j.live, err = disk.Hold(filepath.Join(draft, liveFile)); err != nil {
		return nil, err
	}
	if j.events, err = os.Create(filepath.Join(draft, eventsFile)); err != nil {
		return nil, errors.Join(err, j.live.Close())
	}
	if err := os.Rename(draft, j.dir); err != nil {
		j.close()
		return nil, err
	}
	for _, dir := range listRuns(runs) {
		if !isLive(dir) {
			_ = os.RemoveAll(dir)
		}
	}
	return j, nil
}

// listRuns returns the folders of a box's runs, oldest first.
func listRuns(runs string) []string {
	dirs, _ := filepath.Glob(disk.QuoteGlob(runs) + "/[0-9]*")
	return dirs
}

func isLive(dir string) bool { return disk.Held(filepath.Join(dir, liveFile)) }

// add appends an event. It ignores write errors, because lost progress is no reason to end a run.
func (j *journal) add(e Event) {
	if line, err := json.Marshal(e); err == nil && j.size < maxJournal {
		n, _ := j.events.Write(append(line, '\n'))
		j.size += n
	}
}

// finish writes the report and closes the journal.
func (j *journal) finish(r Report) error {
	defer j.close()
	err := disk.WriteJSON(filepath.Join(j.dir, reportFile), r, safefile.ReplaceDurably)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the box was removed
	}
	return err
}

func (j *journal) close() { _, _ = j.events.Close(), j.live.Close() }
