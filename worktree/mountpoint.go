//go:build linux

package worktree

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// makeMountPoint makes sure that there is a .git to mount over. A project without one
// gets an empty folder.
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

// Release removes the empty .git that Sync made in a project without one.
//
// All boxes of a project mount over that folder, and removing it uncovers .git in each
// of them. Call Release only while no process runs in any of them.
func (p Private) Release() error {
	if p.Worktree || !isEmptyFolder(p.dotGit()) {
		return nil
	}
	// Prefer a rename, which keeps the mount alive in an idle container. rmdir would detach it.
	if unix.Rename(p.dotGit(), p.parkedFolder()) == nil {
		if isEmptyFolder(p.parkedFolder()) {
			return nil
		}
		return p.unpark() // the user ran git init just before the rename
	}
	err := unix.Rmdir(p.dotGit())
	if err == nil || absent(err) || errors.Is(err, unix.ENOTEMPTY) {
		return nil
	}
	return &fs.PathError{Op: "remove", Path: p.dotGit(), Err: err}
}
