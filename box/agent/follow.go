//go:build linux

package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"box/box"
	"box/box/internal/store"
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
	return follow(ctx, name, state.File(runsFolder), progress)
}

func follow(ctx context.Context, name, runs string, progress func(Event)) (Report, error) {
	dirs := listRuns(runs)
	if len(dirs) == 0 {
		return Report{}, &box.Error{Err: fmt.Errorf("no agent was given a task in %s", name), Hint: "start one with: box agent --detach AGENT TASK"}
	}
	dir := dirs[len(dirs)-1]
	file, err := safefile.Open(filepath.Join(dir, eventsFile), os.O_RDONLY, maxRunFile)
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
		select {
		case <-time.After(followInterval):
		case <-ctx.Done():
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
	text, err := safefile.ReadFile(filepath.Join(dir, reportFile), maxRunFile)
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err == nil {
		return r, nil
	}
	if _, gone := store.Find(name); errors.Is(gone, box.ErrNotFound) {
		return Report{}, &box.Error{Err: fmt.Errorf("%s was removed before its agent reported", name), Hint: "its commits, if any, are on the branch box/" + name}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("its box command was killed, or the machine restarted")
	}
	return Report{}, &box.Error{Err: fmt.Errorf("the agent in %s left no report: %w", name, err), Hint: "see how far it got with: box diff " + name}
}
