//go:build linux

package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"box/worktree/safefile"
)

const (
	lockPoll     = time.Millisecond
	lockPatience = 2 * time.Second
	lockSuffix   = ".lock"
	// draftSuffix names the temporary file that holds a locked file's new contents.
	// Git ignores a name that ends in .lock, and the ~ keeps it apart from the lock of
	// any ref.
	draftSuffix = "~.lock"
)

var errBusy = errors.New("another git command is using the project")

// gitLock is a lock file as git takes them: NAME.lock. Unlike git's own, it contains
// [lockMark] and has an flock on it, so box can tell when it is stale.
type gitLock struct {
	dir  folder
	name string
	file *os.File
}

// lockMark is the text of box's lock files. It names the machine, because an flock may
// not be visible from another one.
func lockMark() string {
	machine, _ := os.Hostname()
	return "locked by box on " + machine + "\n"
}

func (f folder) lock(name string) (*gitLock, error) {
	for start := time.Now(); ; time.Sleep(lockPoll) {
		err := f.mkdir(filepath.Dir(name))
		if err == nil {
			var file *os.File
			if file, err = f.createMarked(name + lockSuffix); err == nil {
				return &gitLock{f, name, file}, nil
			}
			if errors.Is(err, fs.ErrExist) {
				f.breakStaleLock(name)
				err = fmt.Errorf("%w: %q exists", errBusy, f.path(name+lockSuffix))
			}
		}
		// Retry on ErrNotExist too: git removes empty folders under refs, and may have
		// removed the new one.
		if !errors.Is(err, errBusy) && !errors.Is(err, fs.ErrNotExist) || time.Since(start) > lockPatience {
			return nil, err
		}
	}
}

// createMarked creates a lock file and marks it. Where the file system supports
// O_TMPFILE, the file is marked before it appears under its name.
func (f folder) createMarked(name string) (*os.File, error) {
	dir, err := f.root.OpenFile(f.rel(filepath.Dir(name)), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if fd, err := unix.Openat(int(dir.Fd()), ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o666); err == nil {
		file := mark(os.NewFile(uintptr(fd), name))
		if unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", fd), int(dir.Fd()), filepath.Base(name), unix.AT_SYMLINK_FOLLOW) == nil {
			return file, nil
		}
		file.Close()
	}
	file, err := f.root.OpenFile(f.rel(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return mark(file), nil
}

// mark takes an flock on file and writes [lockMark] to it. If that fails, the file
// still works as an ordinary git lock.
func mark(file *os.File) *os.File {
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_, _ = file.WriteString(lockMark())
	}
	return file
}

// replace gives the locked file new contents. The zero value removes the file.
func (l *gitLock) replace(content file) error {
	if content.data == nil {
		return l.dir.remove(l.name)
	}
	draft := l.dir.rel(l.name + draftSuffix)
	return safefile.ReplaceIn(l.dir.root, l.dir.rel(l.name), bytes.NewReader(content.data), safefile.Options{Perm: 0o666, Modified: content.modified, Temp: draft})
}

func (l *gitLock) release() {
	_ = l.dir.remove(l.name + lockSuffix)
	l.file.Close()
}

// breakStaleLock removes the lock on name if the box process that took it has died.
func (f folder) breakStaleLock(name string) {
	found, err := f.root.Lstat(f.rel(name + lockSuffix))
	if err != nil || !found.Mode().IsRegular() || found.Size() != int64(len(lockMark())) {
		return
	}
	file, err := f.root.OpenFile(f.rel(name+lockSuffix), os.O_RDWR|unix.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxLine))
	if string(text) != lockMark() || unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return
	}
	// Check that it is still the same file. The holder may have released the lock
	// normally, and another process taken a new one.
	held, _ := file.Stat()
	if now, err := f.root.Lstat(f.rel(name + lockSuffix)); err == nil && os.SameFile(held, now) {
		_ = f.remove(name + draftSuffix)
		_ = f.remove(name + lockSuffix)
	}
}

// breakStaleLocks calls breakStaleLock for every file that box locks in a git directory.
func (f folder) breakStaleLocks() {
	f.watch = nil
	for _, name := range []string{"index", "HEAD", "packed-refs"} {
		f.breakStaleLock(name)
	}
	_ = f.walk("refs", func(path string, _ bool) (bool, error) {
		if name, ok := strings.CutSuffix(path, lockSuffix); ok {
			f.breakStaleLock(name)
			removeEmptyParents(f, name)
		}
		return true, nil
	})
}
