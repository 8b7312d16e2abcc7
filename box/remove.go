//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/removed"
	"box/worktree"
	"box/worktree/checkpoint"
)

// Remove removes a box with its containers, home and worktree, but never
// touches the project's files. Its branch stays if that has commits.
// Without force, a box that holds other work, or might, is kept and the error
// is [ErrHasWork]. Either way, [Restore] can bring back its commits and
// uncommitted files for a week.
func Remove(ctx context.Context, name string, force bool, r Reporter) error {
	s, lock, err := awaitBox(ctx, name, r)
	if err != nil {
		return err
	}
	defer lock.Close()
	kept, err := s.remove(ctx, force, r)
	if kept == nil {
		return err
	}
	if _, damaged := s.removedState(*kept).load(); damaged != nil {
		r.notice(fmt.Sprintf("for a week, the git directory and files of %s stay in %s", name, s.removedState(*kept).file(repoFolder)))
	} else {
		r.notice(fmt.Sprintf("for a week, you can bring %s back with: box restore %s", name, kept.ID()))
	}
	return err
}

// remove returns what is kept of the box, if anything.
func (s state) remove(ctx context.Context, force bool, r Reporter) (*removed.Box, error) {
	rec, err := s.load()
	if err != nil && !force {
		return nil, fmt.Errorf("%w: %w", ErrHasWork, err)
	} else if err != nil {
		rec = &record{}
	}
	collect := func() {
		if rec.Project != "" && !rec.Removing {
			s.collect(ctx, rec, r)
		}
	}
	// destroy decides. This early look only spares a box that will be kept from being stopped.
	if collect(); !force {
		if err := s.checkNoWork(ctx, rec); err != nil {
			return nil, err
		}
	}
	if s.busy() {
		if err := s.stop(ctx, rec); err != nil && !force {
			return nil, err
		}
		collect()
	}
	if rec.Project != "" {
		_ = s.checkpoints(rec).End(ctx) // the history must have the run that was just stopped
	}
	_ = s.purgeExpired() // box prune reports what can't be deleted
	return s.destroy(ctx, rec, force, r)
}

// destroy can be interrupted at any point and run again. The box stays listed until nothing else is left.
func (s state) destroy(ctx context.Context, rec *record, force bool, r Reporter) (*removed.Box, error) {
	if rec.Engine != "" || rec.Project == "" {
		if err := s.removeContainers(ctx, rec.Engine); err != nil && !force {
			return nil, problem("see box doctor, or remove only its files with: box rm --force "+s.name, "can't remove the containers of %s: %s: %w", s.name, rec.Engine, err)
		}
	}
	if err := os.RemoveAll(s.file(runningFile)); err != nil {
		return nil, err
	}
	repo, hasWork := s.repo(rec), true
	if rec.Project != "" {
		var err error
		if hasWork, err = s.leaveProject(ctx, rec, force, r); err != nil {
			return nil, err
		}
		_ = s.releaseProject(ctx, rec) // at worst an empty folder stays
	}
	if err := s.deleteAllBut(recordFile, repoFolder, checkpointsFolder); err != nil {
		return nil, err
	}
	if _, err := os.Lstat(repo.Dir); err != nil || !hasWork && !repo.HasStored() && !s.changedFiles(rec) {
		if err := errors.Join(removed.Delete(repo.Dir), s.deleteAllBut(recordFile)); err != nil {
			return nil, err
		}
		return nil, removed.Delete(s.file(""))
	}
	kept, err := removed.Add(s.file(""))
	if err != nil {
		return nil, err
	}
	if repo.Dir = s.removedState(kept).file(repoFolder); rec.Worktree && !hasWork {
		_ = repo.DropIgnored(ctx) // at worst they take up space for a week
	}
	return &kept, nil
}

// changedFiles reports whether a run did. The undo history or the worktree may then have a file's last copy.
func (s state) changedFiles(rec *record) bool {
	runs, _ := s.checkpoints(rec).History() // one that can't be read can't be undone
	return slices.ContainsFunc(runs, func(r checkpoint.Run) bool { return !r.CachesOnly })
}

