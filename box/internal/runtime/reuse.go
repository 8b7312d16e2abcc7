//go:build linux

package runtime

import (
	"context"
	"maps"
	"slices"

	"box/box/internal/async"
	"box/box/internal/digest"
	"box/box/internal/disk"
	"box/box/internal/engine"
)

// labelSpec holds a digest of the spec that a container was created from.
const labelSpec = "box.spec"

func withDigest(spec engine.Spec) engine.Spec {
	sum := digest.Of(spec)
	spec.Labels = maps.Clone(spec.Labels)
	spec.Labels[labelSpec] = sum
	return spec
}

// reuse stops the old containers that match specs and returns their ids, with "" where there
// is none. The others are unfit, and must be removed. Reuse is faster, and keeps what the box wrote outside its home.
func (c Containers) reuse(ctx context.Context, old []engine.Container, specs []engine.Spec) (ids []string, unfit []engine.Container) {
	ids = make([]string, len(specs))
	for i, spec := range specs {
		for _, container := range old {
			if container.Labels[labelSpec] == spec.Labels[labelSpec] {
				ids[i] = container.ID
			}
		}
	}
	matches, stale := slices.Clone(ids), make([]bool, len(old))
	async.Each(len(old), func(i int) error {
		which := slices.Index(matches, old[i].ID)
		if stale[i] = which < 0 || !c.stopForReuse(ctx, old[i].ID, which == 0 || isService(old[i])); !stale[i] {
			return nil
		} else if which >= 0 {
			ids[which] = ""
		}
		c.carrySetupOver(ctx, old[i].ID)
		return nil
	})
	for i, container := range old {
		if stale[i] {
			unfit = append(unfit, container)
		}
	}
	return ids, unfit
}

// stopForReuse stops a container and reports whether it is safe to start again. A box can
// move the folders above its mount points. The guest, like a service's PID 1, exits 0 only after checking that it didn't.
func (c Containers) stopForReuse(ctx context.Context, id string, isGuest bool) bool {
	if !isGuest {
		return c.Engine.Stop(ctx, id, 0) == nil
	}
	if c.Engine.Stop(ctx, id, stopGrace) != nil {
		return false
	}
	status, err := c.Engine.Wait(ctx, id)
	return err == nil && status == 0
}

// carrySetupOver is called before a container is removed. If the create-time commands ran
// in it and wrote only to the project and the home, as most do, the next container need not repeat them.
func (c Containers) carrySetupOver(ctx context.Context, id string) {
	progress := c.Box.SetupProgress()
	if progress.Container != id {
		return
	}
	// An engine makes the mount points and their parents itself, so those are no loss.
	byEngine := append([]string{"/run", "/etc/mtab"}, progress.Targets...)
	wouldLose := func(name string) bool {
		return !slices.ContainsFunc(byEngine, func(target string) bool { return disk.Overlap(name, target) })
	}
	if changed, err := c.Engine.Changes(ctx, id); err == nil && !slices.ContainsFunc(changed, wouldLose) {
		progress.Container, progress.Targets = "", nil
		_ = c.Box.SaveSetupProgress(progress) // at worst the commands run again
	}
}
