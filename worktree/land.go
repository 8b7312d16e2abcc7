//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// obstacle is the reason why the box's HEAD and staging can't be applied to the host.
type obstacle string

func (o obstacle) Error() string { return string(o) }

func short(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

// bringHead lands the box's HEAD and staging, or else leaves its commits waiting.
func (c *collector) bringHead(ctx context.Context) error {
	if c.state.refs.resolve("HEAD") == "" && c.host.head() != "" || c.midRebase() {
		return nil
	}
	err := c.land(ctx)
	var why obstacle
	switch {
	case errors.Is(err, errBusy), errors.Is(err, errMoved), errors.Is(err, ErrMidOperation):
		c.retry = true
	case !errors.As(err, &why):
		return err
	}
	return c.wait(ctx, err)
}

func (c *collector) land(ctx context.Context) error {
	q, ref := c.quarantine, c.host.refs.headRef()
	from, to := c.host.head(), c.state.refs.resolve("HEAD")
	sameBranch := ref == c.state.refs.headRef()
	if sameBranch && to == c.last.Refs.resolve(ref) && to == c.last.Refs.resolve("HEAD") {
		to = from // the box only staged changes, so the host's HEAD stays wherever it is now
	}
	if to != from {
		if err := c.mayAdvance(ctx, from, to, sameBranch); err != nil {
			return err
		}
	}
	old, next, err := c.mergeIndex(ctx)
	if err != nil {
		return err
	}
	landed, err := c.landedIndex(ctx)
	if err != nil {
		return err
	}
	if to != from {
		added, err := q.rangeOf(ctx, from, to)
		if err != nil {
			return err
		}
		c.last.Ledger.moving(from, to, added)
		if err := c.save(); err != nil {
			return err
		}
	}
	if err := c.host.advance(ctx, old, next, to, "box: commits of "+c.Name); err != nil {
		return err
	}
	if to != from {
		c.last.Ledger.Heads = []string{to}
	}
	if to != "" && to == c.state.refs.resolve("HEAD") && (sameBranch || to != from) {
		c.last.Refs[ref] = to
	}
	c.last.Staged = landed.staged
	return errors.Join(c.save(), c.saveBase(landed))
}

func (c *collector) mayAdvance(ctx context.Context, from, to string, sameBranch bool) error {
	ref := c.host.refs.headRef()
	switch {
	case !sameBranch && !c.Worktree:
		return obstacle("the box is on another branch")
	case from != c.last.Refs.resolve(ref):
		return obstacle(short(ref) + " moved on the host too")
	}
	replaced, err := c.quarantine.rangeOf(ctx, to, from)
	switch {
	case err != nil:
		return err
	case c.Worktree && len(replaced) > 0 && !sameBranch && c.last.Ledger.Kept[c.state.refs.branch()].ID != from:
		return obstacle("the box is on another branch")
	case c.Worktree:
		return nil
	case len(without(replaced, c.last.Ledger.Own)) > 0:
		return obstacle("the box rewrote commits of yours")
	}
	changes, err := c.quarantine.changes(ctx, from, to)
	if path := newGitlink(changes); path != "" {
		return nestedObstacle(path)
	} else if err != nil {
		return err
	}
	return c.checkCommittedHooks(ctx, changes, from, to)
}

func nestedObstacle(path string) obstacle {
	return obstacle(fmt.Sprintf("the box added the nested repository %q, whose config your git would obey", path))
}

// mergeIndex returns the host's index, and the one to replace it, if any.
func (c *collector) mergeIndex(ctx context.Context) (old index, next file, err error) {
	q := c.quarantine
	if old, err = readIndex(c.host.own, q.format); err != nil {
		return old, next, err
	}
	if c.host.midOperation() || old.conflicted() {
		return old, next, ErrMidOperation
	}
	// A missing index means that the box lost it, not that it staged the deletion of every file.
	if c.index.staged == c.last.Staged || c.index.main.data == nil {
		return old, next, nil
	}
	changes, overruled, err := c.stagedChanges(ctx, old)
	if err == nil {
		err = c.keepOverruled(ctx, overruled)
	}
	if err != nil || len(changes) == 0 {
		return old, next, err
	}
	if path := newGitlink(changes); path != "" {
		if !c.Worktree {
			return old, next, nestedObstacle(path)
		}
		// The gitlink may be in the commit, but keep it out of the index. Otherwise
		// the host's git status in the worktree would enter that repository.
		changes = slices.DeleteFunc(changes, func(ch change) bool { return newGitlink([]change{ch}) != "" })
	}
	if err := c.checkHooks(ctx, c.obeyed(ctx), changes); err != nil {
		return old, next, err
	}
	if changes, err = c.receiveStaged(ctx, changes); err != nil {
		return old, next, err
	}
	if err := old.copyTo(q.dir); err != nil {
		return old, next, err
	}
	if err := q.stage(ctx, changes); err != nil {
		return old, next, err
	}
	// The new index may refer to objects that git created while staging.
	if err := c.host.publish(q); err != nil {
		return old, next, err
	}
	next, err = q.editedIndex(old)
	return old, next, err
}

// stagedChanges returns the changes that the box staged and that can be applied to the
// host's index, and those that the host's own staging overrules. It uses its own scratch,
// not the quarantine, because git may write trees from the box's unchecked index.
func (c *collector) stagedChanges(ctx context.Context, host index) (changes, overruled []change, err error) {
	s, err := c.hostScratch(c.host)
	if err != nil {
		return nil, nil, err
	}
	defer s.close()
	base, err := c.loadBase(ctx, s, c.last)
	if err != nil {
		return nil, nil, err
	}
	var sides [3]map[string]staged
	for i, ix := range []index{base, host, c.index} {
		if sides[i], err = s.byPath(ctx, ix); err != nil {
			return nil, nil, err
		}
	}
	return mergeStaging(sides[0], sides[1], sides[2]), overruledStaging(sides[0], sides[1], sides[2]), nil
}
