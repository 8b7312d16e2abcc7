//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Commits counts the commits that would be lost if the box were deleted, submodules
// included. They may be on HEAD, on any ref, in a stash (which counts as one) or left
// behind by a detached HEAD. It returns an error if it can't tell, or if the box has
// LFS payloads that the host lacks.
func (p Private) Commits(ctx context.Context) (int, error) {
	total := 0
	err := p.eachRepository(func(name string, box folder, host *repository, last seed) error {
		last, _, err := p.verify(ctx, name, box, host, last)
		if err != nil {
			return err
		}
		state, err := readBox(box)
		if err != nil {
			return err
		}
		n, err := p.countCommits(ctx, box, state, host, last)
		total += n
		return errors.Join(err, p.checkPayloads(ctx, box, host))
	})
	if err != nil {
		return 0, fmt.Errorf("count the box's commits: %w", err)
	}
	return total, nil
}

// eachRepository calls visit for the private directory and each of its submodules.
// host is the matching repository on the host, or nil if that is gone or can't be
// opened.
func (p Private) eachRepository(visit func(name string, box folder, host *repository, last seed) error) error {
	box, err := openFolder(p.gitDir(), nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer box.close()
	names, err := modules(box)
	if err != nil {
		return err
	}
	host, err := p.locate(nil)
	if errors.Is(err, ErrDetached) {
		host, _ = p.locateProject(nil)
	}
	defer host.close()
	seeds := p.loadSeeds()
	for _, name := range names {
		if err := visit(name, box.sub(name), host.module(name), seeds[name]); err != nil {
			return err
		}
	}
	return nil
}

// countCommits counts the commits of one repository that the host lacks. It trusts
// last, which must come from [Private.verify].
func (p Private) countCommits(ctx context.Context, box folder, state boxState, host *repository, last seed) (int, error) {
	known := slices.Concat(last.Refs.tips(), last.Borrowed)
	if len(without(state.tips, known)) == 0 {
		return 0, nil
	}
	boxSettings, err := box.readConfig("config")
	if err != nil {
		return 0, err
	}
	if host != nil {
		c, err := host.config()
		if err != nil {
			return 0, err
		}
		hostRefs, err := p.hostRefs(ctx, host, c)
		if err != nil {
			return 0, err
		}
		known = append(known, p.lastingTips(hostRefs)...)
	}
	tips := without(state.tips, known)
	if len(tips) == 0 {
		return 0, nil
	}
	s, err := p.boxScratch(baseConfig(boxSettings.format()), box, host)
	if err != nil {
		return 0, err
	}
	defer s.close()
	missing, err := s.missing(ctx, slices.Concat(tips, known))
	if err != nil {
		return 0, err
	}
	if host == nil && last.Refs != nil {
		// A tip that the box has no copy of was borrowed, and was deleted with the project.
		tips = without(tips, missing)
	}
	n, err := s.count(ctx, tips, without(known, missing), state.stashes)
	if n > 0 || err != nil || len(tips) == 0 {
		return n, err
	}
	// An annotated tag has a message of its own, even where the host has its commit.
	types, err := s.types(ctx, tips)
	return strings.Count(types, "tag\n"), err
}

func (s *scratch) missing(ctx context.Context, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	out, err := s.run(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch-check", "--buffer")
	var missing []string
	for line := range strings.Lines(out) {
		if id, ok := strings.CutSuffix(line, " missing\n"); ok {
			missing = append(missing, id)
		}
	}
	return missing, err
}

// count returns how many commits are reachable from tips but not from known.
func (s *scratch) count(ctx context.Context, tips, known, stashes []string) (int, error) {
	if len(tips) == 0 {
		return 0, nil
	}
	out, err := s.run(ctx, revisions(tips, known), "rev-list", "--parents", "--stdin")
	var commits, stashParts []string
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		commits = append(commits, ids[0])
		// A stash keeps the index and untracked files in extra parents.
		if len(ids) > 2 && slices.Contains(stashes, ids[0]) {
			stashParts = append(stashParts, ids[2:]...)
		}
	}
	return len(without(commits, stashParts)), err
}
