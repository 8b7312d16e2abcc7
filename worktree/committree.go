//go:build linux

package worktree

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"box/worktree/risk"
)

const (
	maxTreeSize = 64 << 20
	// These limits are the kernel's. maxPath also ends the walk of a forged tree that
	// contains itself.
	maxPath     = 4096
	maxSymlinks = 40

	folderMode = fs.ModeDir | 0o755
)

var errEscapes = errors.New("path escapes from the project")

type treeEntry struct {
	name, id  string
	mode      fs.FileMode
	submodule bool
}

// lookUp resolves name as the kernel would in a checkout. It follows a symlink in the
// last component only if follow is set.
func (c *CommitFS) lookUp(name string, follow bool) (treeEntry, error) {
	switch {
	case c.closed:
		return treeEntry{}, fs.ErrClosed
	case !fs.ValidPath(name):
		return treeEntry{}, fs.ErrInvalid
	case len(name) > maxPath:
		return treeEntry{}, syscall.ENAMETOOLONG
	}
	trail, links := []treeEntry{c.root}, 0
	for parts := strings.Split(name, "/"); len(parts) > 0; {
		part := parts[0]
		parts = parts[1:]
		entries, err := c.children(trail[len(trail)-1])
		i, found := slices.BinarySearchFunc(entries, part, func(e treeEntry, name string) int { return strings.Compare(e.name, name) })
		switch {
		case err != nil:
			return treeEntry{}, err
		case part == "" || part == ".":
		case part == ".." && len(trail) == 1:
			return treeEntry{}, errEscapes
		case part == "..":
			trail = trail[:len(trail)-1]
		case !found:
			return treeEntry{}, fs.ErrNotExist
		case entries[i].mode.Type() != fs.ModeSymlink || !follow && len(parts) == 0:
			trail = append(trail, entries[i])
		default:
			if links++; links > maxSymlinks {
				return treeEntry{}, syscall.ELOOP
			}
			target, err := c.target(entries[i])
			if err != nil {
				return treeEntry{}, err
			} else if strings.HasPrefix(target, "/") {
				return treeEntry{}, errEscapes
			}
			parts = append(strings.Split(target, "/"), parts...)
		}
	}
	return trail[len(trail)-1], nil
}

func (c *CommitFS) target(link treeEntry) (string, error) {
	if link.mode.Type() != fs.ModeSymlink {
		return "", fs.ErrInvalid
	}
	target, err := c.contents.content(link.id, "blob", maxPath)
	return string(target), err
}

// children returns a folder's entries, sorted by name.
func (c *CommitFS) children(dir treeEntry) ([]treeEntry, error) {
	if !dir.mode.IsDir() {
		return nil, syscall.ENOTDIR
	} else if dir.submodule {
		return nil, nil
	}
	if entries, ok := c.trees[dir.id]; ok {
		return entries, nil
	}
	data, err := c.contents.content(dir.id, "tree", maxTreeSize)
	if err != nil {
		return nil, err
	}
	entries, err := decodeTree(data, c.scratch.format)
	if err == nil {
		c.trees[dir.id] = entries
	}
	return entries, err
}

// decodeTree parses a tree object. It refuses the names that git would not check out.
func decodeTree(data []byte, format objectFormat) ([]treeEntry, error) {
	var entries []treeEntry
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		octal, name, _ := strings.Cut(string(head), " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(rest) < format.hashSize() {
			return nil, errors.New("the commit has a damaged tree")
		}
		if name == "" || name == "." || name == ".." || strings.Contains(name, "/") || risk.IsGitDir(name) {
			return nil, fmt.Errorf("the commit has a file with the forbidden name %q", name)
		}
		e := treeEntry{name: name, id: hex.EncodeToString(rest[:format.hashSize()])}
		switch kind := mode & syscall.S_IFMT; {
		case kind == syscall.S_IFLNK:
			e.mode = fs.ModeSymlink | 0o777
		case kind != syscall.S_IFREG:
			e.mode, e.submodule = folderMode, kind != syscall.S_IFDIR
		case mode&0o100 != 0:
			e.mode = 0o755
		default:
			e.mode = 0o644
		}
		entries, data = append(entries, e), rest[format.hashSize():]
	}
	// Sort by plain name. Git's order differs: it sorts a folder as if its name ended
	// in a slash.
	slices.SortFunc(entries, func(a, b treeEntry) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(entries); i++ {
		if entries[i].name == entries[i-1].name {
			return nil, fmt.Errorf("the commit has two files named %q in one folder", entries[i].name)
		}
	}
	return entries, nil
}
