//go:build linux

package worktree

import (
	"bytes"
	"cmp"
	"context"
)

// advance moves HEAD to a commit, and replaces the index old by next unless that is empty.
func (h *checkout) advance(ctx context.Context, old index, next file, to, why string) error {
	lock, err := h.lockIndex(old)
	if err != nil {
		return err
	}
	defer lock.release()
	return h.advanceLocked(ctx, lock, next, to, why)
}

func (h *checkout) advanceLocked(ctx context.Context, lock *gitLock, next file, to, why string) error {
	if !h.settings.reftable() {
		if head, err := h.own.readLine("HEAD"); err != nil || head != h.refs["HEAD"] {
			return cmp.Or(err, errMoved)
		}
	}
	if err := h.setRef(context.WithoutCancel(ctx), h.refs.headRef(), to, why); err != nil || next.data == nil {
		return err
	}
	return lock.commit(next)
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
