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
	"time"

	"golang.org/x/sys/unix"

	"box/worktree/safefile"
)

const (
	maxLine    = 8 << 10   // HEAD, a ref, a pointer
	maxText    = 8 << 20   // config, patterns
	maxTable   = 512 << 20 // index, packed refs, reflogs
	maxEntries = 500_000   // in one folder or one walk
	maxDepth   = 32
)

// folder is an untrusted directory. No name or symlink can lead out of its root, and
// only regular files are read.
type folder struct {
	root   *os.Root
	prefix string
	watch  watch // records the paths that were looked at; may be nil
}

func openFolder(path string, w watch) (folder, error) {
	// The trailing "/." makes the open fail, instead of block, if path is a FIFO.
	root, err := os.OpenRoot(path + "/.")
	return folder{root: root, prefix: ".", watch: w}, err
}

func (f folder) close() { _ = f.root.Close() }

// sub returns a subfolder. It shares the root of f, and needs no closing.
func (f folder) sub(name string) folder {
	f.prefix = f.rel(name)
	return f
}

func (f folder) rel(name string) string  { return filepath.Join(f.prefix, name) }
func (f folder) path(name string) string { return filepath.Join(f.root.Name(), f.prefix, name) }

func (f folder) lstat(name string) (fs.FileInfo, error) {
	f.watch.identity(f.path(name))
	return f.root.Lstat(f.rel(name))
}

// has reports whether name exists. If it can't tell, it returns true, so that the
// caller's read reports the real error.
func (f folder) has(name string) bool {
	_, err := f.lstat(name)
	return !absent(err)
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}

// file is a file's contents; its zero value is a file that does not exist.
type file struct {
	data     []byte
	modified time.Time
}

func (f folder) readFile(name string, limit int64) (file, error) {
	f.watch.content(f.path(name))
	return readRegular(f.root.OpenFile, f.rel(name), limit)
}

// read returns nil for a file that does not exist.
func (f folder) read(name string, limit int64) ([]byte, error) {
	got, err := f.readFile(name, limit)
	return got.data, err
}

func (f folder) readLine(name string) (string, error) {
	data, err := f.read(name, maxLine)
	return string(bytes.TrimSpace(data)), err
}

func readRegular(open safefile.Opener, name string, limit int64) (file, error) {
	data, info, err := safefile.Read(open, name, limit)
	if absent(err) {
		return file{}, nil
	} else if err != nil {
		return file{}, err
	}
	return file{data, info.ModTime()}, nil
}

// list returns nothing for a folder that does not exist.
func (f folder) list(name string) ([]fs.DirEntry, error) {
	f.watch.content(f.path(name))
	dir, err := f.root.OpenFile(f.rel(name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(maxEntries)
	if len(entries) == maxEntries {
		return nil, fmt.Errorf("%q has too many files", name)
	}
	// ErrNotExist means that the folder was removed while open, so it was empty.
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// walk visits what lies below name, without following symlinks. It enters the
// folders for which visit returns true.
func (f folder) walk(name string, visit func(name string, isDir bool) (bool, error)) error {
	seen := 0
	var enter func(dir string, depth int) error
	enter = func(dir string, depth int) error {
		entries, err := f.list(dir)
		if err != nil {
			return err
		}
		if seen += len(entries); seen > maxEntries || depth > maxDepth {
			return fmt.Errorf("%q has too many files or levels", name)
		}
		for _, entry := range entries {
			child := dir + "/" + entry.Name()
			deeper, err := visit(child, entry.IsDir())
			if err == nil && deeper && entry.IsDir() {
				err = enter(child, depth+1)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return enter(name, 0)
}

func (f folder) write(name string, data []byte) error {
	return f.writeFile(name, file{data: data})
}

func (f folder) writeFile(name string, content file) error { return f.replace(name, content, 0o644) }

// replace writes a temporary file and renames it to name, so it never opens whatever a
// box left at name.
func (f folder) replace(name string, content file, perm fs.FileMode) error {
	if err := f.mkdir(filepath.Dir(name)); err != nil {
		return err
	}
	return safefile.ReplaceIn(f.root, f.rel(name), bytes.NewReader(content.data), safefile.Options{Perm: perm, Modified: content.modified, TempPrefix: f.rel("tmp-")})
}

func (f folder) mkdir(name string) error { return f.root.MkdirAll(f.rel(name), 0o755) }

func (f folder) remove(name string) error {
	if err := f.root.Remove(f.rel(name)); !absent(err) {
		return err
	}
	return nil
}
