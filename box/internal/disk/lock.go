//go:build linux

package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Lock takes the lock of a folder, until the result is closed or the process
// ends. It fails with [fs.ErrNotExist] if the folder is removed meanwhile.
func Lock(ctx context.Context, dir string) (io.Closer, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := waitForLock(ctx, f); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// waitForLock polls, because a blocked flock can't be cancelled.
func waitForLock(ctx context.Context, f *os.File) error {
	for delay := time.Millisecond; ; delay = min(2*delay, 20*time.Millisecond) {
		err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			break
		} else if !errors.Is(err, unix.EWOULDBLOCK) {
			return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	locked, err := f.Stat()
	if err != nil {
		return err
	}
	if current, err := os.Stat(f.Name()); err != nil || !os.SameFile(locked, current) {
		return &fs.PathError{Op: "lock", Path: f.Name(), Err: fs.ErrNotExist}
	}
	return nil
}

// Hold marks a file as in use and as used now, until the result is closed or
// the process ends. Any number can hold one file.
func Hold(path string) (io.Closer, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	err = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK})
	if err := errors.Join(err, os.Chtimes(path, now, now)); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// Held reports whether anyone holds the file. Asking disturbs nobody.
func Held(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(f.Fd(), unix.F_OFD_GETLK, &lock) != nil || lock.Type != unix.F_UNLCK
}
