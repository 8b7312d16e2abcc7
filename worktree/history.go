//go:build linux

package worktree

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Commit is one commit of a box. Subject is the box's text, not escaped.
type Commit struct{ ID, Subject string }

// History is what a box has committed, as far as it has been collected.
type History struct {
	// Commits is newest first. For a box in place, it has the box's commits since the
	// last commit made on the host, whether they landed or are waiting. For a
	// worktree, it has those that the project's HEAD lacks.
	Commits []Commit
	// Base is a worktree's merge base with the project's HEAD, else "".
	Base string
	// Waiting means that box/NAME has commits to merge.
	Waiting bool
	// Kept lists the refs that hold the box's stashes, other branches and detached commits.
	Kept []string

	spans []span
}

// History describes the box's commits. It is empty if there is no repository.
func (p Private) History(ctx context.Context) (History, error) {
	h, err := p.openProject(ctx)
	if errors.Is(err, ErrNoRepository) && !p.Worktree {
		return History{}, nil
	} else if err != nil {
		return History{}, err
	}
	defer h.close()
	head, tip, l := h.head(), h.refs.resolve(p.branch()), p.loadSeeds()["."].Ledger
	landed := !p.Worktree && slices.Contains(l.Heads, head) && head != l.Base
	var history History
	for _, name := range slices.Sorted(maps.Keys(h.refs)) {
		if within(name, p.namespace()) && name != p.pinRef() {
			history.Kept = append(history.Kept, name)
		}
	}
	if p.Worktree && tip == head {
		history.Base = head
	}
	if !landed && (tip == "" || tip == head) {
		return history, nil
	}
	s, err := p.hostScratch(h)
	if err != nil {
		return History{}, err
	}
	defer s.close()
	if history.Commits, err = s.log(ctx, tip, []string{head}, "--topo-order"); err != nil {
		return History{}, err
	}
	if history.Waiting = len(history.Commits) > 0; history.Waiting {
		history.spans = append(history.spans, span{head, tip})
	}
	if landed {
		history.spans = append(history.spans, span{l.Base, head})
		commits, err := s.log(ctx, head, []string{l.Base}, "--topo-order")
		history.Commits = append(history.Commits, commits...)
		return history, err
	}
	if p.Worktree && head != "" {
		if history.Base, err = s.line(ctx, "", "merge-base", head, tip); !answeredNo(err) {
			return history, err
		}
	}
	return history, nil
}

// log lists the commits reachable from tip but not from known. flags are for git log.
func (s *scratch) log(ctx context.Context, tip string, known []string, flags ...string) ([]Commit, error) {
	if tip == "" {
		return nil, nil
	}
	out, err := s.run(ctx, revisions([]string{tip}, known), slices.Concat([]string{"log"}, flags, []string{"-z", "--format=%H %s", "--stdin", "--"})...)
	var commits []Commit
	for _, line := range fields(out) {
		id, subject, _ := strings.Cut(line, " ")
		commits = append(commits, Commit{id, subject})
	}
	return commits, err
}
