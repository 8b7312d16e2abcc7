//go:build linux

package box

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/removed"
	"box/worktree/lock"
)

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
	errs = append(errs, h.purgeExpired())
	// The lock keeps out a box or a gate that is being made. Trash can be large, and needs none.
	errs = append(errs, h.deleteFolders(func(s state) bool { return removed.IsTrash(s.name) }))
	held, err := lock.Folder(ctx, lock.State, h.stateDir)
	if err == nil {
		defer held.Close()
		err = h.deleteFolders(func(s state) bool {
			return s.name == draftName || strings.HasPrefix(s.name, gatePrefix) && !s.isLiveGate()
		})
	} else if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return errors.Join(append(errs, err, context.Cause(ctx))...)
}

// deleteFolders deletes the entries of the state folder that match.
func (h *host) deleteFolders(match func(state) bool) (err error) {
	entries, _ := os.ReadDir(h.stateDir)
	for _, entry := range entries {
		if s := (state{h, entry.Name()}); match(s) {
			err = errors.Join(err, disk.RemoveAll(s.file("")))
		}
	}
	return err
}

// purgeExpired deletes the removed boxes whose week is over.
func (h *host) purgeExpired() error {
	_, err := removed.Purge(h.stateDir, time.Now().Add(-removed.Lifetime))
	return err
}
