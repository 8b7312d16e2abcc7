//go:build linux

package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"box/box"
	"box/box/internal/async"
	"box/box/internal/disk"
	"box/box/internal/store"
	"box/worktree/hint"
	"box/worktree/safefile"
)

const followInterval = 100 * time.Millisecond

// Wait waits for a box's latest unattended run to end, and returns its report. If progress is not
// nil, it receives every event since the run began. Cancelling ctx leaves the agent running.
func Wait(ctx context.Context, name string, progress func(Event)) (Report, error) {
	state, err := store.Find(name)
	if err != nil {
		return Report{}, err
	}
	dirs := listRuns(state.File(runsFolder))
	if len(dirs) == 0 {
		return Report{}, hint.Errorf("start one with: box agent --detach AGENT TASK", "no agent was given a task in %s", name)
	}
	dir := dirs[len(dirs)-1]
	file, err := safefile.Open(filepath.Join(dir, eventsFile), os.O_RDONLY, disk.MaxFileSize)
	if err != nil {
		return Report{}, err
	}
	defer file.Close()
	events := eventReader{lines: bufio.NewReader(file)}
	for {
		live := isLive(dir) // checked before reading, so that the last events aren't missed
		if progress != nil {
			events.drain(progress)
		}
		if !live {
			return readReport(name, dir)
		}
		if !async.Sleep(ctx, followInterval) {
			return Report{}, context.Cause(ctx)
		}
	}
}

// An eventReader reads events from a file that is still being written, and may end in mid-line.
type eventReader struct {
	lines   *bufio.Reader
	partial []byte
}

func (r *eventReader) drain(each func(Event)) {
	for {
		more, err := r.lines.ReadBytes('\n')
		if r.partial = append(r.partial, more...); err != nil {
			return
		}
		var e Event
		if json.Unmarshal(r.partial, &e) == nil {
			each(e)
		}
		r.partial = r.partial[:0]
	}
}

func readReport(name, dir string) (r Report, err error) {
	if err = disk.ReadJSON(filepath.Join(dir, reportFile), &r); err == nil {
		return r, nil
	}
	if _, gone := store.Find(name); errors.Is(gone, box.ErrNotFound) {
		return Report{}, hint.Errorf("its commits, if any, are on the branch box/"+name, "%s was removed before its agent reported", name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("its box command was killed, or the machine restarted")
	}
	return Report{}, hint.Errorf("see how far it got with: box diff "+name, "the agent in %s left no report: %w", name, err)
}
