//go:build linux

package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
)

// advance moves HEAD to a commit, and replaces the index old by next unless that is empty.
func (h *checkout) advance(ctx context.Context, old index, next file, to, why string) error {
	lock, err := h.lockIndex(old)
	if err != nil {
		return err
	}
	defer lock.release()
	return h.advanceLocked(ctx, lock, old, next, to, why)
}

// advanceLocked replaces the index first. Killed between the two, it leaves the
// commit's changes staged, rather than their reversal.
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

// lockIndex locks the host's index, which must still be old.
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
