//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// obeyedRisk is the risk shown for an obeyed file when its name and mode suggest no other.
const obeyedRisk = "your git runs it as a hook, or reads it as config"

// obeyedPaths lists the paths in the project that the host's git runs or reads as
// config: hook folders, targets of symlinked hooks, and config includes. They are
// relative to the project.
type obeyedPaths []string

// obeyedBy returns the obeyed paths according to the host's current config, which may
// have changed since the box started.
func (p Private) obeyedBy(ctx context.Context, host *repository) obeyedPaths {
	if host == nil {
		return nil
	}
	search := protection{dir: p, layout: &Layout{}}
	search.find(host, p.userSettings(ctx).Value)
	return unique(search.obeyed)
}

// among returns the changes that affect an obeyed path. It ignores case, because the
// file system may.
func (o obeyedPaths) among(changes []change) (found []change) {
	for _, c := range changes {
		if slices.ContainsFunc(o, func(obeyed string) bool {
			obeyed, path := strings.ToLower(obeyed), strings.ToLower(c.path)
			// A symlink in place of a parent folder redirects the obeyed path too.
			return within(path, obeyed) || within(obeyed, path) && c.to.mode == modeSymlink
		}) {
			found = append(found, c)
		}
	}
	return found
}

// obeyed returns the paths that Collect must check. There are none for a worktree,
// whose commits reach the project only by a merge.
func (c *collector) obeyed(ctx context.Context) obeyedPaths {
	if c.Worktree {
		return nil
	}
	return c.obeyedBy(ctx, c.host.repository)
}

// checkCommittedHooks runs checkHooks on changes, the difference between two commits.
// It also checks each commit in between, because a rebase on the host would check
// those out.
func (c *collector) checkCommittedHooks(ctx context.Context, changes []change, from, to string) error {
	obeyed := c.obeyed(ctx)
	if len(obeyed) == 0 {
		return nil
	}
	steps, err := c.quarantine.obeyedSteps(ctx, obeyed, from, to)
	if err != nil {
		return err
	}
	return c.checkHooks(ctx, obeyed, append(changes, steps...))
}

// obeyedSteps lists the changes to obeyed paths in each commit of the range from..to.
func (s *scratch) obeyedSteps(ctx context.Context, obeyed obeyedPaths, from, to string) ([]change, error) {
	commits, err := s.rangeOf(ctx, from, to)
	if err != nil {
		return nil, err
	}
	args := []string{"diff-tree", "--stdin", "--no-commit-id", "--root", "-m", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--"}
	for _, path := range obeyed {
		top, _, _ := strings.Cut(path, "/")
		args = append(args, ":(icase,literal)"+top)
	}
	withMagic := *s
	withMagic.env = append(slices.Clone(s.env), "GIT_LITERAL_PATHSPECS=0")
	out, err := withMagic.run(ctx, revisions(commits, nil), args...)
	return obeyed.among(parseChanges(out)), err
}

// supersededHooks returns the obeyed paths for which some waiting commit has a version
// that is in neither the last waiting commit nor the user's HEAD. The net changes
// would not show that version.
func (p Private) supersededHooks(ctx context.Context, obeyed obeyedPaths, history History) (paths []string, err error) {
	if len(obeyed) == 0 || !history.Waiting {
		return nil, nil
	}
	_, s, done, err := p.openObjects(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	waiting := history.spans[0]
	steps, err := s.obeyedSteps(ctx, obeyed, waiting.known, waiting.tip)
	if len(steps) == 0 {
		return nil, err
	}
	inHead, headErr := s.filesAt(ctx, waiting.known, obeyed)
	inTip, tipErr := s.filesAt(ctx, waiting.tip, obeyed)
	for _, c := range steps {
		if c.to.flags = 0; c.to.mode != 0 && c.to != inHead[c.path] && c.to != inTip[c.path] {
			paths = append(paths, c.path)
		}
	}
	return unique(paths), errors.Join(err, headErr, tipErr)
}

// checkHooks returns an obstacle if the changes bring a version of an obeyed file that
// the user has neither on disk nor in HEAD. Once it was in the user's index or branch,
// their next git checkout or git stash would write it to disk.
func (c *collector) checkHooks(ctx context.Context, obeyed obeyedPaths, changes []change) error {
	if changes = obeyed.among(changes); len(changes) == 0 {
		return nil
	}
	project, err := openFolder(c.Project, nil)
	if err != nil {
		return err
	}
	defer project.close()
	inHead, err := c.quarantine.filesAt(ctx, c.host.head(), obeyed)
	if err != nil {
		return err
	}
	for _, ch := range changes {
		onDisk, err := project.readHook(ch.path)
		if ch.to.flags = 0; ch.to != inHead[ch.path] && (err != nil || !onDisk.is(ch.to)) {
			return hookObstacle{obstacle(fmt.Sprintf("the box changed %q, which your git runs or obeys", ch.path))}
		}
	}
	return nil
}

// A hookObstacle is an obstacle that box merge can clear, after the user has reviewed
// the change.
type hookObstacle struct{ obstacle }

func (h hookObstacle) Unwrap() error { return h.obstacle }
