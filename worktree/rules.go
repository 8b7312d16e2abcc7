//go:build linux

package worktree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// checkRules fails if a folder above one of paths has a FIFO named .gitignore or
// .gitattributes. Git would block on reading it.
func (s *scratch) checkRules(paths []string) error {
	seen := map[string]bool{}
	for _, path := range paths {
		for dir := filepath.Dir(path); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			for _, name := range []string{".gitignore", ".gitattributes"} {
				name = filepath.Join(dir, name)
				if info, err := os.Lstat(filepath.Join(s.workTree, name)); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
					return fmt.Errorf("%q is not a regular file", name)
				}
			}
		}
	}
	return nil
}
