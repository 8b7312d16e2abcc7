//go:build linux

package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const lockPoll = time.Millisecond

// lock keeps two processes from changing one box's state at once. Git's locks
// are taken only under it, so it also clears those of a holder that was killed.
func (p Private) lock(ctx context.Context) (unlock func(), err error) {
	_, unlock, err = p.lockToShare(ctx)
	return unlock, err
}

// lockToShare is lock, with a file by which a child keeps it even if this process is killed.
func (p Private) lockToShare(ctx context.Context) (f *os.File, unlock func(), err error) {
	if f, err = os.OpenFile(p.lockFile(), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, nil, err
	}
	for {
		err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			break
		}
		if !errors.Is(err, unix.EWOULDBLOCK) || ctx.Err() != nil {
			f.Close()
			return nil, nil, errors.Join(ctx.Err(), err)
		}
		time.Sleep(lockPoll)
	}
	if errors.Is(os.Link(p.lockFile(), p.heldFile()), os.ErrExist) {
		p.breakStaleLocks()
	}
	return f, func() {
		_ = os.Remove(p.heldFile())
		f.Close()
	}, nil
}

// heldFile exists from lock to unlock.
func (p Private) heldFile() string { return filepath.Join(p.Dir, "held") }

// recoverLocks clears up after a killed holder of the lock, at no cost if there was none.
func (p Private) recoverLocks(ctx context.Context) {
	if _, err := os.Lstat(p.heldFile()); err != nil {
		return
	}
	if unlock, err := p.lock(ctx); err == nil {
		unlock()
	}
}

func (p Private) breakStaleLocks() {
	r, _ := p.locateProject(nil)
	if r == nil {
		return
	}
	defer r.close()
	r.common.breakStaleLocks()
	r.common.sub(p.registration()).breakStaleLocks()
	names, _ := modules(r.own)
	for _, name := range names {
		r.own.sub(name).breakStaleLocks()
	}
}

// Unlock removes the locks that git left in the private directory when it was
// killed with its command. No process may be running in the box.
func (p Private) Unlock() {
	box, err := openFolder(p.gitDir(), nil)
	if err != nil {
		return
	}
	defer box.close()
	_ = box.walk(".", func(path string, isDir bool) (bool, error) {
		if !isDir && strings.HasSuffix(path, lockSuffix) {
			_ = box.remove(path) // else git will name it
		}
		return within(path, "./refs") || path == "./reftable", nil
	})
}
