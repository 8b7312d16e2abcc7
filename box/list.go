//go:build linux

package box

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"box/box/internal/host"
	"box/box/internal/report"
	"box/box/internal/store"
	"box/box/internal/work"
	"box/worktree"
	"box/worktree/hint"
)

// State is what a box is doing.
type State string

// The states. A box counts as Stopped while its idle containers wait for another command.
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
	// Commits and ChangedFiles count what [Diff] shows, without the files that are ignored or only in a commit.
	// Each is -1 if it is unknown.
	Commits      int `json:"commits"`
	ChangedFiles int `json:"changed_files"`
}

// Names returns the names of all boxes.
func Names() (names []string, err error) {
	h, err := store.NewHost()
	if err != nil {
		return nil, err
	}
	for _, b := range store.All(h) {
		names = append(names, b.Name)
	}
	return names, nil
}

// LastUsed returns the name of the box last used in the project that dir is in.
func LastUsed(dir string) (string, error) {
	h, project, err := currentProject(dir)
	if err != nil {
		return "", err
	}
	boxes := store.OfProject(h, project)
	if len(boxes) == 0 {
		return "", hint.Errorf("name one from: box ls", "%w in %s", ErrNotFound, project)
	}
	return slices.MaxFunc(boxes, func(a, b store.Box) int { return a.LastUsed().Compare(b.LastUsed()) }).Name, nil
}

func currentProject(dir string) (h *host.Host, project string, err error) {
	if h, err = store.NewHost(); err == nil {
		project, err = h.FindProject(dir)
	}
	return h, project, err
}

// List describes all boxes, damaged ones too. It needs no engine.
func List(ctx context.Context, r Reporter) ([]Info, error) {
	ctx, reporter := r.start(ctx)
	h, err := store.NewHost()
	if err != nil {
		return nil, err
	}
	boxes := store.All(h)
	list := make([]Info, len(boxes))
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, b := range boxes {
		group.Go(func() error {
			list[i] = describe(ctx, b, reporter)
			return ctx.Err()
		})
	}
	return list, group.Wait()
}

func describe(ctx context.Context, b store.Box, r report.Reporter) Info {
	info := Info{Name: b.Name, State: Damaged, LastUsed: b.LastUsed().UTC().Truncate(time.Second), Commits: -1, ChangedFiles: -1}
	rec, err := b.Load()
	if err != nil {
		return info
	}
	info.Project, info.Engine, info.Worktree, info.State = rec.Project, rec.Engine, rec.Worktree, stateOf(b)
	if l, err := b.TryLock(ctx, time.Second); err == nil {
		defer l.Unlock()
		l.Record = rec
		info.countWork(ctx, l, r)
	}
	return info
}

func stateOf(b store.Box) State {
	switch phase := b.Phase(); {
	case phase.Busy():
		return Running
	case phase == store.Starting:
		return Starting
	}
	return Stopped
}

func (info *Info) countWork(ctx context.Context, l *store.LockedBox, r report.Reporter) {
	work.Collect(ctx, l, r)
	status, err := l.Repo().Status(ctx)
	if info.Branch = status.Branch; err == nil {
		info.Commits = status.Commits
	}
	// Only a worktree has a base, and finding it can take two git processes.
	var history worktree.History
	if l.Record.Worktree || err != nil {
		if history, err = l.Repo().History(ctx); err != nil {
			return
		}
	}
	if n, err := work.Checkpoints(l).Count(ctx, history.Base); err == nil {
		info.ChangedFiles = n + len(l.Repo().HookEdits(ctx))
	}
}
