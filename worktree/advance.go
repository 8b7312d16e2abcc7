//go:build linux

package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
)

// advance moves HEAD to the commit to. It also replaces the index old with next,
// unless next is empty.
func (h *checkout) advance(ctx context.Context, old index, next file, to, why string) error {
	lock, err := h.lockIndex(old)
	if err != nil {
		return err
	}
	defer lock.release()
	return h.advanceLocked(ctx, lock, old, next, to, why)
}

// advanceLocked is advance for a caller that holds the index's lock. It replaces the
// index before it moves HEAD. A kill in between then leaves the commit's changes
// staged, where the other order would stage their reversal.
func (h *checkout) advanceLocked(ctx context.Context, lock *gitLock, old index, next file, to, why string) error {
	if !h.settings.reftable() {
		if head, err := h.own.readLine("HEAD"); err != nil || head != h.refs["HEAD"] {
			return cmp.Or(err, errMoved)
		}
	}
	if next.data != nil {
		if err := lock.replace(next); err != nil {
			return err
		}
	}
	err := h.setRef(context.WithoutCancel(ctx), h.refs.headRef(), to, why)
	if err != nil && next.data != nil {
		return errors.Join(err, lock.replace(old.main))
	}
	return err
}

// lockIndex locks the host's index. It fails if the index no longer equals old.
func (h *checkout) lockIndex(old index) (*gitLock, error) {
	lock, err := h.own.lock("index")
	if err != nil {
		return nil, err
	}
	if now, err := h.own.read("index", maxTable); err != nil || !bytes.Equal(now, old.main.data) {
		lock.release()
		return nil, cmp.Or(err, errBusy)
	}
	return lock, nil
}
