//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/worktree"
	"box/worktree/checkpoint"
)

// closeHookFolders mounts the matching hook folders read-only, in place of the
// box's copies. It reports whether any matched.
func (p *plan) closeHookFolders(match func(folder string) bool) (closed bool) {
	mounts, copies := slices.Clone(p.git.Mounts), []string(nil)
	for i, m := range mounts {
		switch {
		case !slices.Contains(p.git.HookCopies, m.Target):
		case match(m.Target):
			mounts[i], closed = worktree.Mount{Source: m.Target, Target: m.Target}, true
		default:
			copies = append(copies, m.Target)
		}
	}
	p.git.Mounts, p.git.HookCopies = mounts, copies
	return closed
}

// guardsHookFolder reports whether the user hides or protects any of a hook
// folder, or git itself. Those guards are made for the host's files, not for a copy.
func (p *plan) guardsHookFolder(folder string) bool {
	return slices.ContainsFunc(slices.Concat(p.access.Hidden, p.access.Protected), func(guard access.Place) bool {
		return disk.Within(guard.Target, folder) || disk.Within(folder, guard.Target) || guard.Target == filepath.Join(p.project, ".git")
	})
}

// checkObeyed fails if the host has deleted or replaced a hook folder or a
// config include. That takes away the mount on it, so the box could write the host's.
func (s state) checkObeyed() error {
	rec, err := s.load()
	if errors.Is(err, ErrNotFound) {
		return nil // the box was removed, and the caller will find that it is gone
	} else if err != nil {
		return err
	}
	for _, m := range rec.Mounted {
		if m.Obeyed != "" && disk.Identity(m.Target) != m.Obeyed {
			return problem("run the command again after: box stop "+s.name, "your git obeys %s, which was deleted or replaced, and %s can't protect it without a restart", m.Target, s.name)
		}
	}
	return nil
}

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
func (s state) mergeableHooks(ctx context.Context, rec *record) []worktree.HookEdit {
	return slices.DeleteFunc(uncommittedHooks(s.repo(rec).HookEdits(ctx)), func(e worktree.HookEdit) bool { return e.Err != nil })
}

func hookPaths(edits []worktree.HookEdit) (paths []string) {
	for _, e := range edits {
		paths = append(paths, e.Path)
	}
	return paths
}

func tellHooksNotUndone(ctx context.Context, name string, r Reporter) error {
	return withProject(ctx, name, func(s state, rec *record) error {
		if paths := hookPaths(s.repo(rec).HookEdits(ctx)); len(paths) > 0 {
			r.notice("box undo does not cover the box's own copy of your git hooks, where it changed " + someOf(paths))
		}
		s.tellMountsNotUndone(ctx, rec, r)
		return nil
	})
}
