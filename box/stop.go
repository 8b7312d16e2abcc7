//go:build linux

package box

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/worktree/lock"
)

// stopGrace is longer than the guest gives its processes.
const stopGrace = 4 * time.Second

// Stop ends every process in a box. Its home and its work stay.
func Stop(ctx context.Context, name string, r Reporter) error {
	ctx = r.watchLocks(ctx)
	s, lock, err := awaitBox(ctx, name, r)
	if err != nil {
		return err
	}
	defer lock.Close()
	rec, err := s.load()
	if err != nil {
		return errors.Join(s.stop(ctx, &record{}), err)
	}
	if err := s.stop(ctx, rec); err != nil {
		return err
	}
	s.collect(ctx, rec, r)
	s.endRun(ctx, rec, r)
	return s.releaseProject(ctx, rec)
}

func (s state) stop(ctx context.Context, rec *record) error {
	err := s.onEngine(ctx, rec.Engine, func(e engine.Engine) error {
		containers, err := s.containers(ctx, e)
		containers = slices.DeleteFunc(containers, func(c engine.Container) bool { return !c.Running })
		return errors.Join(append(inParallel(len(containers), func(i int) error { return e.Stop(ctx, containers[i].ID, stopGrace) }), err)...)
	})
	if err != nil {
		return problem("look for the cause with: box doctor", "can't stop %s: %s: %w", s.name, rec.Engine, err)
	}
	return os.RemoveAll(s.file(runningFile))
}

// onEngine calls use with the named engine or, if the name is lost, with each that answers.
func (h *host) onEngine(ctx context.Context, name string, use func(engine.Engine) error) error {
	var errs []error
	for _, candidate := range engine.Names() {
		if name != "" && name != candidate {
			continue
		}
		if e, err := h.connectEngine(ctx, candidate); err == nil {
			errs = append(errs, use(e))
		} else if name != "" {
			return err
		}
	}
	return errors.Join(errs...)
}

// releaseProject takes away the empty .git that a project with no repository
// has as a mount point, once no box needs it.
func (s state) releaseProject(ctx context.Context, rec *record) error {
	if entries, err := os.ReadDir(filepath.Join(rec.Project, ".git") + "/"); rec.Worktree || err != nil || len(entries) > 0 {
		return nil //nolint:nilerr // Then it is not a mount point of ours.
	}
	held, err := lock.Folder(ctx, lock.State, s.stateDir)
	if err != nil {
		return err
	}
	defer held.Close()
	if slices.ContainsFunc(s.statesOf(rec.Project), func(other state) bool {
		return other.busy() || other.name != s.name && disk.Held(other.file(busyFile))
	}) {
		return nil
	}
	return s.repo(rec).Release()
}
