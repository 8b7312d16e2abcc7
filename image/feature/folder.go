package feature

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"syscall"

	"box/worktree/safefile"
)

// A folder is a local Feature or a bundle on disk. Its symlinks may point anywhere inside top.
type folder struct {
	top  fs.FS
	what string // what messages call top
	path string
}

// An entry is a file or folder in a Feature. name is its path within the Feature.
type entry struct {
	name string
	real string // its path in top, with symlinks resolved
	info fs.FileInfo
}

// follow resolves name relative to dir. It stays inside top, even if top would follow a link out.
func (f folder) follow(dir, name string) (string, error) {
	resolved, err := safefile.Resolve(dir+"/"+name, safefile.LinksIn(f.top))
	switch {
	case errors.Is(err, safefile.ErrEscapes):
		return "", problem("copy the files there instead", "%q leads outside %s", path.Join(dir, name), f.what)
	case errors.Is(err, syscall.ELOOP):
		return "", fmt.Errorf("the link %q goes round in a circle", path.Join(dir, name))
	}
	return resolved, err
}

// list returns everything in the folder, recursively, without opening any file.
func (f folder) list() ([]entry, error) {
	start, err := f.follow(".", f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem("a local Feature's path starts at the folder that holds devcontainer.json",
			"%s has no folder %q", f.what, f.path)
	} else if err != nil {
		return nil, err
	}
	return f.walk(nil, ".", []string{start})
}

// walk appends the contents of the last folder in open, whose path within the Feature is name. The
// earlier elements of open are the folders being walked above it, and reveal symlink loops.
func (f folder) walk(entries []entry, name string, open []string) ([]entry, error) {
	dir := open[len(open)-1]
	children, err := fs.ReadDir(f.top, dir)
	if err != nil {
		return nil, err
	}
	for _, child := range children {
		if child.Name() == ".git" {
			continue
		}
		e := entry{name: path.Join(name, child.Name()), real: path.Join(dir, child.Name())}
		if child.Type() == fs.ModeSymlink {
			if e.real, err = f.follow(dir, child.Name()); err != nil {
				return nil, err
			}
		}
		if e.info, err = fs.Lstat(f.top, e.real); err != nil {
			return nil, err
		}
		switch entries = append(entries, e); {
		case len(entries) > maxEntries:
			return nil, errTooMany
		case slices.Contains(open, e.real):
			return nil, fmt.Errorf("the link %q goes round in a circle", e.name)
		case e.info.IsDir():
			if entries, err = f.walk(entries, e.name, append(open, e.real)); err != nil {
				return nil, err
			}
		case !e.info.Mode().IsRegular():
			return nil, fmt.Errorf("%q is a device or another special file", e.name)
		}
	}
	return entries, nil
}

func (f folder) read() (tree, error) {
	entries, err := f.list()
	if err != nil {
		return nil, err
	}
	files, remaining := tree{}, maxSize
	for _, e := range entries {
		if e.info.IsDir() {
			files[e.name] = folderEntry
			continue
		}
		data, err := f.readFile(e.real, remaining)
		if err != nil {
			return nil, err
		}
		files[e.name], remaining = regular(e.info.Mode(), data), remaining-len(data)
	}
	return files, nil
}

func (f folder) readFile(name string, limit int) ([]byte, error) {
	// An fs.FS has no way to open a named pipe without waiting.
	if info, err := fs.Stat(f.top, name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is a device or another special file", name)
	}
	file, err := f.top.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readUpTo(file, limit)
}

func readUpTo(r io.Reader, limit int) ([]byte, error) {
	data, err := safefile.ReadAll(r, int64(limit))
	if errors.Is(err, safefile.ErrTooLarge) {
		return nil, errTooLarge
	}
	return data, err
}
