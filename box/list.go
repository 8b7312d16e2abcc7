//go:build linux

package box

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"box/box/internal/disk"
	"box/worktree"
	"box/worktree/lock"
)

// State is what a box is doing.
type State string

// The states. A box whose empty containers wait for a next command is Stopped.
const (
	Starting State = "starting" // which includes building its image
	Running  State = "running"
	Stopped  State = "stopped"
	Damaged  State = "damaged"
)

// Info describes a box.
type Info struct {
	Name     string    `json:"name"`
	Project  string    `json:"project"`
	Engine   string    `json:"engine"`
	State    State     `json:"state"`
	LastUsed time.Time `json:"last_used,omitzero"`
	Branch   string    `json:"branch"`
	Worktree bool      `json:"worktree"`
	// Commits and ChangedFiles count what [Diff] shows, less the files that are ignored or only in a commit.
	// Each is -1 if it can't be told.
	Commits      int `json:"commits"`
	ChangedFiles int `json:"changed_files"`
}

// Names returns the names of all boxes.
func Names() ([]string, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range h.states() {
		names = append(names, s.name)
	}
	return names, nil
}

// List describes all boxes, damaged ones too. It needs no engine.
func List(ctx context.Context, r Reporter) ([]Info, error) {
	ctx = r.watchLocks(ctx)
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	states := h.states()
	list := make([]Info, len(states))
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, s := range states {
		group.Go(func() error {
			list[i] = s.info(ctx, r)
			return ctx.Err()
		})
	}
	return list, group.Wait()
}

func (s state) info(ctx context.Context, r Reporter) Info {
	info := Info{Name: s.name, State: Damaged, LastUsed: s.lastUsed().UTC().Truncate(time.Second), Commits: -1, ChangedFiles: -1}
	rec, err := s.load()
	if err != nil {
		return info
	}
	info.Project, info.Engine, info.State = rec.Project, rec.Engine, Stopped
	if s.busy() {
		info.State = Running
	} else if disk.Held(s.file(busyFile)) {
		info.State = Starting
	}
	info.Worktree = rec.Worktree
	// A box that is building its image holds its lock for minutes.
	held, err := lock.Try(ctx, lock.Box, s.file(""), time.Second)
	if err != nil {
		return info
	}
	defer held.Close()
	s.collect(ctx, rec, r)
	status, err := s.repo(rec).Status(ctx)
	if info.Branch = status.Branch; err == nil {
		info.Commits = status.Commits
	}
	// Only a worktree has a base, and finding it can take two git processes.
	var history worktree.History
	if rec.Worktree || err != nil {
		if history, err = s.repo(rec).History(ctx); err != nil {
			return info
		}
	}
	if n, err := s.checkpoints(rec).Count(ctx, history.Base); err == nil {
		info.ChangedFiles = n + len(s.repo(rec).HookEdits(ctx))
	}
	return info
}
