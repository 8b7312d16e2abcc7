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
)

// trashPrefix marks a state folder that is being deleted. It is no box any more.
const trashPrefix = ".removed-"

// Remove removes a box with its containers and its home, but never touches its
// project. Without force, a box that holds commits, or might, is kept and the
// error is [ErrHasWork].
func Remove(ctx context.Context, name string, force bool) error {
	s, err := findState(name)
	if err != nil {
		return err
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	return s.remove(ctx, force)
}

func (s state) remove(ctx context.Context, force bool) error {
	rec, err := s.load()
	if err != nil {
		if !force {
			return fmt.Errorf("%w: %w", ErrHasWork, err)
		}
		rec = &record{}
	}
	if !force {
		if err := s.checkNoWork(ctx, rec); err != nil {
			return err
		}
	}
	if s.busy() {
		// It may commit until it has stopped.
		if err := s.stop(ctx, rec); err != nil && !force {
			return err
		}
		if err := s.checkNoWork(ctx, rec); err != nil && !force {
			return err
		}
	}
	return s.destroy(ctx, rec, force)
}

func (s state) checkNoWork(ctx context.Context, rec *record) error {
	discard := "discard with: box rm --force " + s.name
	switch n, err := s.repo(rec).Commits(ctx); {
	case err != nil:
		return problem(discard, "%w %s: can't tell whether it has commits: %w", ErrHasWork, s.name, err)
	case n > 0:
		fetch := fmt.Sprintf("box run --name %s -- git bundle create -q - --all >~/%[1]s.bundle && git fetch ~/%[1]s.bundle 'refs/heads/*:refs/heads/%[1]s/*'", s.name)
		return problem("fetch with: "+fetch+"; or "+discard, "%w %s: it has commits that the project lacks (%d)", ErrHasWork, s.name, n)
	}
	return nil
}

// destroy can be interrupted at any point and run again.
func (s state) destroy(ctx context.Context, rec *record, force bool) error {
	if rec.Engine != "" || rec.Project == "" {
		if err := s.removeContainers(ctx, rec.Engine); err != nil && !force {
			return problem("see box doctor, or remove only its files with: box rm --force "+s.name, "can't remove the containers of %s: %s: %w", s.name, rec.Engine, err)
		}
	}
	if err := os.RemoveAll(s.file(runningFile)); err != nil {
		return err
	}
	if rec.Project != "" {
		_ = s.releaseProject(ctx, rec) // at worst an empty folder stays
	}
	trash := filepath.Join(s.stateDir, trashPrefix+s.name)
	if err := disk.RemoveAll(trash); err != nil {
		return err
	}
	if err := os.Rename(s.file(""), trash); err != nil {
		return err
	}
	return disk.RemoveAll(trash)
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
			s, err := h.state(c.Labels[labelName])
			return err == nil && s.exists()
		})
		return errors.Join(err, removeEach(ctx, e, containers))
	})}
	if _, unreachable := errors.AsType[engineFault](errs[0]); unreachable {
		errs = nil
	}
	entries, _ := os.ReadDir(h.stateDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), trashPrefix) {
			errs = append(errs, disk.RemoveAll(filepath.Join(h.stateDir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}
