//go:build linux

package worktree

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// makeMountPoint gives a project without a .git an empty one to mount over.
func (p Private) makeMountPoint() error {
	if p.Worktree {
		return p.restorePointer()
	}
	if _, err := os.Lstat(p.dotGit()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if p.unpark() == nil {
		return nil
	}
	if err := os.Mkdir(p.dotGit(), 0o750); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (p Private) unpark() error {
	return unix.Renameat2(unix.AT_FDCWD, p.parkedFolder(), unix.AT_FDCWD, p.dotGit(), unix.RENAME_NOREPLACE)
}

// Release takes away the empty .git that Sync made in a project without one.
//
// All boxes of a project share that folder, and taking it away uncovers .git in
// each. Call Release only while no process runs in any of them.
func (p Private) Release() error {
	if p.Worktree || !isEmptyFolder(p.dotGit()) {
		return nil
	}
	// A rename keeps the mount alive in a waiting container; rmdir detaches it.
	if unix.Rename(p.dotGit(), p.parkedFolder()) == nil {
		if isEmptyFolder(p.parkedFolder()) {
			return nil
		}
		return p.unpark() // the user's git init got in between
	}
	err := unix.Rmdir(p.dotGit())
	if err == nil || absent(err) || errors.Is(err, unix.ENOTEMPTY) {
		return nil
	}
	return &fs.PathError{Op: "remove", Path: p.dotGit(), Err: err}
}
