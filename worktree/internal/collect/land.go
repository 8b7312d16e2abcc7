//go:build linux

package collect

import (
	"context"
	"errors"
	"fmt"

	"box/worktree/internal/baseline"
	"box/worktree/internal/gitfile"
	"box/worktree/internal/repo"
	"box/worktree/internal/sets"
)

// obstacle is the reason why the box's HEAD and staging can't be applied to the host.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// bringHead lands the box's HEAD and staging, or else leaves its commits waiting.
func (c *collector) bringHead(ctx context.Context) error {
	if c.state.Refs.Resolve("HEAD") == "" && c.host.Head() != "" || c.midRebase() {
		return nil
	}
	err := c.land(ctx)
	var why obstacle
	switch {
	case errors.Is(err, gitfile.ErrBusy), errors.Is(err, repo.ErrMoved), errors.Is(err, repo.ErrMidOperation):
		c.retry = true
	case !errors.As(err, &why):
		return err
	}
	return c.wait(ctx, err)
}

func (c *collector) land(ctx context.Context) error {
	q, ref := c.quarantine, c.host.Refs.HeadRef()
	from, to := c.host.Head(), c.state.Refs.Resolve("HEAD")
	sameBranch := ref == c.state.Refs.HeadRef()
	if sameBranch && to == c.last.Refs.Resolve(ref) && to == c.last.Refs.Resolve("HEAD") {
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
		added, err := q.Range(ctx, from, to)
		if err != nil {
			return err
		}
		c.last.Collected.Moving(from, to, added)
		if err := c.save(); err != nil {
			return err
		}
	}
	if err := c.host.Advance(ctx, old, next, to, "box: commits of "+c.dir.Name); err != nil {
		return err
	}
	if to != from {
		c.last.Collected.Heads = []string{to}
	}
	if to != "" && to == c.state.Refs.Resolve("HEAD") && (sameBranch || to != from) {
		c.last.Refs[ref] = to
	}
	c.last.Staged = landed.Staged
	return errors.Join(c.save(), baseline.SaveIndex(c.dir, landed))
}

func (c *collector) mayAdvance(ctx context.Context, from, to string, sameBranch bool) error {
	ref := c.host.Refs.HeadRef()
	switch {
	case !sameBranch && !c.dir.Worktree:
		return obstacle("the box is on another branch")
	case from != c.last.Refs.Resolve(ref):
		return obstacle(gitfile.ShortName(ref) + " moved on the host too")
	}
	replaced, err := c.quarantine.Range(ctx, to, from)
	switch {
	case err != nil:
		return err
	case c.dir.Worktree && len(replaced) > 0 && !sameBranch && c.last.Collected.Kept[c.state.Refs.Branch()].ID != from:
		return obstacle("the box is on another branch")
	case c.dir.Worktree:
		return nil
	case len(sets.Without(replaced, c.last.Collected.Own)) > 0:
		return obstacle("the box rewrote commits of yours")
	}
	changes, err := c.quarantine.Changes(ctx, from, to)
	if path := gitfile.NewGitlink(changes); path != "" {
		return nestedObstacle(path)
	} else if err != nil {
		return err
	}
	return c.checkCommittedHooks(ctx, changes, from, to)
}

func nestedObstacle(path string) obstacle {
	return obstacle(fmt.Sprintf("the box added the nested repository %q, whose config your git would obey", path))
}
