//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"box/worktree"
	"box/worktree/bounded"
	"box/worktree/checkpoint"
)

const gitCacheFolder = "git"

func (s state) repo(rec *record) worktree.Private {
	return worktree.Private{
		Name: s.name, Project: rec.Project, Worktree: rec.Worktree, Dir: s.file(repoFolder),
		Cache: filepath.Join(s.cacheDir, gitCacheFolder), Git: s.git, Readable: mountPaths(rec.Settings.Mounts), Filter: filterPrograms,
	}
}

func (s state) checkpoints(rec *record) checkpoint.Store {
	repo := s.repo(rec)
	return checkpoint.Store{Files: repo.Files(), Dir: s.file(checkpointsFolder), Repo: tracked{repo}, Masked: rec.masked()}
}

// tracked lets checkpoints borrow what the repository holds.
type tracked struct{ worktree.Private }

func (t tracked) Tracked(ctx context.Context, commit string) (string, func() ([]checkpoint.Entry, error), error) {
	key, load, err := t.Private.Tracked(ctx, commit)
	return key, func() ([]checkpoint.Entry, error) {
		entries, err := load()
		converted := make([]checkpoint.Entry, len(entries))
		for i, e := range entries {
			converted[i] = checkpoint.Entry(e)
		}
		return converted, err
	}, err
}

// prepareFiles gives the box its files and brings its git directory up to date.
func (c *claim) prepareFiles(ctx context.Context, p *plan) (err error) {
	repo := c.repo(c.rec)
	if repo.Unmade() {
		err = p.Reporter.during("checking out the worktree", func(func(string)) error {
			if !c.created {
				return repo.FinishWorktree(ctx, c.rec.From) // its first client was killed
			}
			if err := repo.CheckWorktree(ctx, p.From); err != nil {
				return err
			}
			return repo.AddWorktree(ctx, p.From)
		})
	} else if !c.created {
		if run := c.running(); run == nil || !run.Kept {
			repo.Unlock()
		}
		c.collect(ctx, c.rec, p.Reporter) // in case the last client was killed
	}
	if err == nil {
		p.git, p.pinned, err = repo.SyncAhead(ctx)
	}
	if err != nil {
		return explainGit(err, c.name)
	}
	if err := p.checkTargets(); err != nil {
		return err
	}
	if err := c.makeMountPoints(p); err != nil {
		return err
	}
	if err := c.planAccess(ctx, p); err != nil {
		return err
	}
	c.conceal(ctx, p)
	c.prepareFilters(ctx, p)
	return c.planSeals(ctx, p)
}

// beginRun records the files in the background, and returns a wait for that.
func (c *claim) beginRun(ctx context.Context, p *plan) (wait func()) {
	if p.Remove && !c.rec.Worktree {
		return c.openRun // the checkpoints would go with the box
	}
	store, done := c.recording(c.rec, p.Reporter), make(chan error, 1)
	mounts, sources, seals := c.mountLog(c.rec), p.loggedMounts(), p.seals
	go func() { done <- errors.Join(store.Begin(ctx), mounts.Begin(ctx, sources, seals)) }()
	return func() {
		defer c.openRun()
		err := p.Reporter.during("recording the files for box undo", func(func(string)) error { return <-done })
		if err != nil && ctx.Err() == nil {
			p.Reporter.notice(fmt.Sprintf("box diff and box undo will miss this run: %v", err))
		}
	}
}

// endRun leaves the run open if it fails, so that a later one records it.
func (s state) endRun(ctx context.Context, rec *record, r Reporter) {
	s.closeRun(rec)
	err := r.during("recording the files for box undo", func(func(string)) error {
		return errors.Join(s.recording(rec, r).End(ctx), s.mountLog(rec).End(ctx))
	})
	if err != nil {
		r.notice(fmt.Sprintf("the files of %s could not be recorded: %v", s.name, err))
	}
}

// collect brings the box's commits back. What it can't bring stays in the box,
// and Remove will see it there.
func (s state) collect(ctx context.Context, rec *record, r Reporter) {
	notices, err := s.repo(rec).Collect(ctx)
	for _, notice := range notices {
		r.notice(notice)
	}
	if err != nil {
		r.notice(fmt.Sprintf("the git work of %s stays in the box for now: %v", s.name, err))
	}
	if held, ok := errors.AsType[*worktree.FilterError](err); ok {
		r.notice(held.Next)
	}
}

// withProject calls use with a box locked, if its project is still there.
func withProject(ctx context.Context, name string, use func(state, *record) error) error {
	s, err := findState(name)
	if err != nil {
		return err
	}
	return s.locked(ctx, func(rec *record) error {
		if err := s.checkProjectExists(rec); err != nil {
			return err
		}
		return use(s, rec)
	})
}

// withBox is withProject with the box's commits brought back.
func withBox(ctx context.Context, name string, r Reporter, use func(state, *record) error) error {
	return withProject(ctx, name, func(s state, rec *record) error {
		s.collect(ctx, rec, r)
		return use(s, rec)
	})
}

// explainGit adds the next step to an error of package worktree.
func explainGit(err error, name string) error {
	branch := "box/" + name
	hint := "check the project with git status"
	if odd, ok := errors.AsType[*bounded.Error](err); ok && filepath.IsAbs(odd.Path) {
		hint = odd.Hint()
	}
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		hint = fmt.Sprintf("the project is as it was; to resolve %s by hand, commit or stash your own edits and run: git merge %s", strings.Join(conflict.Paths, ", "), branch)
	} else if _, ok := errors.AsType[*worktree.DirtyError](err); ok {
		hint = "the project is as it was; commit or stash your edits, then run: box merge " + name
	} else if _, ok := errors.AsType[*worktree.RaceError](err); ok {
		hint = "once your own git command has ended (if none is running, delete its .lock file), run: box merge " + name
	} else if unfinished, ok := errors.AsType[*worktree.UnfinishedError](err); ok {
		hint = "finish that in: box shell --name " + name
		if unfinished.Abort != "" {
			hint += "; or give it up with: box run --name " + name + " -- " + unfinished.Abort
		}
	} else if held, ok := errors.AsType[*worktree.FilterError](err); ok {
		hint = held.Next
	}
	for _, known := range []struct {
		err  error
		hint string
	}{
		{worktree.ErrNoRepository, "make one with git init and a first commit, or leave out --worktree"},
		{worktree.ErrUnborn, "make a first commit, or leave out --worktree"},
		{worktree.ErrUnknownRef, "name a branch, tag or commit that the project has; a teammate's may need git fetch first"},
		{worktree.ErrBranchNamedBox, "rename it with: git branch -m box box-old"},
		{worktree.ErrBranchTaken, fmt.Sprintf("choose another name, or see what a removed box left with: git for-each-ref refs/heads/%s refs/%[1]s", branch)},
		{worktree.ErrDetached, rejoinHint(name)},
		{worktree.ErrMidOperation, "finish or abort it first (git status says how), or use --worktree"},
		{worktree.ErrSymlink, "replace the symlink with what it leads to"},
	} {
		if errors.Is(err, known.err) {
			hint = known.hint
		}
	}
	return withHint(err, hint)
}
