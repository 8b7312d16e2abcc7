package feature

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A folder is a local Feature or a bundle. Its links may lead anywhere in top.
type folder struct {
	top  fs.FS
	what string // top, in messages
	path string
}

// An entry is a file or folder under the name that the Feature knows it by.
type entry struct {
	name string
	real string // in top, free of links
	info fs.FileInfo
}

// follow resolves name from dir, which has no links. It takes one element at a
// time, as the kernel does, so it holds whether or not top confines itself.
func (f folder) follow(dir, name string) (string, error) {
	outside := problem("copy the files there instead", "%q leads outside %s", path.Join(dir, name), f.what)
	rest, links := strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next := path.Join(dir, rest[0])
		if rest = rest[1:]; !fs.ValidPath(next) {
			return "", outside
		}
		info, err := fs.Lstat(f.top, next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			dir = next
			continue
		}
		target, err := fs.ReadLink(f.top, next)
		if err != nil {
			return "", err
		} else if path.IsAbs(target) {
			return "", outside
		} else if links++; links > maxLinks {
			return "", fmt.Errorf("the link %q goes round in a circle", next)
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return dir, nil
}

// list returns all that is in the folder, without opening a file.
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

// walk appends what is in the last of the open folders, which the Feature calls name.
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
		e := entry{name: path.Join(name, child.Name())}
		if e.real, err = f.follow(dir, child.Name()); err != nil {
			return nil, err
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
	files, room := tree{}, maxSize
	for _, e := range entries {
		if e.info.IsDir() {
			files[e.name] = folderEntry
			continue
		}
		data, err := f.readFile(e.real, room)
		if err != nil {
			return nil, err
		}
		files[e.name], room = regular(e.info.Mode(), data), room-len(data)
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
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}
