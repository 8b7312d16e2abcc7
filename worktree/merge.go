//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ConflictError means that both sides changed Paths. Nothing was touched.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	return "conflict: both sides changed " + printable(strings.Join(e.Paths, ", "))
}

// DirtyError means that a merge would overwrite the user's uncommitted work in
// Paths. Nothing was touched.
type DirtyError struct{ Paths []string }

func (e *DirtyError) Error() string {
	return "the project has uncommitted changes in " + printable(strings.Join(e.Paths, ", "))
}

// RaceError means that another git command held or changed the project during a
// merge. The project is as that command left it.
type RaceError struct{ Err error }

func (e *RaceError) Error() string { return "merged nothing: " + e.Err.Error() }
func (e *RaceError) Unwrap() error { return e.Err }

// Merge merges box/NAME into the project's branch, and returns the number of commits
// merged. It runs no hooks, and none of the project's filters or merge drivers. If it
// fails, the project is unchanged. If it is killed, the next call finishes the merge.
func (p Private) Merge(ctx context.Context) (merged int, err error) {
	ctx, unlock, err := p.LockProject(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	h, err := p.openProject(ctx)
	if err != nil {
		return 0, err
	}
	defer h.close()
	head, tip := h.head(), h.refs.resolve(p.branch())
	if tip == "" {
		return 0, nil
	}
	s, err := p.filesScratch(ctx, h, p.Project)
	if err != nil {
		return 0, err
	}
	defer s.close()
	commits, err := s.rangeOf(ctx, head, tip)
	if err != nil || len(commits) == 0 {
		return 0, err
	}
	old, err := readIndex(h.own, s.format)
	if err != nil {
		return 0, err
	}
	if h.midOperation() || old.conflicted() {
		return 0, ErrMidOperation
	}
	result, err := s.mergeCommits(ctx, head, tip, fmt.Sprintf("Merge branch '%s'", short(p.branch())))
	if err != nil {
		return 0, err
	}
	from, err := p.prepareSwitch(ctx, h, s, old, p.obeyedBy(ctx, h.repository), head, result)
	if err != nil {
		return 0, err
	}
	if err := h.publish(s); err != nil {
		return 0, err
	}
	if err := p.switchTo(ctx, h, s, old, from, result); errors.Is(err, errBusy) || errors.Is(err, errMoved) {
		return 0, &RaceError{err}
	} else if err != nil {
		return 0, err
	}
	if !p.Worktree && result != tip {
		if err := p.catchUp(context.WithoutCancel(ctx), h, s, old, tip, result); err != nil {
			return len(commits), fmt.Errorf("merged, but some files are still as the box left them: %w", err)
		}
	}
	return len(commits), nil
}

// mergeCommits returns a commit that contains both head and tip: tip itself for a
// fast-forward, or else a new merge commit. It touches no file.
func (s *scratch) mergeCommits(ctx context.Context, head, tip, message string) (string, error) {
	if ahead, err := s.rangeOf(ctx, tip, head); err != nil || len(ahead) == 0 {
		return tip, err
	}
	// Run outside the project, because a box in place can write the project's .gitattributes.
	out, err := s.in(s.dir.path(".")).run(ctx, "", "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", head, tip)
	result := fields(out)
	switch {
	case answeredNo(err) && len(result) > 0:
		return "", &ConflictError{unique(result[1:])}
	case err != nil:
		return "", err
	case len(result) == 0:
		return "", errors.New("git merge-tree gave no tree")
	}
	return s.line(ctx, message+"\n", "commit-tree", "-p", head, "-p", tip, result[0])
}
