//go:build linux

package box

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"box/box/internal/report"
	"box/box/internal/store"
	"box/box/internal/work"
	"box/worktree"
	"box/worktree/checkpoint"
)

func hookPair(e worktree.HookEdit) checkpoint.Pair {
	return checkpoint.Pair{Path: e.Path, OldMode: e.Host.Mode, NewMode: e.Box.Mode, Old: []byte(e.Host.Data), New: []byte(e.Box.Data)}
}

func hookChange(e worktree.HookEdit) FileChange {
	if e.Err != nil {
		return FileChange{Path: e.Path, Status: "modified", Added: -1, Deleted: -1, Risk: fmt.Sprintf("the box's copy of these git hooks can't be compared: %v", e.Err)}
	}
	c := hookPair(e).Change()
	risk := cmp.Or(c.Risk, "git runs it as a hook") + " (changed only in the box so far)"
	return FileChange{Path: c.Path, Status: c.Status, Added: c.Added, Deleted: c.Deleted, Risk: risk}
}

func uncommittedHooks(edits []worktree.HookEdit) []worktree.HookEdit {
	return slices.DeleteFunc(edits, func(e worktree.HookEdit) bool { return e.Committed })
}

// mergeableHooks are the edits that no commit would bring.
func mergeableHooks(ctx context.Context, l *store.LockedBox) []worktree.HookEdit {
	return slices.DeleteFunc(uncommittedHooks(l.Repo().HookEdits(ctx)), func(e worktree.HookEdit) bool { return e.Err != nil })
}

func hookPaths(edits []worktree.HookEdit) (paths []string) {
	for _, e := range edits {
		paths = append(paths, e.Path)
	}
	return paths
}

// tellNotUndone names the changes that box undo leaves as they are: those in hooks and in writable mounts.
func tellNotUndone(ctx context.Context, name string, r report.Reporter) error {
	return work.WithProject(ctx, name, func(l *store.LockedBox) error {
		if paths := hookPaths(l.Repo().HookEdits(ctx)); len(paths) > 0 {
			r.Tell("box undo does not cover the box's own copy of your git hooks, where it changed " + report.SomeOf(paths))
		}
		tellMountsNotUndone(ctx, l, r)
		return nil
	})
}
