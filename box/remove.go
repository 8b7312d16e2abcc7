//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/worktree/lock"
)

// trashPrefix marks a state folder that is being deleted. It is no box any more.
const trashPrefix = ".removed-"

// Remove removes a box with its containers, home, worktree and checkpoints, but
// never touches the project's files. Its branch stays if that has commits.
// Without force, a box that holds other work, or might, is kept and the error
// is [ErrHasWork].
func Remove(ctx context.Context, name string, force bool, r Reporter) error {
	s, lock, err := awaitBox(ctx, name, r)
	if err != nil {
		return err
	}
	defer lock.Close()
	return s.remove(ctx, force, r)
}

func (s state) remove(ctx context.Context, force bool, r Reporter) error {
	rec, err := s.load()
	if err != nil && !force {
		return fmt.Errorf("%w: %w", ErrHasWork, err)
	} else if err != nil {
		rec = &record{}
	}
	rescue := func() error {
		if rec.Project == "" || rec.Removing {
			return nil
		}
		if s.collect(ctx, rec, r); force {
			return nil
		}
		return s.checkNoWork(ctx, rec)
	}
	if err := rescue(); err != nil {
		return err
	}
	if s.busy() {
		// It may work on until it has stopped.
		if err := s.stop(ctx, rec); err != nil && !force {
			return err
		}
		if err := rescue(); err != nil {
			return err
		}
	}
	kept, err := s.destroy(ctx, rec, force)
	if err == nil && rec.Worktree && s.checkProjectExists(rec) != nil {
		r.notice("the project is gone; if it was moved, clean up there with: git worktree prune")
	}
	if len(kept) > 0 {
		r.notice(fmt.Sprintf("the work of %s stays on %s", s.name, strings.Join(kept, ", ")))
	}
	return err
}

func (s state) checkNoWork(ctx context.Context, rec *record) error {
	discard := "or discard it with: box rm --force " + s.name
	look := "look with: box shell --name " + s.name + "; " + discard
	if s.checkProjectExists(rec) != nil {
		look = "move the project back to " + rec.Project + ", " + discard
	}
	repo := s.repo(rec)
	commits, err := repo.Commits(ctx)
	var files int
	if err == nil && rec.Worktree {
		files, err = repo.Uncommitted(ctx)
	}
	for _, e := range uncommittedHooks(repo.HookEdits(ctx)) {
		files, err = files+1, errors.Join(err, e.Err)
	}
	switch {
	case err != nil:
		return problem(look, "%w %s: can't tell whether it holds work: %w", ErrHasWork, s.name, err)
	case commits > 0:
		return problem(look, "%w %s: it has commits that could not be brought back (%d)", ErrHasWork, s.name, commits)
	case files > 0:
		return problem(fmt.Sprintf("review it with: box diff %s; keep it with: box merge %[1]s; %s", s.name, discard), "%w %s: it has uncommitted work", ErrHasWork, s.name)
	}
	return nil
}

// destroy can be interrupted at any point and run again. It returns the refs that stay.
func (s state) destroy(ctx context.Context, rec *record, force bool) (kept []string, err error) {
	if rec.Engine != "" || rec.Project == "" {
		if err := s.removeContainers(ctx, rec.Engine); err != nil && !force {
			return nil, problem("see box doctor, or remove only its files with: box rm --force "+s.name, "can't remove the containers of %s: %s: %w", s.name, rec.Engine, err)
		}
	}
	if err := os.RemoveAll(s.file(runningFile)); err != nil {
		return nil, err
	}
	if rec.Project != "" {
		rec.Removing, rec.Shared = true, false
		_ = s.save(rec)                // a full disk must not prevent making room
		_ = s.releaseProject(ctx, rec) // at worst an empty folder stays
		if kept, err = s.repo(rec).Discard(ctx); err != nil && !force {
			return kept, problem("try again, or leave its refs behind with: box rm --force "+s.name, "can't take %s out of the project's .git: %w", s.name, err)
		}
	}
	trash := filepath.Join(s.stateDir, trashPrefix+s.name)
	if err := disk.RemoveAll(trash); err != nil {
		return kept, err
	}
	if err := os.Rename(s.file(""), trash); err != nil {
		return kept, err
	}
	return kept, disk.RemoveAll(trash)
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

// RemoveLeftovers removes the containers and files that belong to no box, as a
// crash can leave them. It looks on every engine that answers, or on BOX_ENGINE.
func RemoveLeftovers(ctx context.Context) error {
	h, err := newHost()
	if err != nil {
		return err
	}
	errs := []error{h.onEngine(ctx, os.Getenv("BOX_ENGINE"), func(e engine.Engine) error {
		containers, err := e.List(ctx, labelOwner+"="+h.owner())
		containers = slices.DeleteFunc(containers, func(c engine.Container) bool {
			s := state{h, c.Labels[labelName]}
			return checkName(s.name) == nil && s.exists() || s.isLiveGate()
		})
		return errors.Join(err, removeEach(ctx, e, containers))
	})}
	if _, unreachable := errors.AsType[engineFault](errs[0]); unreachable {
		errs = nil
	}
	if held, err := lock.Folder(ctx, lock.State, h.stateDir); err == nil {
		defer held.Close()
	}
	entries, _ := os.ReadDir(h.stateDir)
	for _, entry := range entries {
		if s := (state{h, entry.Name()}); s.name == draftName || strings.HasPrefix(s.name, trashPrefix) || strings.HasPrefix(s.name, gatePrefix) && !s.isLiveGate() {
			errs = append(errs, disk.RemoveAll(s.file("")))
		}
	}
	return errors.Join(errs...)
}
