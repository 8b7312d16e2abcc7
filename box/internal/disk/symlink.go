//go:build linux

package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"box/worktree/safefile"
)

// SymlinkWithin follows path, and returns the first symlink on the way that lies
// in one of dirs, or "". Callers pass the folders that a box can write, since
// a box could point such a link anywhere.
func SymlinkWithin(path string, dirs []string) string { return symlinkWithin(path, dirs, 0) }

func symlinkWithin(path string, dirs []string, depth int) string {
	const maxDepth = 40
	for ; path != "/"; path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		parent := Resolve(filepath.Dir(path))
		if depth == maxDepth || WithinAny(parent, dirs) {
			return path
		}
		target, _ := os.Readlink(path)
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		if found := symlinkWithin(filepath.Clean(target), dirs, depth+1); found != "" {
			return found
		}
	}
	return ""
}

// WithinAny reports whether path is [safefile.Within] one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return safefile.Within(path, dir) })
}

// Overlap reports whether either path is [safefile.Within] the other.
func Overlap(a, b string) bool { return safefile.Within(a, b) || safefile.Within(b, a) }
