//go:build linux

// Package work brings a box's work back to the host: its commits, and the records
// of its files that box diff and box undo use. It joins a box's state to package worktree.
package work

import (
	"context"
	"errors"

	"box/box/internal/report"
	"box/box/internal/store"
	"box/worktree"
	"box/worktree/checkpoint"
)

// WithProject calls use with the named box locked, if its project is still there.
func WithProject(ctx context.Context, name string, use func(*store.LockedBox) error) error {
	b, err := store.Find(name)
	if err != nil {
		return err
	}
	return b.WithLock(ctx, func(l *store.LockedBox) error {
		if err := b.CheckProjectExists(l.Record); err != nil {
			return err
		}
		return use(l)
	})
}

// WithCommits is like WithProject, but first brings the box's commits back.
func WithCommits(ctx context.Context, name string, r report.Reporter, use func(*store.LockedBox) error) error {
	return WithProject(ctx, name, func(l *store.LockedBox) error {
		Collect(ctx, l, r)
		return use(l)
	})
}

// Collect brings the box's commits back. What it can't bring stays in the box, where box rm will see it.
func Collect(ctx context.Context, l *store.LockedBox, r report.Reporter) {
	notices, err := l.Repo().Collect(ctx)
	r.Tell(notices...)
	if err != nil {
		r.Tellf("the git work of %s stays in the box for now: %v", l.Box.Name, err)
	}
	if held, ok := errors.AsType[*worktree.FilterError](err); ok {
		r.Tell(held.Next)
	}
}

// Rewind returns the move of HEAD that takes back a run's commits.
func Rewind(repo worktree.Private, m checkpoint.Move) worktree.Rewind {
	return repo.Rewind(worktree.Position(m.From), worktree.Position(m.To))
}

// IsStranded reports whether the box may have commits that only box restore can bring to the project.
func IsStranded(ctx context.Context, l *store.LockedBox) bool {
	if !l.Repo().Detached(ctx) {
		return false
	}
	held, err := l.Repo().Work(ctx)
	return held.Commits > 0 || err != nil
}
