//go:build linux

package box

import (
	"context"
	"errors"
	"slices"

	"box/box/internal/engine"
)

// reuse returns the ids of the old containers that match specs, stopped, and
// removes the others. Reuse is faster, and keeps what was written outside home.
func (l *launch) reuse(ctx context.Context, old []engine.Container, specs []engine.Spec) ([]string, error) {
	ids := make([]string, len(specs))
	for i, spec := range specs {
		delete(spec.Labels, labelSpec)
		spec.Labels[labelSpec] = digest(spec)
		for _, c := range old {
			if c.Labels[labelSpec] == spec.Labels[labelSpec] {
				ids[i] = c.ID
			}
		}
	}
	matches := slices.Clone(ids)
	return ids, errors.Join(inParallel(len(old), func(i int) error {
		id := old[i].ID
		if which := slices.Index(matches, id); which >= 0 && l.restartable(ctx, old[i], which == 0) {
			return nil
		} else if which >= 0 {
			ids[which] = ""
		}
		l.carrySetupOver(ctx, id)
		return l.engine.Remove(ctx, id)
	})...)
}

// restartable stops a container. A box can move the folders above its mount
// points, so its guest must have ended in good order, which says that it didn't.
func (l *launch) restartable(ctx context.Context, c engine.Container, isGuest bool) bool {
	if !isGuest {
		return l.engine.Stop(ctx, c.ID, 0) == nil
	}
	if l.engine.Stop(ctx, c.ID, stopGrace) != nil {
		return false
	}
	status, err := l.engine.Wait(ctx, c.ID)
	return err == nil && status == 0
}
