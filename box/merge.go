package box

import (
	"context"
	"slices"

	"box/box/internal/disk"
)

// MergeOptions say what to merge.
type MergeOptions struct {
	// Message, if set, first commits the uncommitted work in the box's worktree.
	Message string
	// Reviewed, if set, is what the user agreed to. Merge fails if the box has done more since.
	Reviewed *Changes
	Reporter Reporter
}

// Merge merges the branch box/NAME into the project's, and returns how many
// commits that brought. It runs no hooks. If it fails, the project is as it was.
func Merge(ctx context.Context, name string, o MergeOptions) (merged int, err error) {
	err = withBox(ctx, name, o.Reporter, func(s state, rec *record) error {
		if o.Message != "" && disk.Held(s.file(busyFile)) {
			return problem("end its commands first, or run: box stop "+name, "a command is running in %s, so its uncommitted work may still change", name)
		}
		if o.Reviewed != nil {
			now, err := s.changes(ctx, rec)
			if err != nil {
				return err
			}
			if !slices.Equal(now.Commits, o.Reviewed.Commits) || !slices.Equal(now.Files, o.Reviewed.Files) || now.contents != o.Reviewed.contents {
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
			merged, err = repo.Merge(ctx)
		}
		if err != nil {
			return explainGit(err, name)
		}
		if o.Message == "" {
			return nil
		}
		if n, _ := repo.Uncommitted(ctx); n > 0 {
			o.Reporter.notice("nested repositories and work in submodules can't be committed; copy them from " + repo.Files() + ", then: box rm --force " + name)
		}
		return nil
	})
	return merged, err
}
