//go:build linux

package githint

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"box/worktree"
	"box/worktree/hint"
	"box/worktree/safefile"
)

func TestAdd(t *testing.T) {
	for want, err := range map[string]error{
		"git status":                        errors.New("anything else"),
		"move /state/file away":             &safefile.Error{Path: "/state/file"},
		"check the project":                 &safefile.Error{Path: "relative"},
		"resolve a, b by hand":              &worktree.ConflictError{Paths: []string{"a", "b"}},
		"stash your edits, then run":        &worktree.DirtyError{},
		"delete its .lock file":             &worktree.RaceError{},
		"--name demo -- git rebase --abort": &worktree.UnfinishedError{Abort: "git rebase --abort"},
		"install the filter":                &worktree.FilterError{Next: "install the filter"},
		"refs/heads/box/demo refs/box/demo": worktree.ErrBranchTaken,
		"box restore demo":                  worktree.ErrDetached,
	} {
		if got := Add(fmt.Errorf("wrapped: %w", err), "demo"); !strings.Contains(hint.Of(got), want) || !errors.Is(got, err) {
			t.Errorf("%v has the hint %q, want %q in it", got, hint.Of(got), want)
		}
	}
}
