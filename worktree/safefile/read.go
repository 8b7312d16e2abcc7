package safefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// An Error says why what is at Path can't be used as a file.
type Error struct{ Path, Reason string }

func (e *Error) Error() string { return fmt.Sprintf("%q %s", e.Path, e.Reason) }

// Hint tells the user how to fix the error.
func (e *Error) Hint() string { return "move " + e.Path + " away, and try again" }

// An Opener is [os.OpenFile], or that method of an [os.Root].
type Opener func(name string, flag int, perm fs.FileMode) (*os.File, error)

// ReadFile returns the contents of a regular file of at most limit bytes. It follows a
// link to one.
func ReadFile(path string, limit int64) ([]byte, error) {
	data, _, err := Read(openPath, path, limit)
	return data, err
}

// Read is like [ReadFile], but opens the file with open, and also returns its FileInfo.
func Read(open Opener, name string, limit int64) ([]byte, fs.FileInfo, error) {
	f, info, err := OpenIn(open, name, os.O_RDONLY, limit)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, nil, fmt.Errorf("read %q: %w", name, err)
	}
	return data, info, nil
}

// Open is [os.OpenFile] for a regular file of at most limit bytes. It creates files
// with mode 0600.
func Open(path string, flag int, limit int64) (*os.File, error) {
	f, _, err := OpenIn(openPath, path, flag, limit)
	return f, err
}

// ErrTooLarge means that a stream had more bytes than its limit.
var ErrTooLarge = errors.New("it is too large")

// ReadAll reads r to its end. If r has more than limit bytes, it returns [ErrTooLarge].
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, ErrTooLarge
	}
	return data, err
}

const notRegular = "is not a regular file"

// OpenIn is like [Open], but opens the file with open, and also returns its FileInfo.
func OpenIn(open Opener, name string, flag int, limit int64) (*os.File, fs.FileInfo, error) {
	// Without O_NONBLOCK, opening a named pipe waits for its other end.
	f, err := open(name, flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o600)
	switch {
	case errors.Is(err, syscall.ENXIO), errors.Is(err, syscall.EISDIR):
		return nil, nil, &Error{name, notRegular}
	case errors.Is(err, syscall.ELOOP):
		return nil, nil, &Error{name, "leads into a loop of links"}
	case err != nil:
		return nil, nil, err
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = &Error{name, notRegular}
	case info.Size() > limit:
		err = &Error{name, "is larger than " + size(limit)}
	default:
		return f, info, nil
	}
	_ = f.Close()
	return nil, nil, err
}

func size(n int64) string {
	if n%(1<<20) == 0 {
		return fmt.Sprint(n>>20, " MiB")
	}
	return fmt.Sprint(n, " bytes")
}

// openPath is [os.OpenFile], but returns an [Error] if the file or a folder above it
// is a broken link. Otherwise settings lost behind such a link would look like no
// settings at all.
func openPath(path string, flag int, perm fs.FileMode) (*os.File, error) {
	f, err := os.OpenFile(path, flag, perm)
	for at := path; errors.Is(err, fs.ErrNotExist) && at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, missing := os.Lstat(at); missing == nil {
			if _, broken := os.Stat(at); broken != nil && info.Mode()&fs.ModeSymlink != 0 {
				return nil, &Error{at, "is a link that leads nowhere"}
			}
			break
		}
	}
	return f, err
}
