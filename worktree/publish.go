//go:build linux

package worktree

import (
	"path/filepath"
	"strings"

	"box/worktree/safefile"
)

// publish copies the objects that git created in s to the host's repository.
func (h *checkout) publish(s *scratch) error {
	var names []string
	err := s.dir.walk("objects", func(name string, isDir bool) (bool, error) {
		if !isDir {
			names = append(names, name)
		}
		return name != "objects/info", nil
	})
	if err != nil {
		return err
	}
	// Git starts using a pack once its .idx file exists, so copy those last.
	for _, indexes := range []bool{false, true} {
		for _, name := range names {
			if strings.HasSuffix(name, ".idx") != indexes || h.common.has(name) {
				continue
			}
			if err := copyObject(s.dir, h.common, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyObject(from, to folder, name string) error {
	in, err := from.root.Open(from.rel(name))
	if err != nil {
		return err
	}
	defer in.Close()
	if err := to.mkdir(filepath.Dir(name)); err != nil {
		return err
	}
	// If an interruption leaves the temporary file behind, git gc removes it because of its tmp_ prefix.
	return safefile.ReplaceIn(to.root, to.rel(name), in, safefile.Options{Perm: 0o444, TempPrefix: to.rel("objects/tmp_")})
}
