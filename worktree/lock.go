//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lockPatience = 2 * time.Second
	lockPoll     = 5 * time.Millisecond
)

var errBusy = errors.New("another git command is using the project")

// lock keeps two processes from changing one box's state at once.
func (p Private) lock(ctx context.Context) (unlock func(), err error) {
	f, err := os.OpenFile(p.lockFile(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { f.Close() }, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) || ctx.Err() != nil {
			f.Close()
			return nil, errors.Join(ctx.Err(), err)
		}
		time.Sleep(lockPoll)
	}
}

// gitLock is git's own lock on a file: NAME.lock, which becomes the new NAME.
type gitLock struct {
	dir  folder
	name string
	file *os.File
}

func (f folder) lock(name string) (*gitLock, error) {
	for start := time.Now(); ; time.Sleep(lockPoll) {
		err := f.mkdir(filepath.Dir(name))
		if err == nil {
			var file *os.File
			if file, err = f.root.OpenFile(f.rel(name+".lock"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
				return &gitLock{f, name, file}, nil
			}
			if errors.Is(err, fs.ErrExist) {
				err = fmt.Errorf("%w: %q exists", errBusy, f.path(name+".lock"))
			}
		}
		// Git removes empty folders of refs, so the new one may be gone again.
		if !errors.Is(err, errBusy) && !errors.Is(err, fs.ErrNotExist) || time.Since(start) > lockPatience {
			return nil, err
		}
	}
}

func (l *gitLock) commit(content file) error {
	temp := l.dir.rel(l.name + ".lock")
	_, err := l.file.Write(content.data)
	if err == nil && !content.modified.IsZero() {
		err = l.dir.root.Chtimes(temp, content.modified, content.modified)
	}
	if err == nil {
		err = l.dir.root.Rename(temp, l.dir.rel(l.name))
	}
	if err != nil {
		return err
	}
	err, l.file = l.file.Close(), nil
	return err
}

// release does nothing after a commit.
func (l *gitLock) release() {
	if l.file != nil {
		l.file.Close()
		_ = l.dir.remove(l.name + ".lock")
	}
}
