//go:build linux

package worktree

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Find returns the project folder for the physical path dir: the nearest folder
// upwards that has a .git, else dir. Repositories at or above home are ignored,
// and so is an empty .git above dir, which is another box's mount point.
func Find(dir, home string) string {
	if physical, err := filepath.EvalSymlinks(home); err == nil {
		home = physical
	}
	for at := dir; !within(home, at); at = filepath.Dir(at) {
		dotGit := filepath.Join(at, ".git")
		if _, err := os.Lstat(dotGit); err == nil && (at == dir || !isEmptyFolder(dotGit)) {
			return at
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	return dir
}

// within reports whether path is parent or lies below it.
func within(path, parent string) bool {
	return path == parent || strings.HasPrefix(path, strings.TrimSuffix(parent, "/")+"/")
}

func isEmptyFolder(path string) bool {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = f.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// resolve returns the physical form of path, which is relative to base unless it is absolute.
func resolve(base, path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = base + "/" + path // Join would drop "link/.." before it is resolved.
	}
	return filepath.EvalSymlinks(path)
}
