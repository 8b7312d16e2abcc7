//go:build linux

package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"box/worktree/safefile"
)

// SymlinkWithin follows an absolute path, and returns the first symlink on the way that
// lies in one of dirs, or "". Callers pass the folders that a box can write, since
// a box could point such a link anywhere. A loop of symlinks counts too, wherever it is.
func SymlinkWithin(path string, dirs []string) (link string) {
	_, err := safefile.Resolve(path, func(name string) (string, error) {
		target, err := os.Readlink(name)
		if err != nil {
			return "", nil //nolint:nilerr // It is missing, or not a symlink.
		}
		if link = name; WithinAny(filepath.Dir(name), dirs) {
			return "", fs.SkipAll
		}
		return target, nil
	})
	if err == nil {
		return ""
	}
	return link
}

// WithinAny reports whether path is [safefile.Within] one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return safefile.Within(path, dir) })
}

// Overlap reports whether either path is [safefile.Within] the other.
func Overlap(a, b string) bool { return safefile.Within(a, b) || safefile.Within(b, a) }
