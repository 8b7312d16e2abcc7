package safefile

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// ErrEscapes means that a path leads above the folder that it is relative to.
var ErrEscapes = errors.New("path escapes from its folder")

// maxLinks is how many symlinks the kernel follows in one path.
const maxLinks = 40

// Resolve follows the symlinks in name one element at a time, as the kernel does. It
// touches no file itself. It asks readLink about each element, which returns a link's
// target or "" for anything else. So the caller decides which links may be followed.
//
// An absolute target starts again at the top: "/" if name is absolute, or else ".". A
// relative name that leads above "." gives [ErrEscapes], and a loop [syscall.ELOOP].
func Resolve(name string, readLink func(name string) (target string, err error)) (string, error) {
	top := "."
	if path.IsAbs(name) {
		top = "/"
	}
	resolved, rest := top, strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		if rest = rest[1:]; next == ".." {
			return "", ErrEscapes
		}
		target, err := readLink(next)
		switch {
		case err != nil:
			return "", err
		case target == "":
			resolved = next
			continue
		case links == maxLinks:
			return "", syscall.ELOOP
		case path.IsAbs(target):
			resolved = top
		}
		links, rest = links+1, append(strings.Split(target, "/"), rest...)
	}
	return resolved, nil
}

// LinksIn returns the readLink with which [Resolve] stays inside files. An absolute
// target gives [ErrEscapes], and a missing element the error of [fs.Lstat].
func LinksIn(files fs.FS) func(name string) (string, error) {
	return func(name string) (string, error) {
		if info, err := fs.Lstat(files, name); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return "", err
		}
		target, err := fs.ReadLink(files, name)
		if path.IsAbs(target) {
			return target, ErrEscapes
		}
		return target, err
	}
}

// Within reports whether the clean path name is dir or lies below it.
func Within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}
