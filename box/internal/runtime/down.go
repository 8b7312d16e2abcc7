//go:build linux

package runtime

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"box/box/internal/async"
	"box/box/internal/engine"
	"box/box/internal/host"
	"box/box/internal/store"
	"box/worktree/hint"
)

// stopGrace is longer than the time that the guest gives its own processes.
const stopGrace = 4 * time.Second

func (c Containers) list(ctx context.Context) ([]engine.Container, error) {
	return c.Engine.List(ctx, store.LabelName+"="+c.Box.Name, store.LabelOwner+"="+c.Box.Host.Owner())
}

// Remove removes the containers.
func (c Containers) Remove(ctx context.Context) error {
	found, err := c.list(ctx)
	return errors.Join(err, removeEach(ctx, c.Engine, found))
}

func removeEach(ctx context.Context, e engine.Engine, found []engine.Container) error {
	return errors.Join(async.Each(len(found), func(i int) error { return e.Remove(ctx, found[i].ID) })...)
}

// Stop stops a box's containers on the named engine, or on every engine if the name is empty.
func Stop(ctx context.Context, b store.Box, engineName string) error {
	err := OnEngine(ctx, b.Host, engineName, func(e engine.Engine) error {
		found, err := Containers{b, e}.list(ctx)
		found = slices.DeleteFunc(found, func(c engine.Container) bool { return !c.Running })
		return errors.Join(append(async.Each(len(found), func(i int) error { return e.Stop(ctx, found[i].ID, stopGrace) }), err)...)
	})
	if err != nil {
		return hint.Errorf("look for the cause with: box doctor", "can't stop %s: %s: %w", b.Name, engineName, err)
	}
	return b.ClearRunning()
}

// Remove removes a box's containers from the named engine, or from every engine if the name is empty.
func Remove(ctx context.Context, b store.Box, engineName string) error {
	return OnEngine(ctx, b.Host, engineName, func(e engine.Engine) error { return Containers{b, e}.Remove(ctx) })
}

// RemoveOrphans removes the user's containers that belong to no box and to no running build.
// It looks on BOX_ENGINE, or on every engine. An engine that doesn't answer is no error.
func RemoveOrphans(ctx context.Context, h *host.Host) error {
	err := OnEngine(ctx, h, os.Getenv("BOX_ENGINE"), func(e engine.Engine) error {
		found, err := e.List(ctx, store.LabelOwner+"="+h.Owner())
		found = slices.DeleteFunc(found, func(c engine.Container) bool {
			b := store.Box{Host: h, Name: c.Labels[store.LabelName]}
			return store.CheckName(b.Name) == nil && b.Exists() || b.IsBuild() && b.HasClient()
		})
		return errors.Join(err, removeEach(ctx, e, found))
	})
	if IsEngineError(err) {
		return nil
	}
	return err
}
