//go:build linux

package box

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"box/box/internal/disk"
	"box/worktree"
)

// A MergePreview is what [Merge] would bring.
type MergePreview struct {
	Changes
	// Uncommitted counts the files in the box's worktree that no commit has yet, or is -1.
	Uncommitted int
	// Hooks lists the git hooks that a box in place has changed in its own copy, and not committed.
	Hooks []string

	// contents sums up those files.
	contents  [sha256.Size]byte
	hookEdits []worktree.HookEdit
}

// PreviewMerge returns what to show the user before [Merge].
func PreviewMerge(ctx context.Context, name string, r Reporter) (p MergePreview, err error) {
	ctx = r.watchLocks(ctx)
	err = withAllWork(ctx, name, r, func(s state, rec *record) error {
		p, err = s.previewMerge(ctx, rec)
		return err
	})
	return p, err
}

// withAllWork is withBox for a merge, which must not pass off a part of the work as the whole.
func withAllWork(ctx context.Context, name string, r Reporter, use func(state, *record) error) error {
	return withProject(ctx, name, func(s state, rec *record) error {
		notices, err := s.repo(rec).Collect(ctx)
		for _, notice := range notices {
			r.notice(notice)
		}
		if held, ok := errors.AsType[*worktree.FilterError](err); ok {
			return problem(held.Next, "can't merge %s: %w", name, err)
		} else if err != nil {
			return problem("look with: box shell --name "+name+"; or take what came back earlier with: git merge box/"+name, "can't merge %s: %w", name, err)
		}
		if s.stranded(ctx, rec) {
			return problem(rejoinHint(name), "can't merge %s: it has commits that the project no longer has", name)
		}
		if err := s.repo(rec).CheckFinished(); err != nil {
			return explainGit(fmt.Errorf("can't merge %s: %w", name, err), name)
		}
		return use(s, rec)
	})
}

func (s state) previewMerge(ctx context.Context, rec *record) (p MergePreview, err error) {
	p.hookEdits = s.mergeableHooks(ctx, rec)
	p.Hooks = hookPaths(p.hookEdits)
	if p.Changes, err = s.changes(ctx, rec); err != nil || !rec.Worktree {
		return p, err
	}
	if p.Uncommitted, err = s.repo(rec).Uncommitted(ctx); err != nil {
		p.Uncommitted = -1
	}
	sum := sha256.New()
	err = s.patch(ctx, rec, sum)
	sum.Sum(p.contents[:0])
	return p, err
}

// MergeOptions say what to merge.
type MergeOptions struct {
	// Message, if set, first commits the uncommitted work in the box's worktree.
	Message string
	// Hooks also writes the files of [MergePreview.Hooks] to the project, uncommitted.
	Hooks bool
	// Reviewed, if set, is what the user agreed to. Merge fails if the box has done more since.
	Reviewed *MergePreview
	Reporter Reporter
}

// Merge merges the branch box/NAME into the project's, and returns how many
// commits that brought. It runs no hooks. If it fails, the project is as it was.
func Merge(ctx context.Context, name string, o MergeOptions) (merged int, err error) {
	ctx = o.Reporter.watchLocks(ctx)
	err = withAllWork(ctx, name, o.Reporter, func(s state, rec *record) error {
		if o.Message != "" && disk.Held(s.file(busyFile)) {
			return problem("end its commands first, or run: box stop "+name, "a command is running in %s, so its uncommitted work may still change", name)
		}
		var hooks []worktree.HookEdit
		if o.Hooks {
			hooks = s.mergeableHooks(ctx, rec)
		}
		if o.Reviewed != nil {
			now, err := s.previewMerge(ctx, rec)
			if err != nil {
				return err
			}
			if !slices.Equal(now.Commits, o.Reviewed.Commits) || !slices.Equal(now.Files, o.Reviewed.Files) || now.contents != o.Reviewed.contents ||
				o.Hooks && !slices.Equal(hooks, o.Reviewed.hookEdits) {
				return problem("review it again with: box merge "+name, "%s changed while you were looking", name)
			}
		}
		repo := s.repo(rec)
		if o.Message != "" {
			if err = repo.CommitAll(ctx, o.Message); err == nil {
				_, err = repo.Sync(ctx) // or the box would still see that work as uncommitted
			}
		}
		if err == nil {
			merged, err = repo.MergeWithHooks(ctx, hooks)
		}
		if err != nil {
			return explainGit(err, name)
		}
		if o.Message == "" {
			return nil
		}
		if n, _ := repo.Uncommitted(ctx); n > 0 {
			o.Reporter.notice("nested repositories, work in submodules and staged versions of filtered files can't be committed; copy them from " + repo.Files() + ", then: box rm --force " + name)
		}
		return nil
	})
	return merged, err
}
