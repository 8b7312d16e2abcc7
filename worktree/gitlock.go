//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lockPoll     = time.Millisecond
	lockPatience = 2 * time.Second
	lockSuffix   = ".lock"
	// draftSuffix is on a locked file's next contents. Git passes over it, and no ref has it.
	draftSuffix = "~.lock"
)

var errBusy = errors.New("another git command is using the project")

// gitLock is git's own lock on a file: NAME.lock. Unlike git's, ours can be
// known to be stale, as it has [lockMark] in it and an flock on it.
type gitLock struct {
	dir  folder
	name string
	file *os.File
}

// lockMark names the machine, since an flock may not be seen from another.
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
		// Git removes empty folders of refs, so the new one may be gone again.
		if !errors.Is(err, errBusy) && !errors.Is(err, fs.ErrNotExist) || time.Since(start) > lockPatience {
			return nil, err
		}
	}
}

// createMarked marks the file before it has its name, where the file system can.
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

// mark may fail: the file is then a lock like any of git's.
func mark(file *os.File) *os.File {
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_, _ = file.WriteString(lockMark())
	}
	return file
}

// replace gives the locked file new contents, or removes it if they are the zero value.
func (l *gitLock) replace(content file) error {
	if content.data == nil {
		return l.dir.remove(l.name)
	}
	root, draft := l.dir.root, l.dir.rel(l.name+draftSuffix)
	_ = root.Remove(draft)
	out, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.Write(content.data)
	if err = errors.Join(err, out.Close()); err == nil && !content.modified.IsZero() {
		err = root.Chtimes(draft, content.modified, content.modified)
	}
	if err == nil {
		err = root.Rename(draft, l.dir.rel(l.name))
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}

func (l *gitLock) release() {
	_ = l.dir.remove(l.name + lockSuffix)
	l.file.Close()
}

// breakStaleLock removes the lock on name if a box process took it and is gone.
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
	// Its holder may have let go in good order, and another taken its place.
	held, _ := file.Stat()
	if now, err := f.root.Lstat(f.rel(name + lockSuffix)); err == nil && os.SameFile(held, now) {
		_ = f.remove(name + draftSuffix)
		_ = f.remove(name + lockSuffix)
	}
}

// breakStaleLocks does that for every lock that box takes in a git directory.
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
