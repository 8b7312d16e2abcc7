//go:build linux

package worktree

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// historyDeadline keeps the search of a long history from delaying a box's start.
const historyDeadline = time.Second

// InHistory returns those of paths, relative to the project, that the host has
// staged, committed or stashed, so that a box can read them with git. If it
// runs out of time, it returns an error with what it has found.
func (p Private) InHistory(ctx context.Context, paths []string) (found []string, err error) {
	h, err := p.openProject(ctx)
	if errors.Is(err, ErrNoRepository) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer h.close()
	note := func(files []string) {
		for _, path := range without(paths, found) {
			if slices.ContainsFunc(files, func(file string) bool { return within(file, path) }) {
				found = append(found, path)
			}
		}
	}
	ix, _ := readIndex(h.own, h.settings.format()) // on failure, git log below still searches the history
	note(ix.filesIn(paths))
	rest, tips := without(paths, found), unique(h.refs.tips())
	if len(rest) == 0 || len(tips) == 0 {
		return found, nil
	}
	s, err := p.hostScratch(h)
	if err != nil {
		return found, err
	}
	defer s.close()
	var out strings.Builder
	log := s.command(append([]string{"log", "--stdin", "--full-history", "--no-renames", "--format=", "--name-only", "-z", "--"}, rest...)...)
	log.stdin, log.out, log.deadline = revisions(tips, nil), &out, historyDeadline
	_, err = log.run(ctx)
	note(fields(out.String()))
	return found, err
}
