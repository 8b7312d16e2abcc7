package safefile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Replace atomically replaces the file at path with data, with mode 0600. A file that
// already has that content is not touched.
func Replace(path string, data []byte) error { return replacePath(path, data, Options{}) }

// ReplaceDurably is [Replace] with an fsync, for a file that couldn't be recreated after
// a power cut.
func ReplaceDurably(path string, data []byte) error {
	return replacePath(path, data, Options{Sync: true})
}

func replacePath(path string, data []byte, o Options) error {
	if old, err := ReadFile(path, int64(len(data))); err == nil && bytes.Equal(old, data) {
		return nil
	}
	err := replace(anywhere{}, path, bytes.NewReader(data), o)
	if _, ok := errors.AsType[*os.LinkError](err); ok {
		if info, missing := os.Lstat(path); missing == nil && info.IsDir() {
			return &Error{path, notRegular}
		}
	}
	return err
}

// Options say how [ReplaceIn] writes a file.
type Options struct {
	// Perm is the file's mode before the umask. Zero means 0600.
	Perm fs.FileMode
	// Modified is the file's modification time. Zero means now.
	Modified time.Time
	// Sync flushes the content to the disk before the rename.
	Sync bool
	// TempPrefix starts the path of the temporary file, which a killed process leaves
	// behind. By default that is a hidden file in the same folder.
	TempPrefix string
	// Temp is the whole path of the temporary file, for a caller that holds a lock on it.
	// Whatever is there is removed.
	Temp string
}

// ReplaceIn writes content to a temporary file below root and renames it to name. So it
// never opens what a box left at name.
func ReplaceIn(root *os.Root, name string, content io.Reader, o Options) error {
	return replace(root, name, content, o)
}

func replace(dir folder, name string, content io.Reader, o Options) error {
	temp := cmp.Or(o.TempPrefix, filepath.Join(filepath.Dir(name), ".tmp-")) + rand.Text()
	if o.Temp != "" {
		temp = o.Temp
		_ = dir.Remove(temp) // if it stays, the next call fails
	}
	f, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(o.Perm, 0o600))
	if err != nil {
		return err
	}
	if _, err = io.Copy(f, content); err == nil && o.Sync {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil && !o.Modified.IsZero() {
		err = dir.Chtimes(temp, o.Modified, o.Modified)
	}
	if err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

// A folder is an [os.Root], or anywhere.
type folder interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Chtimes(name string, accessed, modified time.Time) error
	Rename(from, to string) error
	Remove(name string) error
}

// anywhere is the whole file system. Unlike an [os.Root], it puts whole paths in its errors.
type anywhere struct{}

func (anywhere) Chtimes(name string, a, m time.Time) error { return os.Chtimes(name, a, m) }
func (anywhere) Rename(from, to string) error              { return os.Rename(from, to) }
func (anywhere) Remove(name string) error                  { return os.Remove(name) }

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
