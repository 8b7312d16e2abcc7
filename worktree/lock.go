//go:build linux

package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"box/worktree/lock"
	"box/worktree/safefile"
)

// heldKey is the context key for the locks that [Private.LockProject] took for a Dir.
type heldKey string

// heldLocks returns the files of those locks, and whether ctx came from LockProject.
func (p Private) heldLocks(ctx context.Context) (files []*os.File, ok bool) {
	files, ok = ctx.Value(heldKey(p.Dir)).([]*os.File)
	return files, ok
}

// LockProject stops every other box process from changing the project's branches,
// index and files, and this box's git directory, until unlock is called.
//
// The methods of p take the same locks themselves, unless they are given the returned
// context. Sync and AddWorktree refuse that context.
//
// LockProject writes nothing to the project. It works on a full disk, and without Dir
// or a repository.
func (p Private) LockProject(ctx context.Context) (locked context.Context, unlock func(), err error) {
	if _, ok := p.heldLocks(ctx); ok {
		return ctx, func() {}, nil
	}
	var files []*os.File
	unlockDir := func() {}
	// Go on without the box's lock if its file can't be opened or created. Nobody else
	// can hold it then.
	if own, unlock, err := p.lockToShare(ctx); err == nil {
		files, unlockDir = append(files, own.File()), unlock
	} else if !errors.As(err, new(*fs.PathError)) && !errors.As(err, new(*safefile.Error)) {
		return nil, nil, err
	}
	project, unlockProject, err := p.lockRepository(ctx)
	if err != nil {
		unlockDir()
		return nil, nil, err
	}
	return context.WithValue(ctx, heldKey(p.Dir), append(files, project...)), func() {
		unlockProject()
		unlockDir()
	}, nil
}

// lockRepository takes the project's lock. The caller must hold the box's lock.
func (p Private) lockRepository(ctx context.Context) (files []*os.File, unlock func(), err error) {
	if _, ok := p.heldLocks(ctx); ok {
		return nil, func() {}, nil
	}
	for {
		r, _ := p.locateProject(nil)
		if r == nil {
			return nil, func() {}, nil // nothing to lock; the caller gets the error when it opens the project
		}
		common := r.common.path(".")
		r.close()
		held, err := lock.Folder(ctx, lock.Project, common)
		if err == nil {
			return []*os.File{held.File()}, func() { held.Close() }, nil
		} else if !errors.Is(err, fs.ErrNotExist) { // retry if .git was deleted: it may have been cloned again
			return nil, nil, err
		}
	}
}

// lock takes the box's lock, which keeps two processes from changing one box's state
// at once. Git's lock files are only taken under this lock, so it also removes those
// that a killed holder left behind.
func (p Private) lock(ctx context.Context) (unlock func(), err error) {
	if _, ok := p.heldLocks(ctx); ok {
		return func() {}, nil
	}
	_, unlock, err = p.lockToShare(ctx)
	return unlock, err
}

// lockToShare is like lock, but returns the lock so that the caller can pass it to a
// child process or a goroutine. It fails under LockProject, whose locks can't be
// passed on.
func (p Private) lockToShare(ctx context.Context) (held *lock.Lock, unlock func(), err error) {
	if _, ok := p.heldLocks(ctx); ok {
		return nil, nil, errors.New("a box can't be synced or checked out under LockProject")
	}
	if held, err = lock.File(ctx, lock.GitDir, p.lockFile()); err != nil {
		return nil, nil, err
	}
	if errors.Is(os.Link(p.lockFile(), p.heldFile()), os.ErrExist) {
		p.breakStaleLocks()
	}
	return held, func() {
		_ = os.Remove(p.heldFile())
		held.Close()
	}, nil
}

// heldFile exists while the box's lock is held. If the next holder finds it, the
// previous one was killed.
func (p Private) heldFile() string { return filepath.Join(p.Dir, "held") }

// recoverLocks removes the git lock files of a killed holder of the box's lock. If no
// holder was killed, it costs one lstat.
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

// Unlock removes the lock files that a killed git left in the private directory. No
// process may be running in the box.
func (p Private) Unlock() {
	box, err := openFolder(p.gitDir(), nil)
	if err != nil {
		return
	}
	defer box.close()
	_ = box.walk(".", func(path string, isDir bool) (bool, error) {
		if !isDir && strings.HasSuffix(path, lockSuffix) {
			_ = box.remove(path) // on failure, git's own error names the file
		}
		return within(path, "./refs") || path == "./reftable", nil
	})
}
