//go:build linux

package worktree

import (
	"context"
	"slices"
	"strings"
)

func nonEmpty(ids ...string) []string { return without(ids, []string{""}) }

func unique(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return nonEmpty(slices.Compact(all)...)
}

// revisions returns the --stdin input that selects the commits reachable from tips but
// not from known.
func revisions(tips, known []string) string {
	var text strings.Builder
	for _, id := range nonEmpty(tips...) {
		text.WriteString(id + "\n")
	}
	for _, id := range nonEmpty(known...) {
		text.WriteString("^" + id + "\n")
	}
	return text.String()
}

// between lists the commits reachable from tips but not from known, newest first. It
// skips ids that name no object.
func (s *scratch) between(ctx context.Context, tips, known []string) ([]string, error) {
	if len(without(nonEmpty(tips...), known)) == 0 {
		return nil, nil
	}
	out, err := s.run(ctx, revisions(tips, known), "rev-list", "--ignore-missing", "--stdin")
	return strings.Fields(out), err
}

// rangeOf lists the commits of from..to: those reachable from to but not from from.
// Either may be "".
func (s *scratch) rangeOf(ctx context.Context, from, to string) ([]string, error) {
	return s.between(ctx, []string{to}, []string{from})
}

// treeOf returns a tree-ish for commit. For "", an unborn branch, that is the empty tree.
func (s *scratch) treeOf(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return s.line(ctx, "", "mktree")
}

// change is one path that differs between two trees.
type change struct {
	path     string
	from, to staged
}

func (s *scratch) changes(ctx context.Context, from, to string) ([]change, error) {
	from, err := s.treeOf(ctx, from)
	if err != nil {
		return nil, err
	}
	out, err := s.run(ctx, "", "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	return parseChanges(out), err
}

// parseChanges reads the output of git diff-tree -z.
func parseChanges(out string) (all []change) {
	for f := fields(out); len(f) > 1; f = f[2:] {
		if raw := strings.Fields(strings.TrimPrefix(f[0], ":")); len(raw) == 5 {
			all = append(all, change{f[1], parseStaged(raw[0], raw[2]), parseStaged(raw[1], raw[3])})
		}
	}
	return all
}

// newGitlink returns a path that the changes turn into a nested repository, or "".
// That is dangerous because the host's git status would enter it and obey its config.
func newGitlink(changes []change) string {
	for _, c := range changes {
		if c.to.mode == modeGitlink && c.from.mode != modeGitlink {
			return c.path
		}
	}
	return ""
}