// leaveProject decides that the box may go, and takes its refs out of the
// project. No other box can change the project in between. It reports whether
// force overruled that the box has work.
func (s state) leaveProject(ctx context.Context, rec *record, force bool, r Reporter) (hasWork bool, err error) {
	repo := s.repo(rec)
	ctx, unlock, err := repo.LockProject(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if err = s.checkNoWork(ctx, rec); err != nil && (!force || ctx.Err() != nil) {
		return false, err
	}
	hasWork = err != nil
	rec.Removing, rec.Shared = true, false
	_ = s.save(rec) // a full disk must not prevent making room
	kept, err := repo.Discard(ctx)
	if err != nil && (!force || ctx.Err() != nil) {
		return false, problem("try again, or leave its refs behind with: box rm --force "+s.name, "can't take %s out of the project's .git: %w", s.name, err)
	}
	if rec.Worktree && s.checkProjectExists(rec) != nil {
		r.notice("the project is gone; if it was moved, clean up there with: git worktree prune")
	}
	if len(kept) > 0 {
		r.notice(fmt.Sprintf("the work of %s stays on %s", s.name, strings.Join(kept, ", ")))
	}
	return hasWork, nil
}

// checkNoWork explains why the box must stay, or returns nil.
func (s state) checkNoWork(ctx context.Context, rec *record) error {
	repo := s.repo(rec)
	work, err := repo.Work(ctx)
	if err == nil && work == (worktree.Work{}) {
		return nil
	}
	lost, detached := s.checkProjectExists(rec) != nil, repo.Detached(ctx)
	why, next := "", "look with: box shell --name "+s.name
	switch {
	case work.Operation != "":
		why, next = "it is in the middle of a "+work.Operation, "finish or abort that in: box shell --name "+s.name
	case work.Commits > 0:
		why = fmt.Sprintf("it has commits that the project lacks (%d)", work.Commits)
	case err != nil && (lost || detached):
		why = "its project is gone or was replaced, so it may hold the only copy of its work"
	case err != nil:
		why = "can't tell whether it holds work: " + err.Error()
	case work.Files > 0 && (rec.Worktree || len(repo.HookEdits(ctx)) > 0):
		why, next = "it has uncommitted work", fmt.Sprintf("review it with: box diff %s; keep it with: box merge %[1]s", s.name)
	case work.Files > 0:
		why, next = "it has staged changes that exist nowhere else", "see them with: box run --name "+s.name+" -- git diff --cached"
	case work.Worktree != "":
		why = "git in it has added the worktree " + work.Worktree + ", which may have uncommitted work"
		next = "save that, then run git worktree remove in: box shell --name " + s.name
	default:
		why, next = "its git directory has "+work.Unknown+", which may be work", "move that away, or delete it"
	}
	if lost {
		next = "move the project back to " + rec.Project
	} else if rec.Removing || detached {
		next = rejoinHint(s.name)
	}
	return problem(next+"; or discard it with: box rm --force "+s.name, "%w %s: %s", ErrHasWork, s.name, why)
}

// deleteAllBut empties the box's state folder.
func (s state) deleteAllBut(keep ...string) error {
	entries, err := os.ReadDir(s.file(""))
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) {
			err = errors.Join(err, disk.RemoveAll(s.file(entry.Name())))
		}
	}
	return err
}

func (s state) removeContainers(ctx context.Context, name string) error {
	return s.onEngine(ctx, name, func(e engine.Engine) error { return s.removeFrom(ctx, e) })
}

func (s state) removeFrom(ctx context.Context, e engine.Engine) error {
	containers, err := s.containers(ctx, e)
	return errors.Join(err, removeEach(ctx, e, containers))
}

func removeEach(ctx context.Context, e engine.Engine, containers []engine.Container) error {
	return errors.Join(inParallel(len(containers), func(i int) error { return e.Remove(ctx, containers[i].ID) })...)
}
