package image

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/worktree/safefile"
)

// A rootDir is a machine's root folder: "/", or a temporary folder in tests. Its methods take and
// return absolute paths as that machine sees them.
type rootDir string

func (t rootDir) join(path string) string { return filepath.Join(string(t), path) }

func (t rootDir) trim(path string) string {
	return filepath.Join("/", strings.TrimPrefix(path, string(t)))
}

// resolve follows every link in path, and reports whether it leads anywhere.
func (t rootDir) resolve(path string) (string, bool) {
	resolved, err := filepath.EvalSymlinks(t.join(path))
	return t.trim(resolved), err == nil
}

func (t rootDir) glob(pattern string) []string {
	matches, _ := filepath.Glob(t.join(pattern)) // fails only for a malformed pattern
	for i, match := range matches {
		matches[i] = t.trim(match)
	}
	return matches
}

// isFolder reports whether path is a folder. A symlink to a folder doesn't count.
func (t rootDir) isFolder(path string) bool {
	info, err := os.Lstat(t.join(path))
	return err == nil && info.IsDir()
}

// within reports whether path is one of the folders or lies beneath one.
func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return safefile.Within(path, folder) })
}

// outermost sorts paths and drops those that another one covers.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !within(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}
